package ranking

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"twa/internal/code/index"
	"twa/internal/host/git"
)

// repo is an index.Tree that reads the files of a commit straight from git's
// objects, so the repository is never changed.
type repo struct {
	gitDir string
	// commit is the commit that List lists.
	commit string

	mu      sync.Mutex
	blobs   map[uint64]string // object names, by the version that stands for them
	objects *git.Objects
}

func openRepo(ctx context.Context, gitDir string) *repo {
	return &repo{gitDir: gitDir, blobs: map[uint64]string{}, objects: git.Repo{GitDir: gitDir}.Objects(ctx)}
}

func (r *repo) close() { r.objects.Close() }

// commitTime returns when a commit was made, in seconds.
func (r *repo) commitTime(commit string) (int64, error) {
	var object bytes.Buffer
	if strings.ContainsAny(commit, " \n") || strings.HasPrefix(commit, "-") || r.object(commit+"^{commit}", 1<<20, &object) != nil {
		return 0, fmt.Errorf("%s has no commit %s", r.gitDir, commit)
	}
	_, committer, _ := strings.Cut(object.String(), "\ncommitter ")
	_, date, _ := strings.Cut(committer, "> ")
	seconds, _, _ := strings.Cut(date, " ")
	return strconv.ParseInt(seconds, 10, 64)
}

// List implements index.Tree.
func (r *repo) List(ctx context.Context) ([]index.Entry, string, error) {
	out, err := git.Repo{GitDir: r.gitDir}.Run(ctx, "ls-tree", "-r", "-l", "-z", r.commit)
	if err != nil {
		return nil, "", fmt.Errorf("list %s in %s: %w", r.commit, r.gitDir, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var entries []index.Entry
	for _, line := range git.Records(out) {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, type, object, size
		if len(fields) != 4 || !strings.HasPrefix(fields[0], "100") {
			continue
		}
		size, err := strconv.ParseInt(fields[3], 10, 64)
		if err != nil {
			continue // the clone lacks this file
		}
		version, _ := strconv.ParseUint(fields[2][:16], 16, 64)
		if r.blobs[version] == "" {
			r.blobs[version] = strings.Clone(fields[2])
		}
		entries = append(entries, index.Entry{Path: strings.Clone(path), Size: size, Version: version})
	}
	return entries, "", nil
}

// Repository implements index.Tree. History ends at the commit, so it cannot hold the fix.
func (r *repo) Repository() (dir, revision string) {
	return strings.TrimSuffix(r.gitDir, "/.git"), r.commit
}

// Read implements index.Tree.
func (r *repo) Read(entry index.Entry, limit int64, into *bytes.Buffer) error {
	r.mu.Lock()
	name := r.blobs[entry.Version]
	r.mu.Unlock()
	return r.object(name, limit, into)
}

func (r *repo) object(name string, limit int64, into *bytes.Buffer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.objects.Copy(into, name, limit)
}
