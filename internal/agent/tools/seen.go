package tools

import (
	"slices"
	"strings"
)

// A line's mark says how the model knows it. A positive mark is the number of
// the reply in whose results the line was shown.
const (
	unseen  = 0
	written = -1 // by the model's own edit
)

// memory is what the model has in view of the workspace. It decides what need
// not be sent again, and what may be overwritten.
type memory struct {
	reply int // the number of the reply whose calls are running
	files map[string]*view
	// texts are outlines, and commands with their output, which may hold a file's
	// text. Each has the number of the reply that it answered.
	texts map[string]int
	// spared is what the results of the running reply point back to, and do not repeat.
	spared []string
}

// view is the model's knowledge of one file, kept aligned with the file's text.
type view struct {
	lines []string
	marks []int
	stale bool // something other than an edit has changed the file since it was last shown
}

func newMemory() *memory {
	return &memory{reply: 1, files: map[string]*view{}, texts: map[string]int{}}
}

// sentBefore notes that the model gets text, and reports whether it could be spared it.
func (s *Set) sentBefore(text string) bool {
	if s.memory.texts[text] > 0 {
		if s.Savings.Dedupe {
			s.memory.spared = append(s.memory.spared, text)
		}
		return s.Savings.Dedupe
	}
	s.memory.texts[text] = s.memory.reply
	return false
}

// view returns what the model knows of the file that now holds text.
func (m *memory) view(path, text string) *view {
	v, lines := m.files[path], splitLines(text)
	switch {
	case v == nil:
		v = &view{lines: lines, marks: make([]int, len(lines))}
		m.files[path] = v
	case !slices.Equal(v.lines, lines):
		v.realign(lines, func(string) bool { return false })
		v.stale = true
	}
	return v
}

// show records that lines first to last, counted from 1, are being sent.
func (m *memory) show(v *view, first, last int) {
	v.stale = false
	for i := max(first, 1) - 1; i < min(last, len(v.marks)); i++ {
		if v.marks[i] <= unseen {
			v.marks[i] = m.reply
		}
	}
}

// edited records the model's own change. Of the new lines it knows those that it wrote.
func (m *memory) edited(path, before, after, wrote string) {
	v := m.view(path, before)
	known := map[string]bool{}
	for line := range strings.Lines(wrote) {
		known[strings.TrimSpace(line)] = true
	}
	for i, line := range v.lines {
		if v.marks[i] != unseen {
			known[strings.TrimSpace(line)] = true
		}
	}
	v.realign(splitLines(after), func(line string) bool { return known[strings.TrimSpace(line)] })
}

// rewritten records an edit of scattered lines. If none has moved, the model knows those that it knew.
func (m *memory) rewritten(path, before, after string) {
	v, lines := m.view(path, before), splitLines(after)
	if len(lines) != len(v.lines) {
		m.edited(path, before, after, "")
		return
	}
	for i := range lines {
		if lines[i] != v.lines[i] && v.marks[i] != unseen {
			v.marks[i] = written
		}
	}
	v.lines = lines
}

// knows reports whether the model had lines first to last before it when it
// wrote the reply that is running.
func (m *memory) knows(v *view, first, last int) bool {
	marks := v.marks[first-1 : last]
	if !slices.Contains(marks, unseen) && !slices.Contains(marks, m.reply) {
		return true
	}
	text, telling := v.text(first, last), true
	if v.stale && text != "" { // what is left after a deletion is in the old text too, but not between the same neighbours
		text, telling = v.withNeighbours(first, last)
	}
	for seen, reply := range m.texts {
		if reply < m.reply && telling && strings.Contains(seen, text) {
			return true
		}
	}
	return telling && text == ""
}

func (v *view) text(first, last int) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(v.lines[first-1:last], ""), "\r\n", "\n"))
}

// withNeighbours returns the text of some lines with the nearest one on each side that is not blank, if there are such.
func (v *view) withNeighbours(first, last int) (text string, ok bool) {
	for first--; first >= 1 && v.text(first, first) == ""; {
		first--
	}
	for last++; last <= len(v.lines) && v.text(last, last) == ""; {
		last++
	}
	if first < 1 || last > len(v.lines) {
		return "", false
	}
	return v.text(first, last), true
}

// realign moves the marks onto a new text. The lines from its first difference to
// its last are no longer as shown, and nor are those on either side of a deletion.
func (v *view) realign(lines []string, known func(line string) bool) {
	shorter := min(len(v.lines), len(lines))
	head, tail := 0, 0
	for head < shorter && v.lines[head] == lines[head] {
		head++
	}
	for head+tail < shorter && v.lines[len(v.lines)-1-tail] == lines[len(lines)-1-tail] {
		tail++
	}
	if head+tail == len(lines) && len(lines) < len(v.lines) {
		head, tail = max(head-1, 0), max(tail-1, 0)
	}
	middle := make([]int, len(lines)-head-tail)
	for i := range middle {
		if known(lines[head+i]) {
			middle[i] = written
		}
	}
	v.lines, v.marks = lines, slices.Concat(v.marks[:head], middle, v.marks[len(v.marks)-tail:])
}

// shownRun counts the lines from first, up to last, that the model was shown as they now are.
func (v *view) shownRun(first, last int) int {
	n := 0
	for first+n <= last && v.marks[first+n-1] > unseen {
		n++
	}
	return n
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }
