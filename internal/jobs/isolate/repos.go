package isolate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"twa/internal/host/git"
)

// FindRepo returns the git directory of the repository owner/name under dir.
func FindRepo(dir, repo string) (string, error) {
	owner, name, _ := strings.Cut(repo, "/")
	layouts := []string{owner + "__" + name, repo, owner + "+" + name, owner + "_" + name, owner + "-" + name, name, "."}
	for _, layout := range layouts {
		for _, suffix := range []string{"/.git", "", ".git", "/repo", "/repo/.git"} {
			if path := joinFolded(dir, layout+suffix); isGitDir(path) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("no clone of %s in %s (as %s)", repo, dir, strings.Join([]string{layouts[0], repo, name}, ", "))
}

// joinFolded joins path to dir, matching its steps without regard to case, as GitHub does.
func joinFolded(dir, path string) string {
	for step := range strings.SplitSeq(path, "/") {
		if _, err := os.Stat(filepath.Join(dir, step)); err != nil {
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if strings.EqualFold(entry.Name(), step) {
					step = entry.Name()
				}
			}
		}
		dir = filepath.Join(dir, step)
	}
	return dir
}

// isGitDir also accepts the .git file of a linked work tree.
func isGitDir(path string) bool {
	if _, err := os.Stat(path); err == nil && filepath.Base(path) == ".git" {
		return true
	}
	_, noHead := os.Stat(filepath.Join(path, "HEAD"))
	_, noObjects := os.Stat(filepath.Join(path, "objects"))
	return noHead == nil && noObjects == nil
}

// Mirror keeps a bare clone of url at gitDir, and fetches only if it lacks
// commit. Several processes may share it.
func Mirror(ctx context.Context, url, gitDir, commit string) error {
	if err := os.MkdirAll(gitDir, 0o755); err != nil {
		return err
	}
	lock := flock.New(gitDir + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	if _, err := resolve(ctx, gitDir, commit); err == nil {
		return nil
	}
	if _, err := repoAt(gitDir).Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	fetch := func(refspec string) error {
		// The user's own settings apply here: they hold proxies and credentials.
		repo := git.Repo{Dir: gitDir, GitDir: ".", Trusted: true, Env: []string{"GIT_TERMINAL_PROMPT=0"}}
		if _, err := repo.Run(ctx, "fetch", "--quiet", "--no-tags", "--", url, refspec); err != nil {
			return fmt.Errorf("fetch %s: %w", url, err)
		}
		return nil
	}
	if err := fetch("+refs/heads/*:refs/heads/*"); err != nil {
		return err
	}
	if _, err := resolve(ctx, gitDir, commit); err == nil {
		return nil
	}
	return fetch(commit + ":refs/wanted/" + commit) // no branch leads to it
}
