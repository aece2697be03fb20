package term

import (
	"slices"
	"strings"

	"twa/internal/text/plain"
)

// markdown renders a reply as it streams. A line is final once it has ended, so
// it can go into the terminal's scrollback; only a table waits for its last row.
// Without colour the text stays as it was written.
type markdown struct {
	stream  plain.Stream
	partial string // the line that has not ended
	begun   bool
	gap     bool // a blank line is due if more follows

	fence string // that opened the code block
	lang  string
	code  highlighter
	table []string
}

// write returns the lines that the next piece of text completes.
func (m *markdown) write(s Style, text string) (rows []string) {
	lines := strings.Split(m.partial+m.stream.Clean(text), "\n")
	m.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		rows = append(rows, m.line(s, line)...)
	}
	return rows
}

// pending is what would be left to show if the reply ended here.
func (m markdown) pending(s Style) []string {
	m.table = slices.Clip(m.table)
	rows := m.line(s, m.partial+m.stream.Flush())
	if m.fence != "" && m.partial == "" {
		return nil
	}
	return append(rows, s.table(m.table)...)
}

func (m *markdown) line(s Style, line string) (rows []string) {
	if m.fence != "" {
		return m.codeLine(s, line)
	}
	text := strings.TrimSpace(line)
	isRow := s.Color && strings.HasPrefix(text, "|")
	if !isRow {
		rows, m.table = s.table(m.table), nil
	}
	if text == "" {
		m.gap = m.begun
		return rows
	}
	if m.gap {
		rows = append(rows, "")
	}
	m.begun, m.gap = true, false
	switch mark := leadingRun(text); {
	case len(mark) >= 3 && strings.Contains("`~", mark[:1]) && !strings.Contains(text[len(mark):], "`"):
		m.fence, m.lang = mark, strings.TrimSpace(text[len(mark):])
		m.code = highlighterFor(m.lang)
		return append(rows, s.Faint(line))
	case isRow:
		m.table = append(m.table, text)
		return rows
	case !s.Color:
		return append(rows, line)
	}
	return append(rows, s.block(expandTabs(line))...)
}

// codeLine is neither indented nor wrapped, so that it can be copied.
func (m *markdown) codeLine(s Style, line string) []string {
	if text := strings.TrimSpace(line); text == leadingRun(text) && strings.HasPrefix(text, m.fence) {
		m.fence = ""
		return []string{s.Faint(line)}
	}
	if m.lang == "diff" || m.lang == "patch" {
		return []string{s.diffPaint([]string{line}, 0)(line)}
	}
	return []string{m.code.line(s, line)}
}

// block renders a line of prose: a heading, a rule, a quote, an item or a paragraph.
func (s Style) block(line string) []string {
	text := strings.TrimSpace(line)
	margin := line[:strings.Index(line, text)]
	marker, rest, _ := strings.Cut(text, " ")
	number := strings.TrimRight(marker, ".)")
	switch {
	case strings.Trim(marker, "#") == "" && margin == "":
		return s.Wrap(s.inline(rest, ";1"), "", "")
	case len(text) >= 3 && text == leadingRun(text) && strings.Contains("-*_", text[:1]):
		return []string{s.Faint(strings.Repeat("─", min(s.Width-1, 40)))}
	case marker == ">":
		return s.Wrap(s.inline(rest, ""), margin+s.Faint("│ "), margin+s.Faint("│ "))
	case marker == "-" || marker == "*" || marker == "+":
		return s.Wrap(s.inline(rest, ""), margin+"• ", margin+indent)
	case len(number) == len(marker)-1 && number != "" && strings.Trim(number, "0123456789") == "":
		return s.Wrap(s.inline(rest, ""), margin+marker+" ", margin+strings.Repeat(" ", len(marker)+1))
	}
	return s.Wrap(s.inline(text, ""), margin, margin)
}

// table lines up the rows of a Markdown table.
func (s Style) table(lines []string) []string {
	var cells [][]string
	for i, line := range lines {
		if strings.Trim(line, "|-: ") == "" {
			continue
		}
		codes := ""
		if i == 0 {
			codes = ";1"
		}
		// The stream has removed control characters, so NUL can stand for an escaped bar.
		row := strings.Split(strings.Trim(strings.ReplaceAll(expandTabs(line), `\|`, "\x00"), "|"), "|")
		for j, cell := range row {
			row[j] = s.inline(strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|"), codes)
		}
		cells = append(cells, row)
	}
	return s.Columns(cells)
}
