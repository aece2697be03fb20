package verify

import (
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// The share of a large project's tests that one check runs.
const (
	maxRelatedFiles = 8
	maxRelatedBytes = 200 << 10
	// A test that scores under this share of the best is left out.
	minRelatedShare = 0.25
)

// relatedTests returns the changed test files, and the others that bear most on the changes.
func (p *pass) relatedTests(changes []change) []string {
	if p.files == nil {
		return nil
	}
	var files []string
	var sources []index.Change
	for _, c := range changes {
		if !index.IsTestFile(c.path) {
			sources = append(sources, index.Change{Path: c.path, Names: c.definitions()})
		} else if !c.deleted {
			files = append(files, c.path)
		}
	}
	related := p.files.RelatedTests(sources...)
	var size int64
	for _, test := range related[:min(len(related), maxRelatedFiles)] {
		if size > maxRelatedBytes || test.Score < minRelatedShare*related[0].Score {
			break
		}
		size += p.files.File(test.Path).Size
		files = append(files, test.Path)
	}
	return files
}

// definitions returns the names of the definitions that gained or lost a line.
func (c change) definitions() []string {
	names := append(holdingExtraLines(c.path, c.after, c.before), holdingExtraLines(c.path, c.before, c.after)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// holdingExtraLines returns the definitions of text that hold a line that other lacks.
func holdingExtraLines(file, text, other string) []string {
	known := make(map[string]bool)
	for line := range strings.SplitSeq(other, "\n") {
		known[line] = true
	}
	parsed := syntax.Parse(file, []byte(text))
	var names []string
	for i, line := range strings.Split(text, "\n") {
		if known[line] {
			continue
		}
		if definition, ok := parsed.Enclosing(i + 1); ok {
			names = append(names, definition.Name)
		}
	}
	return names
}
