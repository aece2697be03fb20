package edit

import (
	"sort"
	"strings"
	"sync"
)

const blanks = " \t"

// A line is split so that its parts can be compared and replaced separately.
// A blank line has only a trail.
type line struct{ indent, body, trail string }

func parseLine(s string) line {
	content := strings.TrimRight(s, blanks)
	body := strings.TrimLeft(content, blanks)
	return line{indent: content[:len(content)-len(body)], body: body, trail: s[len(content):]}
}

func (l line) String() string { return l.indent + l.body + l.trail }
func (l line) blank() bool    { return l.body == "" }

func splitLines(text string) []line {
	var lines []line
	for s := range strings.Lines(text) {
		lines = append(lines, parseLine(strings.TrimSuffix(s, "\n")))
	}
	return lines
}

// joinLines ends every line with a line break.
func joinLines(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.String())
		b.WriteByte('\n')
	}
	return b.String()
}

// content returns the lines that are not blank.
func content(lines []line) []line {
	var kept []line
	for _, l := range lines {
		if !l.blank() {
			kept = append(kept, l)
		}
	}
	return kept
}

// A span is a range of bytes in a file's text.
type span struct{ start, end int }

func (s span) contains(inner span) bool { return s.start <= inner.start && inner.end <= s.end }

// A file is the text under edit, with LF line endings. Its lines count from 0.
type file struct {
	text   string
	lang   language
	exact  bool
	lines  []line
	starts []int           // the offset of each line, then the length of the text
	keys   func() []string // each line without its layout
}

func newFile(text string, opts Options) *file {
	f := &file{text: text, lang: languageOf(opts.Path), exact: opts.Exact, lines: splitLines(text)}
	f.starts = make([]int, 1, len(f.lines)+1)
	for s := range strings.Lines(text) {
		f.starts = append(f.starts, f.starts[len(f.starts)-1]+len(s))
	}
	f.keys = sync.OnceValue(func() []string { return f.lang.keys(f.lines) })
	return f
}

// lineAt returns the line that holds the byte at offset.
func (f *file) lineAt(offset int) int {
	return min(sort.SearchInts(f.starts, offset+1), len(f.lines)) - 1
}

// startsLine reports whether only indentation comes before offset on its line.
func (f *file) startsLine(offset int) bool {
	return strings.Trim(f.text[f.starts[f.lineAt(offset)]:offset], blanks) == ""
}

// lineSpan covers the lines first to last.
func (f *file) lineSpan(first, last int) span {
	return span{f.starts[first], f.starts[last+1]}
}

// trimmed drops the white space at both ends of s, unless s holds nothing else.
func (f *file) trimmed(s span) span {
	text := strings.TrimRight(f.text[s.start:s.end], blanks+"\n")
	if text == "" {
		return s
	}
	end := s.start + len(text)
	return span{end - len(strings.TrimLeft(text, blanks+"\n")), end}
}

// withLines returns the text made of lines, which ends with a line break if the file does.
func (f *file) withLines(lines []line) string {
	if f.text == "" || strings.HasSuffix(f.text, "\n") {
		return joinLines(lines)
	}
	return strings.TrimSuffix(joinLines(lines), "\n")
}
