package verify

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/syntax"
	"twa/internal/host/disk"
	"twa/internal/verify/coverage"
)

// codeChange is what a change does to one source file, comments and layout aside.
type codeChange struct {
	path      string
	deleted   bool
	isNew     bool
	lines     []int               // those of the new text that were added or altered
	functions []syntax.Definition // those of the new text whose code differs
	// topLevel says that code outside any function has changed, and topLines are its new lines.
	topLevel    bool
	topLines    []int
	onlyImports bool // all of that code is imports
	// added are the definitions that are new, and removed the top-level ones and methods that are gone.
	added, removed []syntax.Definition
}

// version is one side of a changed file.
type version struct {
	*syntax.File
	lines     []string // without comments
	callbacks []syntax.Definition
}

func readVersion(file, text string) version {
	v := version{syntax.Parse(file, []byte(text)), strings.Split(string(syntax.WithoutComments(file, []byte(text))), "\n"), nil}
	v.callbacks = syntax.Callbacks(file, []byte(text))
	for i, line := range v.lines {
		if v.lines[i] = strings.TrimRight(line, " \t\r"); !strings.HasPrefix(path.Ext(file), ".py") {
			v.lines[i] = strings.TrimSpace(line)
		}
	}
	return v
}

// code returns the lines of a range that are not blank, and their numbers.
func (v version) code(start, end int) (text string, numbers []int) {
	var out strings.Builder
	for number := start; number <= min(end, len(v.lines)); number++ {
		if line := v.lines[number-1]; line != "" {
			out.WriteString(line + "\n")
			numbers = append(numbers, number)
		}
	}
	return out.String(), numbers
}

// typeOnly matches a declaration that leaves nothing to run.
var typeOnly = lazy.Regexp(`^(?:export )?(?:declare |import type |interface |type [\w{])`)

// owner returns the innermost function that holds a line. A line of a type is inert.
func (v version) owner(line int) (function syntax.Definition, inFunction, inert bool) {
	d, ok := v.Enclosing(line)
	start := line
	for ok && !d.Kind.Callable() {
		if start, ok = d.Start, d.Parent >= 0; ok {
			d = v.Definitions[d.Parent]
		}
	}
	// Outside any named function, a callback is one: the handler of a route, say. One of a single line is part of any around it.
	inNamed := ok
	for _, callback := range v.callbacks {
		if !inNamed && callback.Start <= line && line <= callback.End && (!ok || callback.Start < callback.End) {
			d, ok = callback, true
		}
	}
	return d, ok, !ok && (v.Language == "typescript" || v.Language == "tsx") && typeOnly().MatchString(v.lines[start-1])
}

func (v version) isImport(line int) bool {
	return slices.ContainsFunc(v.Imports, func(i syntax.Import) bool { return i.Start <= line && line <= i.End })
}

// has reports whether the version has a function just like another version's, as after a move.
func (v version) has(other version, function syntax.Definition) bool {
	want, _ := other.code(function.Start, function.End)
	return slices.ContainsFunc(slices.Concat(v.Definitions, v.callbacks), func(d syntax.Definition) bool {
		if d.Name != function.Name {
			return false
		}
		got, _ := v.code(d.Start, d.End)
		return got == want
	})
}

func readCodeChange(change disk.Change) (code codeChange, changed bool) {
	if !isCode(change.Path) {
		return code, false
	}
	before, after := readVersion(change.Path, change.Before.Data), readVersion(change.Path, change.After.Data)
	oldText, oldNumbers := before.code(1, len(before.lines))
	newText, newNumbers := after.code(1, len(after.lines))
	code = codeChange{path: change.Path, deleted: !change.After.Exists, isNew: !change.Before.Exists, onlyImports: true}
	removed, added := disk.ChangedLines(oldText, newText)
	for _, i := range added {
		code.addLine(after, newNumbers[i-1])
	}
	for _, i := range removed {
		code.removeLine(before, after, oldNumbers[i-1])
	}
	code.functions = slices.DeleteFunc(code.functions, func(d syntax.Definition) bool {
		hadCode := slices.ContainsFunc(before.named(d.Name), func(was syntax.Definition) bool { return !before.isAbstract(was) })
		return after.isAbstract(d) && !hadCode || before.has(after, d)
	})
	code.added = lists.Keep(after.Definitions, func(d syntax.Definition) bool { return len(before.named(d.Name)) == 0 })
	code.removed = lists.Keep(before.Definitions, func(d syntax.Definition) bool {
		return (d.Parent < 0 || d.Kind == syntax.Method) && len(after.named(d.Name)) == 0
	})
	return code, oldText != newText
}

func (v version) named(name string) []syntax.Definition {
	return lists.Keep(v.Definitions, func(d syntax.Definition) bool { return d.Name == name })
}

// isAbstract reports whether a Python function only declares what others implement.
func (v version) isAbstract(d syntax.Definition) bool {
	whole, _ := v.code(d.Start, d.End)
	return v.Language == "python" && (strings.HasSuffix(whole, " ...\n") && d.End <= d.HeaderEnd+1 || strings.Contains(whole, "abstractmethod\n"))
}

func (c *codeChange) addLine(after version, line int) {
	c.lines = append(c.lines, line)
	if function, inFunction, inert := after.owner(line); inFunction {
		c.addFunction(function)
	} else if !inert {
		c.topLevel, c.topLines, c.onlyImports = true, append(c.topLines, line), c.onlyImports && after.isImport(line)
	}
}

// removeLine changes the function that held the line. If that is gone, so is a name of the top level.
func (c *codeChange) removeLine(before, after version, line int) {
	function, inFunction, inert := before.owner(line)
	survivors := slices.DeleteFunc(slices.Concat(after.Definitions, after.callbacks), func(d syntax.Definition) bool {
		return !inFunction || d.Name != function.Name || !d.Kind.Callable()
	})
	for _, survivor := range survivors {
		c.addFunction(survivor)
	}
	if len(survivors) == 0 && !inert {
		c.topLevel, c.onlyImports = true, c.onlyImports && before.isImport(line)
	}
}

func (c *codeChange) addFunction(function syntax.Definition) {
	if !slices.Contains(c.functions, function) {
		c.functions = append(c.functions, function)
	}
}

// watch returns what is to be measured.
func (c *check) watch() coverage.Watch {
	watch := coverage.Watch{}
	for _, code := range c.code {
		if code.deleted {
			continue
		}
		ranges := []syntax.Range{{}} // an empty list would stand for every line
		for _, function := range code.functions {
			ranges = append(ranges, syntax.Range{Start: function.Start, End: function.End})
		}
		for _, line := range code.topLines {
			ranges = append(ranges, syntax.Range{Start: line, End: line})
		}
		watch[code.path] = ranges
	}
	return watch
}
