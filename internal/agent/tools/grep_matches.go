package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/text/distill"
)

// wordMatches shows every match if they fit, else the definitions among them and counts per file.
func (s *Set) wordMatches(found []fileMatches, context int) string {
	total := 0
	for _, file := range found {
		total += file.count
	}
	if total == 0 {
		return "no match."
	}
	budget := s.limit(resultCap)
	if total <= maxMatchesShown {
		groups := s.groupMatches(found)
		for lines := max(context, 0); lines >= 0; lines = min(lines/2, lines-1) {
			text := s.showGroups(groups, lines)
			switch {
			case distill.Tokens(text) > budget+s.slack():
			case lines < context:
				return fmt.Sprintf("%d matching; %d lines of context fit\n%s", total, lines, text)
			default:
				return fmt.Sprintf("%d matching\n%s", total, text)
			}
		}
	}
	if len(found) == 1 {
		lines := strings.Split(s.showGroups(s.groupMatches(found), 0), "\n")
		return fmt.Sprintf("%d matching; the first:\n%s", total, fitLines(lines, budget*2/3, "lines"))
	}

	var counts []string
	for _, file := range found {
		counts = append(counts, fmt.Sprintf("%s %d", file.path, file.count))
	}
	const filesParsed, definitionsShown = 8, 5
	definitions := slices.DeleteFunc(s.groupMatches(found[:min(len(found), filesParsed)]), func(g group) bool { return !g.defines })
	definitions = definitions[:min(len(definitions), definitionsShown)]
	for i, g := range definitions {
		definitions[i].matches = g.matches[:1]
	}
	return joinLines(fmt.Sprintf("%d matching in %d files, too many to show; narrow the pattern or path.", total, len(found)),
		fitLines(counts, budget/3, "files"), s.showGroups(definitions, 0))
}

// group is the matches within one definition.
type group struct {
	heading string
	lines   []string // of the whole file
	first   int      // the line at which the definition starts: context above it would be mislabelled
	matches []match
	defines bool // one of them is the definition's own name
}

// groupMatches puts definitions first, and otherwise keeps the order of the files.
func (s *Set) groupMatches(found []fileMatches) (groups []group) {
	for _, file := range found {
		text, err := s.Workspace.Read(file.path)
		if err != nil {
			continue // it has gone since the search
		}
		s.Secrets.LearnFile(file.path, text)
		lines, parsed := splitLines(text), syntax.Parse(file.path, []byte(text))
		for _, m := range file.matches {
			if m.line > len(lines) {
				break
			}
			in, defines := group{heading: file.path, lines: lines, first: 1}, false
			if d, ok := parsed.Enclosing(m.line); ok {
				in.heading, in.first = fmt.Sprintf("%s::%s", file.path, d.Name), d.Start
				name := strings.Index(lines[m.line-1], d.Base())
				defines = m.line == d.Line && m.start < name+len(d.Base()) && name < m.end
			}
			if len(groups) == 0 || groups[len(groups)-1].heading != in.heading {
				groups = append(groups, in)
			}
			g := &groups[len(groups)-1]
			g.matches, g.defines = append(g.matches, m), g.defines || defines
		}
	}
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(rank[a.defines], rank[b.defines]) })
	return groups
}

// showGroups writes a matching line as "12:text" and a line of context as "13-text", each once.
func (s *Set) showGroups(groups []group, context int) string {
	var out []string
	for _, g := range groups {
		out = append(out, g.heading)
		next := g.first
		for i, m := range g.matches {
			last := min(m.line+context, len(g.lines))
			if i+1 < len(g.matches) {
				last = min(last, g.matches[i+1].line-1)
			}
			if context > 0 && i > 0 && m.line-context > next {
				out = append(out, "--")
			}
			for line := max(m.line-context, min(next, m.line)); line <= last; line++ {
				mark, at := "-", 0
				if line == m.line {
					mark, at = ":", m.start
				}
				text := s.clip(strings.TrimRight(g.lines[line-1], "\r\n"), at, maxMatchBytes)
				out = append(out, fmt.Sprintf("%d%s%s", line, mark, workspace.Display(text)))
			}
			next = last + 1
		}
	}
	return strings.Join(out, "\n")
}
