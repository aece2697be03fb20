package history

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/host/git"
)

// Repository is a clone, bare or not. Only its objects and refs are read: never
// its index or its working files.
type Repository struct {
	// Dir is the folder that holds the clone.
	Dir string
	// Name is owner/name.
	Name string

	git git.Repo
}

// Commit is a commit with one parent.
type Commit struct {
	ID, Parent, Date, Message string
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Open finds the repository around dir, and names it after its origin or else its folder.
func Open(ctx context.Context, dir string) (Repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Repository{}, err
	}
	gitDir, err := git.Repo{}.Line(ctx, "-C", dir, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return Repository{}, fmt.Errorf("%s: %w", dir, err)
	}
	r := Repository{Dir: gitDir, git: git.Repo{Dir: gitDir, GitDir: gitDir}}
	if top, err := (git.Repo{Dir: dir}).Line(ctx, "rev-parse", "--show-toplevel"); err == nil {
		r.Dir = top
	}
	if linked, _ := filepath.EvalSymlinks(dir); linked == r.Dir {
		r.Dir = dir // the name of a link is the one that the user knows
	}
	origin, _ := r.git.Run(ctx, "config", "remote.origin.url") // there may be none
	r.Name = nameOf(strings.TrimSpace(origin), strings.TrimSuffix(r.Dir, "/.git"))
	return r, nil
}

// nameOf takes only the path of a URL, since its other parts may hold a password.
func nameOf(origin, dir string) string {
	var location string
	if parsed, err := url.Parse(origin); err == nil && parsed.Host != "" {
		location = parsed.Path
	} else if !strings.Contains(origin, "://") {
		_, location, _ = strings.Cut(origin, ":")
	}
	if steps := strings.Split(strings.Trim(location, "/"), "/"); len(steps) >= 2 {
		return strings.TrimSuffix(path.Join(steps[len(steps)-2:]...), ".git")
	}
	folder := strings.Trim(strings.TrimSuffix(filepath.Base(dir), ".git"), ".")
	if owner, name, ok := strings.Cut(folder, "__"); ok && owner != "" && name != "" {
		return owner + "/" + name
	}
	return "local/" + folder
}

// Commits returns up to limit commits of a revision or range, newest first.
func (r Repository) Commits(ctx context.Context, revisions string, limit int) ([]Commit, error) {
	listed, err := r.git.Run(ctx, "rev-list", "--min-parents=1", "--max-parents=1", "--max-count="+strconv.Itoa(limit),
		"--encoding=UTF-8", "--format=%x00%H%x00%P%x00%cI%x00%B%x00", "--end-of-options", revisions, "--")
	if err != nil {
		return nil, err
	}
	var commits []Commit
	// The first field of each five is the header that rev-list adds.
	for f := range slices.Chunk(strings.Split(listed, "\x00"), 5) {
		if len(f) == 5 {
			commits = append(commits, Commit{ID: f[1], Parent: f[2], Date: f[3], Message: strings.TrimSpace(f[4])})
		}
	}
	return commits, nil
}

// changedFiles lists a renamed file under both its names.
func (r Repository) changedFiles(ctx context.Context, c Commit) ([]string, error) {
	listed, err := r.git.Run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-only", c.Parent, c.ID)
	return git.Records(listed), err
}

// diff returns a commit's change to some files. As plumbing, diff-tree ignores
// the settings that would keep its output from applying.
func (r Repository) diff(ctx context.Context, c Commit, files []string) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	args := []string{"--literal-pathspecs", "diff-tree", "-p", "--binary", "--no-renames", c.Parent, c.ID, "--"}
	return r.git.Run(ctx, append(args, files...)...)
}

// text returns a file as it is in a commit, or nothing if it is not there.
func (r Repository) text(ctx context.Context, commit, file string) string {
	text, _ := r.git.Run(ctx, "cat-file", "blob", commit+":"+file)
	return text
}

var release = lazy.Regexp(`\d+\.\d+`)

// version returns the major and minor number of the last release before a commit.
func (r Repository) version(ctx context.Context, commit string) string {
	tag, _ := r.git.Run(ctx, "describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", commit) // there may be none
	if version := release().FindString(tag); version != "" {
		return version
	}
	return "0.0"
}
