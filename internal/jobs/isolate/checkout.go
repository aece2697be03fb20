package isolate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"twa/internal/host/git"
)

// Checkout writes the files of a commit to dir, as a repository that holds
// that commit and nothing else: no other object, ref, remote or reflog. The
// source is only read. Files that a partial clone lacks are left out.
func Checkout(ctx context.Context, gitDir, commit, dir string) error {
	partial, err := graft(ctx, gitDir, commit, dir)
	if err != nil {
		return err
	}
	return writeFiles(ctx, commit, dir, partial)
}

func writeFiles(ctx context.Context, commit, dir string, partial bool) error {
	if _, err := repoAt(dir).Run(ctx, "checkout-index", "--all", "--force", "--index"); err != nil && !partial {
		return fmt.Errorf("check out %s: %w", commit, err)
	}
	return ctx.Err()
}

// Forget replaces the history of the repository at dir, and of its submodules,
// by the current commit alone. Files, tracked or not, stay as they are.
func Forget(ctx context.Context, dir string) error {
	// Submodules go first: their history lies inside that of dir.
	staged, err := repoAt(dir).Run(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for _, record := range git.Records(staged) {
		_, name, _ := strings.Cut(record, "\t")
		if inner := filepath.Join(dir, name); strings.HasPrefix(record, submoduleMode) && isGitDir(filepath.Join(inner, ".git")) {
			if err := Forget(ctx, inner); err != nil {
				return err
			}
		}
	}
	// Beside the old name, a .git file's relative pointer still holds.
	old := filepath.Join(dir, ".git-history")
	if err := os.Rename(filepath.Join(dir, ".git"), old); err != nil {
		return err
	}
	_, err = graft(ctx, old, "HEAD", dir)
	return errors.Join(err, os.RemoveAll(old))
}

const submoduleMode = "160000 "

// graft makes dir a shallow repository of one commit, and writes no files. It
// reports whether the source lacks some of them.
func graft(ctx context.Context, gitDir, commit, dir string) (partial bool, err error) {
	if gitDir, err = filepath.Abs(gitDir); err != nil {
		return false, err
	}
	id, err := resolve(ctx, gitDir, commit)
	if err != nil {
		return false, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return false, err
	}
	if _, err := repoAt(dir).Run(ctx, "init", "--quiet", "--template=", "--initial-branch=main"); err != nil {
		return false, err
	}
	source := git.Repo{Dir: dir, GitDir: gitDir, Isolated: true}
	listed, err := source.Run(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", id)
	if err != nil {
		return false, err
	}
	var objects strings.Builder
	for line := range strings.Lines(listed) {
		if line[0] == '?' {
			partial = true
		} else {
			objects.WriteString(line)
		}
	}
	err = errors.Join(
		copyObjects(ctx, source, repoAt(dir), objects.String()),
		os.WriteFile(filepath.Join(dir, ".git", "shallow"), []byte(id+"\n"), 0o644),
		os.WriteFile(filepath.Join(dir, ".git", "refs", "heads", "main"), []byte(id+"\n"), 0o644),
	)
	if err != nil {
		return false, fmt.Errorf("copy %s from %s: %w", commit, gitDir, err)
	}
	_, err = repoAt(dir).Run(ctx, "read-tree", id)
	return partial, err
}

// copyObjects goes through a pipe because pack-objects would otherwise write
// its temporary file into the source.
func copyObjects(ctx context.Context, from, to git.Repo, objects string) error {
	pack := from.Command(ctx, "pack-objects", "--quiet", "--stdout", "--window=0", "--compression=1")
	pack.Stdin = strings.NewReader(objects)
	packed, err := pack.StdoutPipe()
	if err != nil {
		return err
	}
	if err := pack.Start(); err != nil {
		return err
	}
	_, err = to.Pipe(ctx, packed, "index-pack", "--stdin")
	packed.Close()
	return errors.Join(err, pack.Wait())
}

func resolve(ctx context.Context, gitDir, commit string) (string, error) {
	repo := git.Repo{GitDir: gitDir, Isolated: true}
	id, err := repo.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", commit+"^{commit}")
	if errors.Is(err, exec.ErrNotFound) {
		return "", err
	} else if err != nil {
		return "", fmt.Errorf("%s has no commit %s", gitDir, commit)
	}
	return id, nil
}

// repoAt runs git so that a checkout has the same bytes on every machine.
func repoAt(dir string) git.Repo { return git.Repo{Dir: dir, Isolated: true} }
