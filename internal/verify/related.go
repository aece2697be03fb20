package verify

import (
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// ringSize bounds the test files that one command runs in a large project.
type ringSize struct {
	files int
	bytes int64 // the file that passes this is the last
}

// relatedTests returns two rings of test files: the changed ones with those that
// bear most on the changes, and, if there are any, those that come next.
func (p *pass) relatedTests(changes []change) [][]string {
	var changed []string
	var sources []index.Change
	for _, c := range changes {
		if !index.IsTestFile(c.path) {
			sources = append(sources, index.Change{Path: c.path, Names: c.definitions()})
		} else if !c.deleted {
			changed = append(changed, c.path)
		}
	}
	if p.files == nil {
		return [][]string{changed}
	}
	related := keep(p.files.RelatedTests(sources...), func(test index.RelatedTest) bool { return !slices.Contains(changed, test.Path) })
	inner := p.takeRing(related, ringSize{files: 2 + len(sources), bytes: 80 << 10})
	rings := [][]string{append(changed, inner...)}
	if outer := p.takeRing(related[len(inner):], ringSize{files: 8, bytes: 150 << 10}); len(outer) > 0 {
		rings = append(rings, outer)
	}
	return rings
}

func (p *pass) takeRing(tests []index.RelatedTest, room ringSize) []string {
	var files []string
	for _, test := range tests {
		if len(files) == room.files || room.bytes < 0 {
			break
		}
		room.bytes -= p.files.File(test.Path).Size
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
