package ranking

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"twa/internal/code/index"
)

// repo is an index.Tree that reads the files of a commit straight from git's
// objects, so the repository is never changed.
type repo struct {
	gitDir string
	// commit is the commit that List lists.
	commit string

	mu      sync.Mutex
	blobs   map[uint64]string // object names, by the version that stands for them
	catFile *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
}

func openRepo(ctx context.Context, gitDir string) (*repo, error) {
	r := &repo{gitDir: gitDir, blobs: map[uint64]string{}}
	r.catFile = r.git(ctx, "cat-file", "--batch")
	ask, askErr := r.catFile.StdinPipe()
	answers, answersErr := r.catFile.StdoutPipe()
	if err := errors.Join(askErr, answersErr); err != nil {
		return nil, err
	}
	r.ask, r.answers = ask, bufio.NewReaderSize(answers, 64<<10)
	return r, r.catFile.Start()
}

func (r *repo) close() {
	_ = r.ask.Close()
	_ = r.catFile.Wait() // every answer has been read and checked
}

func (r *repo) git(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir", r.gitDir}, args...)...)
	// A partial clone would otherwise download what it lacks, and store it.
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	return cmd
}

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
	out, err := r.git(ctx, "ls-tree", "-r", "-l", "-z", r.commit).Output()
	if err != nil {
		return nil, "", fmt.Errorf("list %s in %s: %w", r.commit, r.gitDir, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var entries []index.Entry
	for line := range strings.SplitSeq(string(out), "\x00") {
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
	if _, err := io.WriteString(r.ask, name+"\n"); err != nil {
		return err
	}
	header, err := r.answers.ReadString('\n')
	if err != nil {
		return err
	}
	fields := strings.Fields(header) // object, type, size
	if len(fields) != 3 {
		return fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	if err != nil {
		return err
	}
	kept, err := io.CopyN(into, r.answers, min(size, limit))
	if err == nil {
		_, err = r.answers.Discard(int(size-kept) + 1)
	}
	return err
}
