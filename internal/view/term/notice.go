package term

import "twa/internal/text/plain"

// Remark is twa's word on something that needs no attention.
func (s Style) Remark(text string) []string { return s.paragraphs(text, "", "", s.Faint) }

// Notice marks a message from twa itself.
func (s Style) Notice(text string) []string { return s.paragraphs(text, "! ", indent, s.Warn) }

// paragraphs wraps each line of a text and paints its rows.
func (s Style) paragraphs(text, lead, hang string, paint func(string) string) (rows []string) {
	for _, line := range splitLines(plain.Text(text)) {
		for _, row := range s.Wrap(line, lead, hang) {
			rows = append(rows, paint(row))
		}
	}
	return rows
}

// indented is the style of lines that will be indented once.
func (s Style) indented() Style {
	s.Width = max(s.Width-len(indent), 0)
	return s
}
