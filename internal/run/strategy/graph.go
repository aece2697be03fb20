package strategy

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/lsp"
	"twa/internal/code/syntax"
)

// rank returns the code as it is now, and where in it the task points.
func (a *attempt) rank(ctx context.Context) (*index.Snapshot, *locate.Ranking, error) {
	code, err := a.turn.Tools.Index.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	ranking, err := a.turn.Rank(ctx, code, brief.Paragraphs(a.turn.Task, a.opening.Checks.Failures))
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

// users returns the owners of the references to a definition.
func (a *attempt) users(ctx context.Context, code *index.Snapshot, of place) (found []place) {
	references := a.references
	if of.Owner() != "" && slices.Contains([]string{"__init__", "__new__", "constructor", "initialize"}, of.Base()) {
		references = a.constructions
	}
	for _, use := range references(ctx, code, of) {
		user := owner(code, use.Path, use.Line)
		if code.File(use.Path) != nil && label(user) != label(of) && !slices.Contains(found, user) {
			found = append(found, user)
		}
	}
	return found
}

// constructions finds the uses of a constructor, which go by its class's name:
// where the class is called, and where it is extended.
func (a *attempt) constructions(ctx context.Context, code *index.Snapshot, of place) []lsp.Place {
	class := place{Path: of.Path, Definition: syntax.Definition{Name: of.Owner()}}
	constructs := regexp.MustCompile(`\b` + regexp.QuoteMeta(class.Base()) + `(?:\(|\.new\b|\.__init__)|^\s*(?:export\s+)?class\s`)
	return slices.DeleteFunc(a.references(ctx, code, class), func(use lsp.Place) bool {
		line := span(use.Path, use.Line, use.Line)
		return !constructs.MatchString(strings.Join(a.read(&line, 0), ""))
	})
}

// references asks a language server, which tells a definition from others of its name
// and sees through aliases. The index adds what a server misses in code without
// types, wherever the name leaves no doubt.
func (a *attempt) references(ctx context.Context, code *index.Snapshot, of place) (uses []lsp.Place) {
	sameName, _ := code.Definitions(ctx, of.Base())
	var exact bool
	// An edit may have moved the definition, or removed it.
	if i := slices.IndexFunc(sameName, func(p place) bool { return label(p) == label(of) }); i >= 0 {
		if uses, exact = a.turn.Tools.Code.References(ctx, of.Path, sameName[i].Line, of.Name); !exact {
			uses = nil
		}
	}
	byName, _ := code.References(ctx, of.Name)
	for _, use := range byName {
		if len(sameName) <= 1 || !exact && mayReach(code, use.Path, of) {
			uses = append(uses, lsp.Place{Path: use.Path, Line: use.Line})
		}
	}
	return uses
}

// callees returns the project's own definitions that a definition calls.
func (a *attempt) callees(ctx context.Context, code *index.Snapshot, of place) (found []place) {
	for _, name := range code.Callees(of) {
		sameName, _ := code.Definitions(ctx, name)
		var meant []lsp.Place
		var exact bool
		if len(sameName) > 1 {
			meant, exact = a.turn.Tools.Code.Definitions(ctx, of.Path, min(of.HeaderEnd+1, of.End), name)
		}
		for _, callee := range sameName {
			reached := slices.Contains(meant, lsp.Place{Path: callee.Path, Line: callee.Line})
			if !exact {
				reached = len(sameName) == 1 || mayReach(code, of.Path, callee)
			}
			if reached && callee.Kind.Callable() {
				found = append(found, callee)
			}
		}
	}
	return found
}

// mayReach guesses whether a file means this definition and not another of its name, since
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
