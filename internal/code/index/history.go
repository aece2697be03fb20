package index

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"twa/internal/code/terms"
	"twa/internal/host/git"
)

// Commit is a past change to a few files.
type Commit struct {
	ID string
	// Subject holds the distinct terms of the first line of its message.
	Subject []terms.Term
	// Numbers are those of the issues and pull requests that the line cites, as in #123.
	Numbers []int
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
	// Head is empty if Commits is unfinished.
	Head    string
	Commits []Commit
}

// History returns the latest commits, newest first, or none without git. If git
// is slow, late is set and the older ones are left to the next call.
func (s *Snapshot) History(ctx context.Context) (commits []Commit, late bool) {
	if s.earlyHistory != nil {
		// If the scan kept git from finishing, it gets its own time now.
		if commits, late = s.earlyHistory(); !late {
			return commits, false
		}
	}
	return s.readHistory(ctx)
}

// commitsFor returns how many commits are worth reading for so many files.
func commitsFor(files int) int {
	if files < minFilesForHistory {
		return 0
	}
	return min(maxCommits, commitsPerFile*files)
}

func (s *Snapshot) readHistory(ctx context.Context) (commits []Commit, late bool) {
	dir, revision := s.tree.Repository()
	if dir == "" || s.commits == 0 {
		return nil, false
	}
	ctx, cancel := withTimeLimit(ctx, maxHistoryTime, s.patient)
	defer cancel()
	return s.history.read(ctx, dir, revision, s.commits)
}

func (h *history) read(ctx context.Context, dir, revision string, count int) (commits []Commit, late bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	head, err := git.Repo{Dir: dir}.Line(ctx, "rev-parse", "--verify", "--end-of-options", revision)
	if err != nil {
		return nil, ctx.Err() != nil
	}
	if h.last == nil && gob.NewDecoder(bytes.NewReader(h.cache.read(h.key))).Decode(&h.last) != nil {
		h.last = &pastCommits{}
	}
	if head != h.last.Head {
		commits, err := readCommits(ctx, dir, head, count, h.last.Commits)
		if late = err != nil && ctx.Err() != nil; late {
			head = ""
		}
		if len(commits) == 0 {
			return nil, late
		}
		h.last = &pastCommits{head, commits}
		if encoded := new(bytes.Buffer); gob.NewEncoder(encoded).Encode(h.last) == nil {
			h.cache.write(h.key, encoded.Bytes())
		}
	}
	return h.last.Commits, late
}

// readCommits asks git only about the commits that are not known. It uses
// plumbing commands, which no setting of the user's changes. Along with an
// error it returns the commits that it got before.
func readCommits(ctx context.Context, dir, head string, count int, known []Commit) ([]Commit, error) {
	list, err := git.Repo{Dir: dir}.Run(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(count), head, "--")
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
	diff := git.Repo{Dir: dir}.Command(ctx,
		"diff-tree", "--stdin", "-r", "-z", "--name-only", "--relative", "--always", "--format=%x01%H %s")
	diff.Stdin = strings.NewReader(unknown.String())
	out, err := diff.Output()
	entries := strings.Split(string(out), "\x01")
	if err != nil {
		entries = entries[:len(entries)-1] // the last may be cut off
	}
	for _, entry := range entries {
		commit := parseCommit(entry)
		byID[commit.ID] = commit
	}
	var commits []Commit
	for _, id := range ids {
		if commit, ok := byID[id]; ok {
			commits = append(commits, commit)
		}
	}
	return commits, err
}

// parseCommit reads "ID SUBJECT", a NUL, a newline, and paths that each end in a NUL.
func parseCommit(entry string) Commit {
	header, paths, _ := strings.Cut(entry, "\x00")
	id, subject, _ := strings.Cut(header, " ")
	commit := Commit{ID: id, Subject: terms.Distinct(subject)}
	for _, rest := range strings.Split(subject, "#")[1:] {
		if number, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]); err == nil {
			commit.Numbers = append(commit.Numbers, number)
		}
	}
	if strings.Count(paths, "\x00") <= maxCommitFiles {
		commit.Files = git.Records(strings.TrimPrefix(paths, "\n"))
	}
	return commit
}
