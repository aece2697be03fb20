package index

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"twa/internal/code/terms"
	"twa/internal/workspace/git"
)

// Commit is a past change to a few files.
type Commit struct {
	ID string
	// Subject holds the distinct terms of the first line of its message.
	Subject []terms.Term
	// Files is empty for a sweeping change, which says nothing about any one file.
	Files []string
}

const (
	maxCommits      = 4000
	maxCommitFiles  = 20
	maxHistoryTime  = 3 * time.Second
	maxHistoryCache = 32 << 20
	// Reading history should not cost more than scanning the files did.
	commitsPerFile     = 5
	minFilesForHistory = 20
)

// history reads commits from git, each once.
type history struct {
	cache store
	key   string

	mu   sync.Mutex
	last *pastCommits
}

type pastCommits struct {
	Head    string
	Commits []Commit
}

// History returns the latest commits, newest first. It is empty without git, or if git is too slow.
func (s *Snapshot) History(ctx context.Context) []Commit {
	dir, revision := s.tree.Repository()
	if dir == "" || len(s.Files) < minFilesForHistory {
		return nil
	}
	return s.history.read(ctx, dir, revision, min(maxCommits, commitsPerFile*len(s.Files)))
}

func (h *history) read(ctx context.Context, dir, revision string, count int) []Commit {
	h.mu.Lock()
	defer h.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, maxHistoryTime)
	defer cancel()
	head, err := git.Output(git.Query(ctx, dir, "rev-parse", "--verify", "--end-of-options", revision))
	if err != nil {
		return nil
	}
	if h.last == nil && gob.NewDecoder(bytes.NewReader(h.cache.read(h.key))).Decode(&h.last) != nil {
		h.last = &pastCommits{}
	}
	if head = strings.TrimSpace(head); head != h.last.Head {
		commits, err := readCommits(ctx, dir, head, count, h.last.Commits)
		if err != nil {
			return nil
		}
		h.last = &pastCommits{head, commits}
		if encoded := new(bytes.Buffer); gob.NewEncoder(encoded).Encode(h.last) == nil {
			h.cache.write(h.key, encoded.Bytes())
		}
	}
	return h.last.Commits
}

// readCommits asks git only about the commits that are not known. It uses
// plumbing commands, which no setting of the user's changes.
func readCommits(ctx context.Context, dir, head string, count int, known []Commit) ([]Commit, error) {
	list, err := git.Output(git.Query(ctx, dir, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(count), head, "--"))
	if err != nil {
		return nil, err
	}
	byID := map[string]Commit{}
	for _, commit := range known {
		byID[commit.ID] = commit
	}
	ids := strings.Fields(list)
	var unknown strings.Builder
	for _, id := range ids {
		if byID[id].ID == "" {
			fmt.Fprintln(&unknown, id)
		}
	}
	diff := git.Query(ctx, dir, "diff-tree", "--stdin", "-r", "-z", "--name-only", "--relative", "--always", "--format=%x01%H %s")
	diff.Stdin = strings.NewReader(unknown.String())
	out, err := git.Output(diff)
	if err != nil {
		return nil, err
	}
	for entry := range strings.SplitSeq(out, "\x01") {
		commit := parseCommit(entry)
		byID[commit.ID] = commit
	}
	commits := make([]Commit, len(ids))
	for i, id := range ids {
		commits[i] = byID[id]
	}
	return commits, nil
}

// parseCommit reads "ID SUBJECT", a NUL, a newline, and paths that each end in a NUL.
func parseCommit(entry string) Commit {
	header, paths, _ := strings.Cut(entry, "\x00")
	id, subject, _ := strings.Cut(header, " ")
	commit := Commit{ID: id, Subject: terms.In(subject)}
	slices.Sort(commit.Subject)
	commit.Subject = slices.Compact(commit.Subject)
	if strings.Count(paths, "\x00") <= maxCommitFiles {
		commit.Files = git.Records(strings.TrimPrefix(paths, "\n"))
	}
	return commit
}
