package strategy

import (
	"context"
	"path"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

// rank returns the code as it is now, and where in it the task points.
func (a *attempt) rank(ctx context.Context) (*index.Snapshot, *locate.Ranking, error) {
	code, err := a.Tools.Index.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	ranking, err := a.Rank(ctx, code, paragraphs(a.Task, a.opening.Checks.Failures))
	return code, ranking, err
}

// units returns the definitions of a file that stand on their own: not what is local to a function.
func units(path string, file *syntax.File) (places []place) {
	for _, unit := range locate.Units(file) {
		places = append(places, place{Path: path, Definition: *unit.Definition})
	}
	return places
}

// owner returns the innermost unit around a line, or else the line itself.
func owner(code *index.Snapshot, path string, line int) place {
	found := span(path, line, line)
	if parsed, err := code.Parse(path); err == nil {
		for _, unit := range units(path, parsed) {
			if unit.Start <= line && line <= unit.End {
				found = unit
			}
		}
	}
	return found
}

// users returns the owners of the references to a definition, source files first.
func users(ctx context.Context, code *index.Snapshot, of place) (found []place) {
	uses, _ := code.References(ctx, of.Name)
	namesakes, _ := code.Definitions(ctx, of.Base())
	for _, use := range uses {
		user := owner(code, use.Path, use.Line)
		if label(user) != label(of) && !slices.Contains(found, user) && (len(namesakes) <= 1 || mayReach(code, use.Path, of)) {
			found = append(found, user)
		}
	}
	return found
}

// callees returns the project's own definitions that a definition calls.
func callees(ctx context.Context, code *index.Snapshot, of place) (found []place) {
	for _, name := range code.Callees(of) {
		namesakes, _ := code.Definitions(ctx, name)
		for _, callee := range namesakes {
			if callee.Kind.Callable() && (len(namesakes) == 1 || mayReach(code, of.Path, callee)) {
				found = append(found, callee)
			}
		}
	}
	return found
}

// mayReach guesses whether a file means this definition and not a namesake, since
// the index knows no types: it lies beside it, or names its class or its module.
func mayReach(code *index.Snapshot, from string, to place) bool {
	hint := path.Base(index.ModulePath(to.Path))
	if path.Ext(to.Path) == ".go" {
		hint = path.Base(path.Dir(to.Path))
	}
	if to.Owner() != "" {
		hint = to.Owner()
	}
	text, _ := code.Text(from) // a file that cannot be read reaches nothing
	samePackage := path.Ext(from) == ".go" && path.Dir(from) == path.Dir(to.Path)
	return from == to.Path || samePackage || strings.Contains(string(text), hint)
}
