package brief

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

const (
	// maxHeaderNames and maxFoldNames are how many definitions a header and a fold name.
	maxHeaderNames = 3
	maxFoldNames   = 8
)

// sections returns the shown lines of a file, each part under a header. A part
// goes on across a gap, with a fold, only within one definition.
func (s *source) sections() []string {
	var sections []string
	for runs := s.runs(); len(runs) > 0; {
		n := 1
		for n < len(runs) && s.owners[runs[n-1].End] == s.owners[runs[n].Start] && !s.hidesUnit(runs[n-1].End, runs[n].Start) {
			n++
		}
		next := len(s.lines)
		if n < len(runs) {
			next = runs[n].Start
		}
		sections, runs = append(sections, s.section(runs[:n], next)), runs[n:]
	}
	return sections
}

// hidesUnit reports whether a whole top-level definition lies between two lines.
func (s *source) hidesUnit(after, before int) bool {
	return s.owners[after] == nil && slices.ContainsFunc(s.owners[after:before], func(u *locate.Unit) bool { return u != nil })
}

// section renders runs of lines. next is the next line of the file that is shown.
func (s *source) section(runs []syntax.Range, next int) string {
	var text strings.Builder
	first, last := runs[0].Start, runs[len(runs)-1].End
	fmt.Fprintf(&text, "%s:%d-%d%s\n", s.path, first, last, s.title(runs))
	if unit := s.owners[first]; unit != nil && unit.IsFunction() && unit.Start < first {
		text.WriteString(s.fold(unit.Start, first-1))
	}
	for i, run := range runs {
		if i > 0 {
			text.WriteString(s.fold(runs[i-1].End+1, run.Start-1))
		}
		text.WriteString(strings.Join(s.lines[run.Start:run.End+1], "\n") + "\n")
	}
	if unit := s.owners[last]; unit != nil && last < unit.End && unit.End < next {
		text.WriteString(s.fold(last+1, unit.End))
	}
	return text.String()
}

// title names what runs hold, or is empty for a whole file or for lines outside any definition.
func (s *source) title(runs []syntax.Range) string {
	if runs[0].Start == 1 && runs[0].End == len(s.lines)-1 {
		return ""
	}
	var units []*locate.Unit
	for _, run := range runs {
		for line := run.Start; line <= run.End; line++ {
			if unit := s.owners[line]; unit != nil && !s.blank(line) && !slices.Contains(units, unit) {
				units = append(units, unit)
			}
		}
	}
	var names []string
	for i, unit := range units {
		switch {
		case len(units) > 1 && unit.Kind == syntax.Variable:
		case i+1 < len(units) && units[i+1].Owner() == unit.Name: // its member names it
		case i > 0 && len(names) > 0 && units[i-1].Owner() == unit.Owner():
			names = append(names, unit.Base())
		default:
			names = append(names, shortName(unit.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " " + listed(names, maxHeaderNames)
}

// fold marks lines that are left out, and names the members among them.
func (s *source) fold(first, last int) string {
	var names []string
	for _, unit := range s.units {
		if first <= unit.Start && unit.End <= last && unit.IsFunction() {
			names = append(names, unit.Base())
		}
	}
	note := ""
	if owner := s.owners[first]; owner != nil && owner.Doc.Contains(first) && owner.Doc.End >= last-1 {
		note = ": docstring"
	} else if len(names) > 0 {
		note = ": " + listed(slices.Compact(names), maxFoldNames)
	}
	return fmt.Sprintf("[... %s folded%s]\n", syntax.Range{Start: first, End: last}, note)
}

// shortName drops the namespaces before Class.method.
func shortName(name string) string {
	parts := strings.Split(name, ".")
	return strings.Join(parts[max(0, len(parts)-2):], ".")
}

// listed joins up to limit items and counts the rest.
func listed(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s, %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
