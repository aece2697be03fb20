package term

import (
	"slices"
	"strings"
	"unicode"

	"twa/internal/text/plain"
)

// dialect is enough of a language to colour it. Its lists are separated by spaces.
type dialect struct {
	names    string // as a code fence or a file's extension spells them
	comment  string
	spans    string // openers and closers, in pairs, of what may run over lines
	quotes   string
	keywords string
}

var dialects = []dialect{
	{"python py pyi", "#", `""" """ ''' '''`, `"'`, "and as assert async await break class continue def del elif else except False " +
		"finally for from global if import in is lambda None nonlocal not or pass raise return True try while with yield"},
	{"go golang", "//", "/* */ ` `", `"'`, "break case chan const continue default defer else fallthrough false for func go goto if " +
		"import interface map nil package range return select struct switch true type var"},
	{"javascript js jsx mjs cjs typescript ts tsx json", "//", "/* */ ` `", `"'`, "async await break case catch class const continue default " +
		"delete do else enum export extends false finally for from function if implements import in instanceof interface let new null " +
		"of return static switch this throw true try type typeof undefined var while yield"},
	{"rust rs", "//", "/* */", `"`, "as async await break const continue dyn else enum false fn for if impl in let loop match mod move " +
		"mut pub ref return self Self static struct trait true type unsafe use where while"},
	{"c h cpp c++ cc hpp java kotlin kt cs csharp php swift", "//", "/* */", `"'`, "auto break case catch class const continue default do " +
		"else enum extends false final for function if implements import interface namespace new null nullptr package private " +
		"protected public return sizeof static struct switch template this throw throws true try typedef using void while"},
	{"ruby rb", "#", "", `"'`, "begin case class def do else elsif end ensure false if module nil require rescue return self " +
		"true unless when while yield"},
	{"sh bash shell zsh", "#", "", `"'`, "case do done elif else esac export fi for function if in local return then until while"},
	{"yaml yml toml ini", "#", "", `"`, "true false null"},
}

// highlighter colours code a line at a time. The zero value leaves it as it is.
type highlighter struct {
	dialect *dialect
	open    [2]string // the span that an earlier line began
}

func highlighterFor(name string) highlighter {
	for i := range dialects {
		if hasWord(dialects[i].names, strings.ToLower(name)) {
			return highlighter{dialect: &dialects[i]}
		}
	}
	return highlighter{}
}

// Code colours a text for approval: nothing is left out, and control characters are spelt out.
func (s Style) Code(language, text string) (lines []string) {
	code := highlighterFor(language)
	for line := range strings.Lines(plain.Visible(text)) {
		lines = append(lines, code.line(s, strings.TrimSuffix(line, "\n")))
	}
	return lines
}

func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func (h *highlighter) line(s Style, line string) string {
	if h.dialect == nil {
		return line
	}
	var out strings.Builder
	for at := 0; at < len(line); {
		n, paint := h.token(s, line[at:], at == 0 || line[at-1] == ' ')
		if paint == nil {
			out.WriteString(line[at : at+n])
		} else {
			out.WriteString(paint(line[at : at+n]))
		}
		at += n
	}
	return out.String()
}

// token returns the length and the colour of what text starts with.
func (h *highlighter) token(s Style, text string, afterSpace bool) (int, func(string) string) {
	if h.open[0] != "" {
		return h.span(s, text, 0)
	}
	for pair := range slices.Chunk(strings.Fields(h.dialect.spans), 2) {
		if strings.HasPrefix(text, pair[0]) {
			h.open = [2]string(pair)
			return h.span(s, text, len(pair[0]))
		}
	}
	word := len(text) - len(strings.TrimLeftFunc(text, isWordRune))
	switch {
	case afterSpace && strings.HasPrefix(text, h.dialect.comment):
		return len(text), s.Faint
	case strings.Contains(h.dialect.quotes, text[:1]):
		return quotedLength(text), s.Good
	case word == 0:
		return 1, nil
	case text[0] >= '0' && text[0] <= '9' && !hasWord(h.dialect.names, "bash"):
		return word, s.Accent
	case hasWord(h.dialect.keywords, text[:word]):
		return word, s.Warn
	}
	return word, nil
}

func (h *highlighter) span(s Style, text string, from int) (int, func(string) string) {
	paint := s.Good
	if h.open[0] == "/*" {
		paint = s.Faint
	}
	end := strings.Index(text[from:], h.open[1])
	if end < 0 {
		return len(text), paint
	}
	end += from + len(h.open[1])
	h.open = [2]string{}
	return end, paint
}

func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
