package edit

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// unreadable is what a model sees in place of bytes that are not UTF-8.
const unreadable = string(utf8.RuneError)

// characters splits text into characters. A run of unreadable ones counts as one,
// because readers differ in how many marks they show for it.
func characters(text string) []string {
	var chars []string
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		for r == utf8.RuneError && size < len(text) {
			next, n := utf8.DecodeRuneInString(text[size:])
			if next != utf8.RuneError {
				break
			}
			size += n
		}
		chars, text = append(chars, text[:size]), text[size:]
	}
	return chars
}

// plain returns the character that a model is apt to write for char.
func plain(char string) string {
	switch r, _ := utf8.DecodeRuneInString(char); r {
	case '‘', '’':
		return "'"
	case '“', '”':
		return `"`
	case '–', '—', '‑', '−':
		return "-"
	case '\u00a0', '\u202f':
		return " "
	case utf8.RuneError:
		return unreadable
	}
	return char
}

func plainText(text string) string {
	chars := characters(text)
	for i, c := range chars {
		chars[i] = plain(c)
	}
	return strings.Join(chars, "")
}

// respell rewrites the lines of old with the file's own quotes, dashes, spaces and
// unreadable bytes, and does the same to what new keeps of those lines.
func (f *file) respell(old, repl string) (string, string) {
	if isASCII(f.text) && isASCII(old) {
		return old, repl
	}
	plainLines := make([]string, len(f.lines))
	for j, l := range f.lines {
		if plainLines[j] = l.body; !isASCII(l.body) {
			plainLines[j] = plainText(l.body)
		}
	}
	var fixes []respelling
	for _, l := range content(splitLines(old)) {
		if actual, ok := f.spellingOf(l.body, plainLines); ok {
			fixes = append(fixes, respelling{characters(l.body), actual})
		}
	}
	if len(fixes) == 0 {
		return old, repl
	}
	respelled := respellLines(old, fixes)
	if isASCII(respelled) {
		// The typography was the model's own, and in code it would not compile.
		return respelled, plainText(repl)
	}
	return respelled, respellLines(repl, fixes)
}

// A respelling is a line of old as written and as the file has it, character by character.
type respelling struct{ written, actual []string }

// spellingOf returns the file's spelling of body, if it has just one and that is another.
func (f *file) spellingOf(body string, plainLines []string) ([]string, bool) {
	if strings.Contains(f.text, body) {
		return nil, false
	}
	want, length := plainText(body), len(characters(body))
	var actual []string
	for j, s := range plainLines {
		before, _, found := strings.Cut(s, want)
		if !found {
			continue
		}
		chars, start := characters(f.lines[j].body), utf8.RuneCountInString(before)
		if actual != nil && !slices.Equal(actual, chars[start:start+length]) {
			return nil, false
		}
		actual = chars[start : start+length]
	}
	return actual, actual != nil
}

// respellLines mends each line by the respelling that shares most of its start and end.
func respellLines(text string, fixes []respelling) string {
	lines := strings.Split(text, "\n")
	for i, s := range lines {
		l := parseLine(s)
		chars, most := characters(l.body), 0
		for _, fix := range fixes {
			head, tail := commonEnds(chars, fix.written)
			if head+tail > most && 2*(head+tail) >= len(fix.written) {
				most = head + tail
				l.body = strings.Join(slices.Concat(fix.actual[:head], chars[head:len(chars)-tail], fix.actual[len(fix.actual)-tail:]), "")
			}
		}
		lines[i] = l.String()
	}
	return strings.Join(lines, "\n")
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// checkEncoding refuses to add UTF-8 characters to a file in another encoding,
// where they would be garbage.
func checkEncoding(before, after string) error {
	if utf8.ValidString(before) {
		return nil
	}
	spare := map[rune]int{}
	tally := func(text string, each int) {
		for text != "" {
			r, size := utf8.DecodeRuneInString(text)
			if size > 1 {
				spare[r] += each
			}
			text = text[size:]
		}
	}
	tally(before, 1)
	tally(after, -1)
	for _, n := range spare {
		if n < 0 {
			return ErrEncoding
		}
	}
	return nil
}
