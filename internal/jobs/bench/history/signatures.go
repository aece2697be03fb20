package history

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/syntax"
)

var identifier = lazy.Regexp(`[\pL_][\pL\pN_]*`)

// newSignatures returns the names and signatures that the fix brings in and the
// new tests use. No solution could pass without guessing them.
func (r Repository) newSignatures(ctx context.Context, c Candidate) []string {
	used := identifier().FindAllString(strings.Join(addedLines(c.testPatch), "\n"), -1)
	existed := map[string]bool{} // in any of the files, since code moves
	for _, file := range c.sources {
		for _, d := range declarations(file, r.text(ctx, c.Parent, file)) {
			existed[withoutSpace(d.text)] = true
		}
	}
	var lines []string
	for _, file := range c.sources {
		for _, d := range declarations(file, r.text(ctx, c.ID, file)) {
			if !existed[withoutSpace(d.text)] && slices.Contains(used, d.name) {
				lines = append(lines, fmt.Sprintf("%s: %s", file, d.text))
			}
		}
	}
	return slices.Compact(lines)
}

// declaration is what a caller must know of a definition.
type declaration struct{ name, text string }

func declarations(file, text string) []declaration {
	lines := strings.Split(text, "\n")
	var all []declaration
	for _, d := range syntax.Parse(file, []byte(text)).Definitions {
		declared := d.Name
		if d.Kind.Callable() {
			header := strings.Join(lines[d.Line-1:min(d.HeaderEnd, len(lines))], " ")
			if _, rest, ok := strings.Cut(header, d.Base()+"("); ok {
				declared += signature("("+rest, path.Ext(file) == ".py")
			}
		}
		all = append(all, declaration{d.Base(), "`" + declared + "`"})
	}
	return all
}

// signature cuts parameters and results off a body that starts on their line.
func signature(header string, python bool) string {
	depth := 0
	for i, r := range header {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case depth == 0 && (r == '=' || r == ';' || r == ':' && python || r == '{' && !strings.HasSuffix(header[:i], "interface")):
			return strings.Join(strings.Fields(header[:i]), " ")
		}
	}
	return strings.Join(strings.Fields(header), " ")
}
