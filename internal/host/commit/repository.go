package commit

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

// repository is a git repository that is ready for a commit.
type repository struct {
	top     string
	prefix  string // from top to the workspace: empty, or ending in a slash
	gitDir  string
	head    string
	scratch string // a folder for temporary files
	index   string // the index file to use, if not the user's
}

// Check returns the reason why no commit could be made at root now, if there is
// one. Asking before a run saves paying for work that cannot be committed.
func Check(ctx context.Context, root string) error {
	if _, err := open(ctx, root); err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	return nil
}

func open(ctx context.Context, root string) (r repository, err error) {
	if _, err := exec.LookPath("git"); err != nil {
		return r, errors.New("git is not installed")
	}
	if r.top = git.Top(root); r.top == "" {
		return r, fmt.Errorf("%s is not in a git repository", root)
	}
	if root != r.top {
		r.prefix = strings.TrimPrefix(root[len(r.top):], "/") + "/"
	}
	if r.gitDir, err = r.line(ctx, "", "rev-parse", "--absolute-git-dir"); err != nil {
		return r, err
	}
	if r.head, err = r.line(ctx, "", "rev-parse", "--verify", "--quiet", "HEAD"); err != nil {
		return r, errors.New("the branch has no commits yet; make the first one yourself")
	}
	if err := r.checkIdle(); err != nil {
		return r, err
	}
	for _, identity := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.run(ctx, "", "var", identity); err != nil {
			return r, errors.New("git does not know who you are; set user.name and user.email with git config")
		}
	}
	return r, nil
}

func (r repository) checkIdle() error {
	for _, state := range []struct{ file, meaning string }{
		{"MERGE_HEAD", "a merge is in progress; finish or abort it"},
		{"rebase-merge", "a rebase is in progress; finish or abort it"},
		{"rebase-apply", "a rebase or git am is in progress; finish or abort it"},
		{"CHERRY_PICK_HEAD", "a cherry-pick is in progress; finish or abort it"},
		{"REVERT_HEAD", "a revert is in progress; finish or abort it"},
		{"index.lock", "another git command holds index.lock"},
	} {
		if _, err := os.Lstat(filepath.Join(r.gitDir, state.file)); err == nil {
			return errors.New(state.meaning)
		}
	}
	return nil
}

func (r repository) run(ctx context.Context, input string, args ...string) (string, error) {
	repo := git.Repo{Dir: r.top, Trusted: true}
	if r.index != "" {
		repo.Env = []string{"GIT_INDEX_FILE=" + r.index}
	}
	return repo.Pipe(ctx, strings.NewReader(input), args...)
}

func (r repository) line(ctx context.Context, input string, args ...string) (string, error) {
	output, err := r.run(ctx, input, args...)
	return strings.TrimSuffix(output, "\n"), err
}

// object is a file as git stores it. The zero value is no file.
type object struct{ mode, id string }

func (r repository) headObjects(ctx context.Context) (map[string]object, error) {
	output, err := r.run(ctx, "", "ls-tree", "-r", "-z", "HEAD")
	objects := map[string]object{}
	for _, record := range git.Records(output) {
		info, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(info) // mode, type, id
		objects[path] = object{fields[0], fields[2]}
	}
	return objects, err
}

func (r repository) stagedObjects(ctx context.Context) (map[string]object, error) {
	output, err := r.run(ctx, "", "ls-files", "--stage", "-z")
	objects := map[string]object{}
	for _, record := range git.Records(output) {
		info, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(info) // mode, id, stage
		if fields[2] != "0" {
			return nil, fmt.Errorf("%s has an unresolved conflict", path)
		}
		objects[path] = object{fields[0], fields[1]}
	}
	return objects, err
}

// ignored returns those of paths that are ignored and not tracked.
func (r repository) ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	var input strings.Builder
	for _, path := range paths {
		input.WriteString("./" + path + "\x00") // a leading colon would be read as a pattern
	}
	output, err := r.run(ctx, input.String(), "check-ignore", "-z", "--stdin")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil
	}
	ignored := map[string]bool{}
	for _, path := range git.Records(output) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, err
}
