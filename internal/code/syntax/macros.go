package syntax

import (
	"bytes"
	"regexp"

	"twa/internal/base/lazy"
)

const macroName = `[A-Z_][A-Z0-9]*_[A-Z0-9_]+`

var (
	// loneMacro finds a macro that is a statement without a semicolon, such as LIB_BEGIN_NAMESPACE.
	loneMacro = lazy.Regexp(`^(` + macroName + `)[ \t\r]*(//.*)?\n(\r?\n|$|[#/]|(template|namespace|class|struct|typedef|extern)\b)`)
	// specifierMacro finds one that stands before a type and a name, as in LIB_API int open(void).
	specifierMacro = lazy.Regexp(`^(` + macroName + `)[ \t]+\w+([ \t*&]+[\w~]|<|::)`)
	// classMacro finds one between "class" and the name.
	classMacro = lazy.Regexp(`^(?:class|struct)[ \t]+(` + macroName + `)[ \t]+\w+[ \t]*(final\b|:[^:]|\{|\r?\n)`)
)

// withoutMacros blanks the macros that make the grammars of C and C++ lose a
// definition. It returns those that belong to the definition after them.
func withoutMacros(text []byte) (cleared []byte, specifiers []span) {
	// lookahead keeps the time linear in a text of long lines.
	const lookahead = 200
	cleared = bytes.Clone(text)
	blank := func(pattern *regexp.Regexp, from int) (at span, found bool) {
		match := pattern.FindSubmatchIndex(text[from:min(len(text), from+lookahead)])
		if match == nil || isQualifiedType(text[from+match[3]:]) {
			return at, false
		}
		at = span{from + match[2], from + match[3]}
		copy(cleared[at.start:], bytes.Repeat([]byte(" "), at.end-at.start))
		return at, true
	}
	end := 0
	for line := range bytes.Lines(text) {
		start := end
		end += len(line)
		if code := bytes.TrimLeft(line, " \t"); len(code) == 0 || code[0] == '#' {
			continue
		}
		blank(loneMacro(), start)
		for at := start; at < end; at++ {
			switch c := text[at]; {
			case at > start && text[at-1] != ' ' && text[at-1] != '\t':
			case c == 'c' || c == 's':
				blank(classMacro(), at)
			case 'A' <= c && c <= 'Z':
				if macro, found := blank(specifierMacro(), at); found {
					specifiers = append(specifiers, macro)
				}
			}
		}
	}
	return cleared, specifiers
}

// isQualifiedType reports whether what follows a word shows it to be a type, as in SIZE_TYPE const *sizes.
func isQualifiedType(after []byte) bool {
	rest, isConst := bytes.CutPrefix(after, []byte(" const"))
	rest = bytes.TrimLeft(rest, " ")
	return isConst && len(rest) > 0 && (rest[0] == '*' || rest[0] == '&')
}
