package ranking

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"twa/internal/code/index"
	"twa/internal/host/git"
)

// repo is an index.Tree that reads the files of a commit straight from git's
// objects, so the repository is never changed.
type repo struct {
	git git.Repo
	// scratch holds the index and the objects that a patch makes.
	scratch string
	// commit is the commit that List lists, and patch what it applies to it first, if anything.
	commit, patch string

	mu      sync.Mutex
	blobs   map[uint64]blob // by the version that stands for them
	objects *git.Objects
}

// blob is the content of a file. Its size is negative if the clone lacks it.
type blob struct {
	name string
	size int64
}

func openRepo(ctx context.Context, gitDir string) (*repo, error) {
	objects, err := git.Repo{GitDir: gitDir}.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "twa-locate-")
	if err != nil {
		return nil, err
	}
	g := git.Repo{Dir: scratch, Env: []string{
		"GIT_INDEX_FILE=" + filepath.Join(scratch, "index"), "GIT_OBJECT_DIRECTORY=" + scratch,
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"`,
	}}
	g.GitDir, err = filepath.Abs(gitDir)
	return &repo{git: g, scratch: scratch, blobs: map[uint64]blob{}, objects: g.Objects(ctx)}, err
}

func (r *repo) close() {
	r.objects.Close()
	_ = os.RemoveAll(r.scratch) // it is a temporary folder
}

// commitTime returns when a commit was made, in seconds.
func (r *repo) commitTime(commit string) (int64, error) {
	var object bytes.Buffer
	if strings.ContainsAny(commit, " \n") || strings.HasPrefix(commit, "-") || r.object(commit+"^{commit}", 1<<20, &object) != nil {
		return 0, fmt.Errorf("%s has no commit %s", r.git.GitDir, commit)
	}
	_, committer, _ := strings.Cut(object.String(), "\ncommitter ")
	_, date, _ := strings.Cut(committer, "> ")
	seconds, _, _ := strings.Cut(date, " ")
	return strconv.ParseInt(seconds, 10, 64)
}

// List implements index.Tree.
func (r *repo) List(ctx context.Context) ([]index.Entry, string, error) {
	out, err := r.listing(ctx)
	if err != nil {
		return nil, "", fmt.Errorf("list %s in %s: %w", r.commit, r.git.GitDir, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var listed, entries []index.Entry
	var unknown strings.Builder
	for _, line := range git.Records(out) {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(strings.Replace(about, " blob", "", 1)) // mode, object
		if len(fields) < 2 || !strings.HasPrefix(fields[0], "100") {
			continue
		}
		version := versionOf(fields[1])
		if _, known := r.blobs[version]; !known {
			fmt.Fprintln(&unknown, fields[1])
		}
		listed = append(listed, index.Entry{Path: strings.Clone(path), Version: version})
	}
	if err := r.measure(ctx, unknown.String()); err != nil {
		return nil, "", err
	}
	for _, entry := range listed {
		if entry.Size = r.blobs[entry.Version].size; entry.Size >= 0 {
			entries = append(entries, entry)
		}
	}
	return entries, "", nil
}

func (r *repo) listing(ctx context.Context) (string, error) {
	if r.patch == "" {
		return r.git.Run(ctx, "ls-tree", "-r", "-z", r.commit)
	}
	if _, err := r.git.Run(ctx, "read-tree", r.commit); err != nil {
		return "", err
	}
	if _, err := r.git.Pipe(ctx, strings.NewReader(r.patch), "apply", "--cached", "--whitespace=nowarn"); err != nil {
		return "", fmt.Errorf("apply_first: %w", err)
	}
	return r.git.Run(ctx, "ls-files", "--stage", "-z")
}

// measure records the blobs that are named, one a line. Sizes are most of the cost of a listing, so each is asked for once.
func (r *repo) measure(ctx context.Context, names string) error {
	out, err := r.git.Pipe(ctx, strings.NewReader(names), "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	for line := range strings.Lines(out) {
		name, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		size, missing := strconv.ParseInt(answer, 10, 64)
		if missing != nil {
			size = -1
		}
		r.blobs[versionOf(name)] = blob{name, size}
	}
	return err
}

func versionOf(object string) uint64 {
	version, _ := strconv.ParseUint(object[:min(len(object), 16)], 16, 64)
	return version
}

// Repository implements index.Tree. History ends at the commit, so it cannot hold
// the fix. A commit that needs a patch to show the fault does hold it, and gets no history.
func (r *repo) Repository() (dir, revision string) {
	if r.patch != "" {
		return "", ""
	}
	return strings.TrimSuffix(r.git.GitDir, "/.git"), r.commit
}

// Read implements index.Tree.
func (r *repo) Read(entry index.Entry, limit int64, into *bytes.Buffer) error {
	r.mu.Lock()
	name := r.blobs[entry.Version].name
	r.mu.Unlock()
	return r.object(name, limit, into)
}

func (r *repo) object(name string, limit int64, into *bytes.Buffer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.objects.Copy(into, name, limit)
}
