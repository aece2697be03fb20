package term

import (
	"strings"
	"unicode/utf8"

	"twa/internal/text/plain"
)

// Diff colours a unified diff, line for line. Nothing is clipped and control
// characters are spelt out, so it is fit for asking approval.
func (s Style) Diff(diff string) []string {
	var painted []string
	lines := splitLines(plain.Visible(strings.ReplaceAll(diff, "\r\n", "\n")))
	for i, line := range lines {
		painted = append(painted, s.diffLine(lines, i, expandTabs(line)))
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

// diffLine paints what is shown of lines[i], and makes a small change within it stand out.
func (s Style) diffLine(lines []string, i int, shown string) string {
	paint := s.diffPaint(lines, i)
	line := expandTabs(lines[i])
	from, to := changedPart(line, expandTabs(counterpart(lines, i)))
	if from == to || !strings.HasPrefix(shown, line[:to]) {
		return paint(shown)
	}
	return paint(shown[:from]) + paint(s.paint("1;4", shown[from:to])) + paint(shown[to:])
}

// counterpart returns the line that replaced lines[i] or that it replaced, where a few lines became as many.
func counterpart(lines []string, i int) string {
	const few = 8
	has := func(i int, sign string) bool { return i >= 0 && i < len(lines) && strings.HasPrefix(lines[i], sign) }
	run := func(from, step int, sign string) (n int) {
		for n <= few && has(from+n*step, sign) {
			n++
		}
		return n
	}
	firstAdded := i + run(i, 1, "-")
	if has(i, "+") {
		firstAdded = i + 1 - run(i, -1, "+")
	}
	n := run(firstAdded, 1, "+")
	switch {
	case n == 0 || n > few || n != run(firstAdded-1, -1, "-") || startsFile(lines[firstAdded-1:]):
		return ""
	case i < firstAdded:
		return lines[i+n]
	}
	return lines[i-n]
}

// changedPart returns the whole words of line that other lacks, if the two are much alike.
func changedPart(line, other string) (from, to int) {
	if other == "" {
		return 0, 0
	}
	from, to = 1, len(line)
	for from < min(len(line), len(other)) && line[from] == other[from] {
		from++
	}
	for end := len(other); to > from && end > from && line[to-1] == other[end-1]; end-- {
		to--
	}
	size, otherSize := len(strings.TrimSpace(line[1:])), len(strings.TrimSpace(other[1:]))
	if shared := size - (to - from); from == to || 2*shared < min(size, otherSize) {
		return 0, 0
	}
	inWord := func(i int) bool { return i < len(line) && (line[i] >= utf8.RuneSelf || isWordRune(rune(line[i]))) }
	for inWord(from) && inWord(from-1) {
		from--
	}
	for inWord(to-1) && inWord(to) {
		to++
	}
	return from, to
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
// Named says that the call has named the file, if there is only one.
func (s Style) diffPreview(diff string, used int, named bool) []string {
	lines := Style{}.Diff(diff)
	if header := strings.Index(diff, "\n@@"); named && header >= 0 && strings.Count(diff, "\n+++ ") == 1 {
		lines = lines[strings.Count(strings.TrimLeft(diff[:header], "\n"), "\n")+1:]
	}
	var preview []string
	for i, line := range lines {
		if i == diffPreviewLines && len(lines) > i+1 {
			return append(preview, s.Faint(s.more(len(lines)-i)))
		}
		preview = append(preview, s.diffLine(lines, i, s.clip(line, used)))
	}
	return preview
}
