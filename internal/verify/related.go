package verify

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// ringSize bounds the test files that one command runs in a large project.
type ringSize struct {
	files int
	bytes int64 // the file that passes this is the last
}

// relatedTests yields two rings of test files. The inner one holds the changed
// tests and those that bear most on the changes. The outer one, if there is any,
// takes in the tests of the code that calls what was changed.
func (p *pass) relatedTests(ctx context.Context, changes []change) iter.Seq[[]string] {
	var inner []string
	var sources []index.Change
	for _, c := range changes {
		if !index.IsTestFile(c.path) {
			sources = append(sources, index.Change{Path: c.path, Names: c.definitions()})
		} else if !c.deleted {
			inner = append(inner, c.path)
		}
	}
	return func(yield func([]string) bool) {
		inner = append(inner, p.ring(sources, inner, ringSize{files: 2 + len(sources), bytes: 80 << 10})...)
		if !yield(inner) {
			return
		}
		if outer := p.ring(append(sources, p.callers(ctx, sources)...), inner, ringSize{files: 8, bytes: 150 << 10}); len(outer) > 0 {
			yield(outer)
		}
	}
}

// ring returns the best tests for changes that are not yet taken.
func (p *pass) ring(changes []index.Change, taken []string, room ringSize) []string {
	var files []string
	for _, test := range p.files.RelatedTests(changes...) {
		if len(files) == room.files || room.bytes < 0 {
			break
		}
		if !slices.Contains(taken, test.Path) {
			room.bytes -= p.files.File(test.Path).Size
			files = append(files, test.Path)
		}
	}
	return files
}

// Callers are found by name alone, so a name with many uses says nothing.
const (
	maxTracedNames = 8
	maxCallerFiles = 8
)

// callers returns the definitions in source files that call a changed one.
func (p *pass) callers(ctx context.Context, changes []index.Change) []index.Change {
	var callers []index.Change
	traced := 0
	for _, c := range changes {
		for _, name := range c.Names {
			if traced++; traced > maxTracedNames {
				return callers
			}
			uses, _ := p.files.References(ctx, name)
			found := make(map[string][]string)
			for _, use := range lists.Keep(uses, func(use index.Use) bool { return use.Call && index.RoleOf(use.Path) == index.Source }) {
				found[use.Path] = append(found[use.Path], use.Within)
			}
			if len(found) > maxCallerFiles {
				continue
			}
			for _, file := range slices.Sorted(maps.Keys(found)) {
				callers = append(callers, index.Change{Path: file, Names: found[file]})
			}
		}
	}
	return callers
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
