// Package git runs git for twa's own bookkeeping.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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

// Repo says where and how git runs. The repository that the environment names is
// never used: twa may have been started by a hook of another.
type Repo struct {
	Dir    string   // the working folder, or "" for twa's own
	GitDir string   // the repository, if it is not the one around Dir
	Env    []string // further variables, such as GIT_INDEX_FILE

	// Trusted lets git fetch and take optional locks, as when the user runs it.
	// In a repository that nobody has vouched for, callers also keep to subcommands
	// that never open a working file (ls-files without -m, ls-tree, cat-file,
	// check-ignore), since git would pass that through configured filters.
	Trusted bool
	// Isolated ignores the user's settings and any repository above Dir, so that
	// the result is the same on every machine.
	Isolated bool
}

// Run returns what git printed. An error carries git's own message.
func (r Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Pipe(ctx, nil, args...)
}

// Line is Run for an answer of one line, which it returns without its ending.
func (r Repo) Line(ctx context.Context, args ...string) (string, error) {
	output, err := r.Run(ctx, args...)
	return strings.TrimSuffix(output, "\n"), err
}

// Pipe is Run with a standard input.
func (r Repo) Pipe(ctx context.Context, input io.Reader, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := r.Command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &stdout, &stderr
	// A hook may leave a child behind that holds the pipes open.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("%s (%w)", cmp.Or(strings.TrimSpace(stderr.String()), "git failed"), err)
	}
	return stdout.String(), nil
}

// Command prepares git for a caller that streams its output.
func (r Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{"-c", "core.fsmonitor="}
	if r.GitDir != "" {
		options = append(options, "--git-dir", r.GitDir)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = r.Dir
	cmd.WaitDelay = 2 * time.Second
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), redirects), r.Env...)
	if r.Trusted {
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // lets git remove its locks
	} else {
		cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_REPLACE_OBJECTS=1")
	}
	if r.Isolated {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(r.Dir))
	}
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
