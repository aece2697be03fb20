package ui

import (
	"strings"

	"twa/internal/plain"
)

// Diff colours a unified diff, line for line. Nothing is clipped and control
// characters are spelt out, so it is fit for asking approval.
func (s Style) Diff(diff string) []string {
	var painted []string
	lines := splitLines(plain.Visible(strings.ReplaceAll(diff, "\r\n", "\n")))
	for i, line := range lines {
		painted = append(painted, s.diffPaint(lines, i)(expandTabs(line)))
	}
	return painted
}

// Patch is Diff for a patch in git's form, without what only git needs.
func (s Style) Patch(patch string) []string {
	var kept strings.Builder
	binary := false
	for line := range strings.Lines(patch) {
		binary = binary && !strings.HasPrefix(line, "diff --git ")
		if !binary && !strings.HasPrefix(line, "index ") {
			kept.WriteString(line)
		}
		binary = binary || line == "GIT binary patch\n"
	}
	return s.Diff(kept.String())
}

func (s Style) diffPaint(lines []string, i int) func(string) string {
	switch line := lines[i]; {
	case strings.HasPrefix(line, "diff "), startsFile(lines[i:]), i > 0 && startsFile(lines[i-1:]):
		return s.Bold
	case strings.HasPrefix(line, "+"):
		return s.Good
	case strings.HasPrefix(line, "-"):
		return s.Bad
	case strings.HasPrefix(line, " "):
		return func(line string) string { return line }
	default:
		return s.Faint
	}
}

// startsFile needs three lines to tell a header from a removed "-- comment".
func startsFile(lines []string) bool {
	return len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") &&
		strings.HasPrefix(lines[1], "+++ ") && strings.HasPrefix(lines[2], "@@")
}

const diffPreviewLines = 40

// diffPreview is the start of a diff, clipped to the width that is left after used columns.
func (s Style) diffPreview(diff string, used int) []string {
	lines := Style{}.Diff(diff)
	if header := strings.Index(diff, "\n@@"); header >= 0 && strings.Count(diff, "\n+++ ") == 1 {
		lines = lines[strings.Count(strings.TrimLeft(diff[:header], "\n"), "\n")+1:] // the call has named the file
	}
	var preview []string
	for i, line := range lines {
		if i == diffPreviewLines {
			return append(preview, s.Faint("… "+Plural(len(lines)-i, "more line")))
		}
		preview = append(preview, s.diffPaint(lines, i)(s.clip(line, used)))
	}
	return preview
}
