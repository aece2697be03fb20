package term

import (
	"strings"
	"unicode/utf8"
)

// inline paints the code, emphasis and links in a line of Markdown, on top of
// the given codes. Each word is painted alone, so the line can be wrapped.
func (s Style) inline(text, codes string) string {
	var out strings.Builder
	done := 0
	for at := 0; at < len(text); {
		n, painted := s.markup(text, at, codes)
		if n == 0 {
			at++
			continue
		}
		out.WriteString(s.words(text[done:at], codes) + painted)
		at += n
		done = at
	}
	return out.String() + s.words(text[done:], codes)
}

func (s Style) words(text, codes string) string {
	if codes == "" {
		return text
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		words[i] = s.paint(codes[1:], word)
	}
	return strings.Join(words, " ")
}

// markup renders the construct that starts at text[at] and returns its length, or 0 if there is none.
func (s Style) markup(text string, at int, codes string) (int, string) {
	rest := text[at:]
	switch rest[0] {
	case '\\':
		if len(rest) > 1 && strings.Contains("*_`[]|#", rest[1:2]) {
			return 2, s.words(rest[1:2], codes)
		}
	case '`':
		mark := leadingRun(rest)
		if code, _, closed := strings.Cut(rest[len(mark):], mark); closed {
			return len(code) + 2*len(mark), s.words(code, codes+";36")
		}
	case '[':
		label, after, _ := strings.Cut(rest[1:], "](")
		if target, _, closed := strings.Cut(after, ")"); closed && !strings.Contains(label, "]") && !followsWord(text, at) {
			return len(label) + len(target) + len("[]()"), s.inline(label, codes) + s.words(" ("+target+")", ";2")
		}
	case '*', '~':
		mark := leadingRun(rest)
		code := map[string]string{"*": ";3", "**": ";1", "***": ";1;3", "~~": ";9"}[mark]
		if inner, ok := emphasised(text, at, mark); ok && code != "" {
			return len(inner) + 2*len(mark), s.inline(inner, codes+code)
		}
	}
	return 0, ""
}

// emphasised returns the text between two marks. Marks that could be code, as
// in a*b*c or f(*args, **kwargs), are none. Nor is _, for the sake of __init__.
func emphasised(text string, at int, mark string) (string, bool) {
	inner, after, closed := strings.Cut(text[at+len(mark):], mark)
	next, _ := utf8.DecodeRuneInString(after)
	return inner, closed && inner != "" && inner == strings.TrimSpace(inner) && !strings.HasSuffix(inner, "/") &&
		!followsWord(text, at) && !strings.HasSuffix(text[:at], mark[:1]) && !isWordRune(next)
}

func followsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	return isWordRune(before)
}

// leadingRun returns the repeats of its first byte with which text starts.
func leadingRun(text string) string {
	if text == "" {
		return ""
	}
	return text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
}
