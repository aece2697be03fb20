package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
)

// Beyond these sizes a commit is a project rather than a task, and its message
// cannot say all that its tests ask for. A rename touches many files, but few lines in each.
const (
	maxSourceFiles = 30
	maxSourceLines = 400
	maxFiles       = 100
)

// ErrNoCandidate is the reason for most commits: they lack either a change to the code or one to the tests.
var ErrNoCandidate = errors.New("it does not change both code and tests")

// Candidate is a commit, split into the part that an agent must find and the part that judges it.
type Candidate struct {
	Commit
	// InstanceID depends only on the lines that are added. A cherry-pick therefore
	// shares it with its original, and it does not lead an agent to the commit.
	InstanceID string

	// Each file of the commit is in either fix or tests. Sources and notes are parts of fix.
	fix, tests, sources, notes []string

	patch, testPatch string
	// code and noted are the lines added to the sources and to the release notes.
	code, noted []string
}

// Split returns a commit as a candidate. An error says why it is none.
func (r Repository) Split(ctx context.Context, commit Commit) (Candidate, error) {
	files, err := r.changedFiles(ctx, commit)
	if err != nil {
		return Candidate{}, err
	}
	c := sortFiles(commit, files)
	switch {
	case len(c.sources) == 0 || len(c.tests) == 0:
		return c, ErrNoCandidate
	case len(c.sources) > maxSourceFiles:
		return c, fmt.Errorf("it is too large: %d source files, and the limit is %d", len(c.sources), maxSourceFiles)
	case len(files) > maxFiles:
		return c, fmt.Errorf("it is too large: %d files, and the limit is %d", len(files), maxFiles)
	}
	diff := func(files []string) (patch string) {
		if err == nil {
			patch, err = r.diff(ctx, commit, files)
		}
		return patch
	}
	c.patch, c.testPatch = diff(c.fix), diff(c.tests)
	c.code, c.noted = addedLines(diff(c.sources)), addedLines(diff(c.notes))
	switch {
	case err != nil:
		return c, err
	case len(c.code) > maxSourceLines:
		return c, fmt.Errorf("it is too large: %d new lines of code, and the limit is %d", len(c.code), maxSourceLines)
	case !utf8.ValidString(c.patch + c.testPatch):
		return c, errors.New("its patch is not UTF-8, so JSON cannot hold it")
	}
	digest := sha256.Sum256([]byte(strings.Join(slices.Concat(c.code, addedLines(c.testPatch)), "\n")))
	c.InstanceID = fmt.Sprintf("%s-%x", strings.ReplaceAll(r.Name, "/", "__"), digest[:4])
	return c, nil
}

var notesFile = lazy.Regexp(`(?i)(^|/)(changes|changelog|history|news|release[-_]?notes)(\.d)?(/|\.md$|\.rst$|\.txt$|$)`)

func sortFiles(commit Commit, files []string) Candidate {
	c := Candidate{Commit: commit}
	for _, file := range files {
		role := index.RoleOf(file)
		if role == index.Test || path.Base(file) == "conftest.py" || path.Ext(file) == ".snap" {
			c.tests = append(c.tests, file)
			continue
		}
		c.fix = append(c.fix, file)
		if role == index.Source {
			c.sources = append(c.sources, file)
		} else if notesFile().MatchString(file) {
			c.notes = append(c.notes, file)
		}
	}
	return c
}

func addedLines(patch string) []string {
	var added []string
	inHunk := false
	for line := range strings.SplitSeq(patch, "\n") {
		inHunk = strings.HasPrefix(line, "@@ ") || inHunk && !strings.HasPrefix(line, "diff --git ")
		if text, ok := strings.CutPrefix(line, "+"); ok && inHunk {
			added = append(added, strings.TrimSpace(text))
		}
	}
	return added
}
