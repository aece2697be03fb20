package edit

import (
	"path/filepath"
	"strings"
)

// A language says which differences between two texts carry no meaning. The zero
// value suits prose and unknown formats: it has the least to forgive.
type language struct {
	comment       string // starts a comment that runs to the end of the line
	blockComments bool   // has /* */
	docstrings    bool
	freeSpacing   bool // spaces next to punctuation mean nothing
	freeIndent    bool // indentation means nothing
	eitherQuote   bool // 'a' and "a" are the same
	colonOpens    bool // a line that ends in a colon opens a block
}

func languageOf(path string) language {
	braces := language{comment: "//", blockComments: true, freeSpacing: true, freeIndent: true}
	switch strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")) {
	case "py", "pyi", "pyx", "bzl":
		return language{comment: "#", docstrings: true, freeSpacing: true, eitherQuote: true, colonOpens: true}
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts":
		braces.eitherQuote = true
		return braces
	case "go", "rs", "java", "kt", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "cs", "swift", "php", "dart", "proto", "json":
		return braces
	case "rb", "sh", "bash", "zsh", "pl", "toml":
		return language{comment: "#", freeIndent: true}
	case "yaml", "yml", "cfg", "mk":
		return language{comment: "#"}
	case "css", "scss", "less":
		return language{blockComments: true, freeIndent: true}
	case "sql", "lua":
		return language{comment: "--", freeIndent: true}
	}
	return language{}
}

func (lang language) keys(lines []line) []string {
	keys := make([]string, len(lines))
	for i, l := range lines {
		keys[i] = lang.key(l.body)
	}
	return keys
}

// key is the body of a line without its spacing. Spaces inside a string literal
// are part of its value, and stay.
func (lang language) key(body string) string {
	key := make([]byte, 0, len(body))
	for i := 0; i < len(body); {
		switch end := stringEnd(body, i); {
		case end > i:
			key = append(key, lang.literalKey(body[i:end])...)
			i = end
		case body[i] == ' ' || body[i] == '\t':
			next := len(body) - len(strings.TrimLeft(body[i:], blanks))
			if i > 0 && next < len(body) && (!lang.freeSpacing || wouldFuse(body[i-1], body[next])) {
				key = append(key, ' ')
			}
			i = next
		default:
			key = append(key, body[i])
			i++
		}
	}
	return string(key)
}

func (lang language) literalKey(literal string) string {
	if !lang.eitherQuote || literal[0] == '`' {
		return literal
	}
	quote := literal[:1]
	return `"` + strings.ReplaceAll(literal[1:len(literal)-1], `\`+quote, quote) + `"`
}

// wouldFuse reports whether two characters become one token when the space between them goes.
func wouldFuse(a, b byte) bool {
	return isWord(a) && isWord(b) || a == b && strings.IndexByte("+-&|*/=", a) >= 0
}

func isWord(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// stringEnd returns the end of the string literal that starts at s[i], or i if
// none starts there and ends on the same line.
func stringEnd(s string, i int) int {
	quote := s[i]
	if quote != '"' && quote != '\'' && quote != '`' {
		return i
	}
	for j := i + 1; j < len(s); j++ {
		switch s[j] {
		case '\\':
			j++
		case quote:
			return j + 1
		}
	}
	return i
}

// splitComment splits the body of a line into its code and the comment that
// follows, with the space before it.
func (lang language) splitComment(body string) (code, comment string) {
	if lang.comment == "" {
		return body, ""
	}
	for i := 0; i < len(body); i = max(i+1, stringEnd(body, i)) {
		if strings.HasPrefix(body[i:], lang.comment) && (i == 0 || body[i-1] == ' ' || body[i-1] == '\t') {
			code = strings.TrimRight(body[:i], blanks)
			return code, body[len(code):]
		}
	}
	return body, ""
}

func (lang language) code(l line) string {
	code, _ := lang.splitComment(l.body)
	return code
}

// commentEnd returns the line after the comment or docstring that starts line i
// and shares no line with code. It returns i if there is none.
func (f *file) commentEnd(i int) int {
	body := f.lines[i].body
	switch {
	case f.lang.comment != "" && strings.HasPrefix(body, f.lang.comment):
		return i + 1
	case f.lang.blockComments && strings.HasPrefix(body, "/*"):
		return f.closedBy(i, body[2:], "*/")
	}
	return f.docstringEnd(i)
}

// docstringEnd is commentEnd for docstrings alone.
func (f *file) docstringEnd(i int) int {
	if !f.lang.docstrings || i == 0 || i == len(f.lines) || !strings.HasSuffix(f.lang.code(f.lines[i-1]), ":") {
		return i
	}
	body := strings.TrimLeft(f.lines[i].body, "ru")
	if !strings.HasPrefix(body, `"""`) && !strings.HasPrefix(body, "'''") {
		return i
	}
	return f.closedBy(i, body[3:], body[:3])
}

// closedBy looks for closer in rest, the remainder of line i, and in the lines below.
func (f *file) closedBy(i int, rest, closer string) int {
	for j := i; j < len(f.lines); j++ {
		if j > i {
			rest = f.lines[j].body
		}
		if _, after, found := strings.Cut(rest, closer); found {
			if after != "" {
				break
			}
			return j + 1
		}
	}
	return i
}
