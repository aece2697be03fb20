package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/code/syntax"
	"twa/internal/text/plain"
)

const (
	problemsCap      = 250 // tokens
	maxProblemLength = 200 // characters
)

// noteEdit keeps a file's text from before the edits that are yet to be diagnosed.
func (s *Set) noteEdit(name, before string) {
	if _, noted := s.undiagnosed[name]; !noted {
		s.undiagnosed[name] = before
	}
}

// Remark names the errors that a language server finds since the last remark. It
// is asked for only after a whole reply, since one edit may need the next, and
// only if the run goes on, so a reply that submits starts no server.
func (s *Set) Remark(ctx context.Context) string {
	if s.Code == nil || len(s.undiagnosed) == 0 {
		return ""
	}
	problems, late := s.Code.Introduced(ctx, s.undiagnosed)
	if !late || len(problems) > 0 {
		clear(s.undiagnosed)
	}
	if len(problems) == 0 {
		return ""
	}
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%s:%d: %.*s", p.Path, p.Line, maxProblemLength, s.Secrets.Mask(p.Message)))
	}
	return plain.Text("New errors, says the language server:\n" + fitLines(slices.Compact(lines), s.limit(problemsCap), "errors"))
}

// readMeant shows the definition that a file means by a name which it uses but
// does not define, even in a dependency. Only a language server can be sure of it.
func (s *Set) readMeant(ctx context.Context, t target, text string) (agent.Result, bool) {
	name := syntax.Definition{Name: t.name}.Base()
	if s.Code == nil || !strings.Contains(text, name) {
		return agent.Result{}, false
	}
	uses := syntax.References(t.path, []byte(text))
	i := slices.IndexFunc(uses, func(use syntax.Reference) bool { return use.Name == name })
	if i < 0 {
		return agent.Result{}, false
	}
	found, exact := s.Code.Definitions(ctx, t.path, uses[i].Line, name)
	var places []place
	for _, at := range found {
		source, err := s.Workspace.Read(at.Path)
		if err != nil || !exact {
			continue
		}
		if d, ok := syntax.Parse(at.Path, []byte(source)).Enclosing(at.Line); ok && d.Base() == name {
			places = append(places, place{Path: at.Path, Definition: d})
		}
	}
	return s.readPlaces(places), len(places) > 0
}
