// Package git runs git for twa's own bookkeeping.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/host/disk"
)

// Top returns the nearest folder at or above dir that holds a .git, or "".
func Top(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Command prepares git to work on the repository around dir, whichever one the
// environment names: twa may have been started by a hook of another.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), redirects)
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

// Query is Command for a look-up in a repository that nobody has vouched for.
// It takes no lock and starts neither a file monitor nor a fetch. Callers keep
// to subcommands that never open a working file (ls-files without -m, ls-tree,
// cat-file, check-ignore), since git would pass that through configured filters.
func Query(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := Command(ctx, dir, args...)
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1")
	return cmd
}

func redirects(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS":
		return true
	}
	return false
}

// Output runs cmd and returns what it printed. An error carries git's own message.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout strings.Builder
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	// A hook may leave a child behind that holds the pipes open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("%s (%w)", cmp.Or(strings.TrimSpace(stderr.String()), "git failed"), err)
	}
	return stdout.String(), nil
}

// Records splits the output of a subcommand that was given -z.
func Records(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// Mode returns the mode that git records for a state, or "" if nothing is there.
func Mode(s disk.State) string {
	switch {
	case !s.Exists:
		return ""
	case s.IsLink():
		return "120000"
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}
