package strategy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

// codeBudget is how many tokens of code a message may hold, whichever model gets it.
func (a *attempt) codeBudget() int {
	room := 5000
	for _, m := range append(slices.Collect(maps.Values(a.others)), a.model) {
		if m.Window > 0 {
			// The task, a diff, reports, test output and the reply need the rest.
			room = min(room, m.Window/4)
		}
	}
	return room
}

// read returns the lines of a place as they are now, and sets its range to theirs.
func (a *attempt) read(p *place, margin int) []string {
	text, _ := a.turn.Tools.Workspace.Read(p.Path) // a file that has gone has no lines
	lines := slices.Collect(strings.Lines(workspace.Display(text)))
	if p.Name != "" {
		found := syntax.Parse(p.Path, []byte(text)).Find(p.Name)
		if len(found) == 1 {
			p.Definition = found[0] // an edit may have moved it
		}
		margin = 0
	}
	if p.Start == 0 {
		p.End = len(lines)
	}
	p.End = min(p.End+margin, len(lines))
	p.Start = min(max(p.Start-margin, 1), p.End+1)
	return lines[p.Start-1 : p.End]
}

// show returns the code of places verbatim, within a budget of tokens that they
// share. A file or class that is too long gives its outline, and anything else its start.
func (a *attempt) show(places []place, budget int) (m message) {
	const margin = 8
	for i, p := range places {
		whole := p.Start == 0 || p.Kind.Container()
		lines := a.read(&p, margin)
		if len(lines) == 0 || slices.ContainsFunc(m.shown, covering(p)) {
			continue
		}
		lines = withoutOverlap(&p, lines, m.shown)
		// Earlier places matter more, but must leave something for the later ones.
		share := (budget - model.EstimateTokens(m.text)) * 2 / (len(places) - i + 1)
		if whole && linesWithin(lines, share) < len(lines) {
			if outline := a.outline(p, share); strings.Count(outline, "\n") > 2 {
				m = m.and(say(outline))
				continue
			}
		}
		m = m.and(excerpt(p, lines, share))
	}
	return m
}

// excerpt shows the lines of a place within a budget of tokens. The first to go is its docstring.
func excerpt(p place, lines []string, tokens int) message {
	m := message{text: strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", p.Path, p.Start, p.End, p.Name)) + "\n"}
	next := p.Start
	take := func(n int) {
		m.text += strings.Join(lines[next-p.Start:][:n], "")
		m.shown, next = append(m.shown, brief.Excerpt{Path: p.Path, Start: next, End: next + n - 1}), next+n
	}
	if doc := p.Doc; linesWithin(lines, tokens) < len(lines) && doc.Start > p.Line && doc.Start < doc.End && doc.End < p.End {
		take(doc.Start - p.Start)
		tokens -= model.EstimateTokens(m.text)
		m.text, next = m.text+fmt.Sprintf("[lines %d-%d not shown: docstring]\n", doc.Start, doc.End), doc.End+1
	}
	if take(linesWithin(lines[next-p.Start:], tokens)); next <= p.End {
		m.text += fmt.Sprintf("[lines %d-%d not shown]", next, p.End)
	}
	return m
}

// withoutOverlap drops the lines at either end of a place that are shown already:
// text that stands twice looks as if an edit could not single it out.
func withoutOverlap(p *place, lines []string, shown []brief.Excerpt) []string {
	for _, e := range shown {
		switch {
		case e.Path != p.Path:
		case e.Start <= p.Start && p.Start <= e.End && e.End < p.End:
			lines, *p = lines[e.End+1-p.Start:], span(p.Path, e.End+1, p.End)
		case p.Start < e.Start && e.Start <= p.End && p.End <= e.End:
			lines, *p = lines[:e.Start-p.Start], span(p.Path, p.Start, e.Start-1)
		}
	}
	return lines
}

func covering(p place) func(brief.Excerpt) bool {
	return func(e brief.Excerpt) bool { return e.Path == p.Path && e.Start <= p.Start && p.End <= e.End }
}

// showToEdit adds the imports of the places' files, which an edit often needs.
func (a *attempt) showToEdit(places []place) message {
	const maxImportLines = 30
	code := a.show(places, a.codeBudget())
	var imports []place
	for _, p := range places {
		text, _ := a.turn.Tools.Workspace.Read(p.Path) // a file that has gone has no imports
		head := brief.Excerpt{Path: p.Path}
		for _, statement := range syntax.Parse(p.Path, []byte(text)).Imports {
			if head.Start == 0 && !statement.Local {
				head.Start = statement.Start
			}
			if !statement.Local && statement.End-head.Start < maxImportLines {
				head.End = statement.End
			}
		}
		lines := place{Path: p.Path, Definition: syntax.Definition{Name: "imports", Start: head.Start, End: head.End}}
		if head.End > 0 && !slices.ContainsFunc(code.shown, covering(lines)) {
			imports = append(imports, lines)
		}
	}
	return a.show(imports, a.codeBudget()/5).and(code)
}

func linesWithin(lines []string, tokens int) int {
	room := tokens * model.BytesPerToken
	for i, line := range lines {
		if room -= len(line); room < 0 {
			return i
		}
	}
	return len(lines)
}

// outline is the skeleton of a file or class.
func (a *attempt) outline(p place, tokens int) string {
	text, _ := a.turn.Tools.Workspace.Read(p.Path) // a file that has gone has no outline
	skeleton := syntax.Parse(p.Path, []byte(text)).Outline([]byte(text), p.Name, max(tokens, 1)*model.BytesPerToken)
	return p.Path + ", in outline:\n" + workspace.Display(skeleton)
}

// clip cuts a text after the last line that fits a budget of tokens.
func clip(text string, tokens int) string {
	lines := slices.Collect(strings.Lines(text))
	if fit := linesWithin(lines, tokens); fit < len(lines) {
		return fmt.Sprintf("%s[%d more lines]", strings.Join(lines[:fit], ""), len(lines)-fit)
	}
	return text
}
