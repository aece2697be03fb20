package scratch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// repository is the git repository around a workspace. It is zero if there is none, or none with a commit.
type repository struct {
	top, main      string // the checkout, and the main one if this is a linked worktree
	gitDir, common string
	head           string
}

func findRepository(ctx context.Context, root string) repository {
	top := git.Top(root)
	if top == "" {
		return repository{}
	}
	output, _ := git.Repo{Dir: top}.Line(ctx, "rev-parse", "--absolute-git-dir", "--git-common-dir", "HEAD")
	lines := strings.Split(output, "\n")
	if len(lines) != 3 {
		return repository{}
	}
	r := repository{top: top, gitDir: lines[0], common: lines[1], head: lines[2]}
	if !filepath.IsAbs(r.common) {
		r.common = filepath.Join(top, r.common)
	}
	if filepath.Base(r.common) == ".git" {
		r.main = filepath.Dir(r.common)
	}
	return r
}

// writeTo makes a repository for tests that ask git about their project. It
// borrows the objects, so whatever they do to it leaves the user's alone.
func (r repository) writeTo(dir string) error {
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "objects/info"), 0o700),
		os.MkdirAll(filepath.Join(dir, "refs/heads"), 0o700),
		os.WriteFile(filepath.Join(dir, "objects/info/alternates"), []byte(filepath.Join(r.common, "objects")+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte(r.head+"\n"), 0o600),
	)
	// A repository need have none of these.
	_ = os.CopyFS(filepath.Join(dir, "refs/tags"), os.DirFS(filepath.Join(r.common, "refs/tags")))
	for _, file := range []string{r.gitDir + "/index", r.common + "/packed-refs", r.common + "/shallow"} {
		_ = disk.CopyNew(file, filepath.Join(dir, filepath.Base(file)), 0o600)
	}
	return err
}
