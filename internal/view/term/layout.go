package term

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// Width is the number of columns that a painted line takes.
func Width(line string) int { return displaywidth.Options{ControlSequences: true}.String(line) }

// Wrap breaks a painted line between words. Its first row starts with lead, and
// the others with hang. A word that is too long, such as a URL, stays whole.
func (s Style) Wrap(line, lead, hang string) []string {
	if s.Width == 0 {
		return []string{lead + line}
	}
	var rows []string
	row, used := lead, Width(lead)
	for i, word := range strings.Split(line, " ") {
		width := Width(word)
		switch {
		case i == 0:
		case used+1+width >= s.Width && width > 0:
			rows, row, used = append(rows, row), hang, Width(hang)
		default:
			row, used = row+" ", used+1
		}
		row, used = row+word, used+width
	}
	return append(rows, row)
}

// Fold breaks plain text between words, and unlike Wrap within a long one too, so
// that the terminal never has to. The first line already has used columns.
func Fold(text string, width, used int) string {
	var out strings.Builder
	fit := func(needed int) {
		if used > 0 && used+needed > width {
			out.WriteByte('\n')
			used = 0
		}
	}
	for line := range strings.Lines(expandTabs(text)) {
		for word := range strings.SplitAfterSeq(line, " ") {
			if size := displaywidth.String(strings.TrimSpace(word)); size <= width/2 {
				fit(size)
			}
			for _, r := range word {
				if r == ' ' && used >= width {
					continue
				}
				if r != '\n' {
					fit(displaywidth.Rune(r))
				}
				out.WriteRune(r)
				used += displaywidth.Rune(r)
			}
		}
		used = 0
	}
	return out.String()
}

const indent = "  "

func indented(lines []string) []string {
	for i, line := range lines {
		if line != "" {
			lines[i] = indent + line
		}
	}
	return lines
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// Even a pipe is spared a line of minified code.
const widthWithoutEdge = 200

// clip fits one unpainted line into the width that is left after used columns.
func (s Style) clip(line string, used int) string {
	width := s.Width
	if width == 0 {
		width = widthWithoutEdge
	}
	return displaywidth.TruncateString(expandTabs(line), max(width-used, 8), "…")
}

func expandTabs(line string) string { return strings.ReplaceAll(line, "\t", "    ") }

// splitLines drops the blank lines at either end.
func splitLines(text string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return strings.Split(strings.TrimLeft(strings.TrimRight(text, " \t\n"), "\n"), "\n")
}
