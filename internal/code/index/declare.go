package index

import (
	"bytes"

	"twa/internal/code/terms"
)

// definedName guesses from one line of code, in any language, the name that the
// line defines. opens is true if the definition deserves a section of its own.
// It prefers a false guess to a miss: the parser has the last word.
func definedName(line []byte) (name []byte, opens bool) {
	rest := trimSpace(line)
	topLevel := len(rest) == len(line)
	if after, ok := bytes.CutPrefix(rest, []byte("#define ")); ok {
		name, _ = cutWord(trimSpace(after))
		return name, false
	}
	words, constant := 0, false
	for {
		word, after := cutWord(rest)
		if word == nil {
			return nil, false
		}
		words++
		switch keywordOf(word) {
		case statement:
			return nil, false
		case declaration:
			if name = declaredName(word, after); name != nil {
				return name, true
			}
		case constness:
			constant = true
		case visibility:
			after = skipBrackets(after, '(', ')')
		}
		after = trimSpace(skipBrackets(after, '<', '>'))
		switch {
		case len(after) == 0:
			return nil, false
		case after[0] == '(':
			if isSignature(after, words, topLevel) {
				return word, true
			}
			return nil, false
		case after[0] == '=', after[0] == ':' && !bytes.HasPrefix(after, []byte("::")):
			return assignedName(word, after, topLevel, constant)
		case after[0] == '.' && !topLevel:
			return nil, false
		}
		rest = bytes.TrimLeft(after, "*&:.~[]$ \t")
	}
}

type keyword int

const (
	identifier keyword = iota
	statement
	declaration
	constness
	visibility
)

func keywordOf(word []byte) keyword {
	switch string(word) {
	case "if", "elif", "else", "elsif", "for", "foreach", "while", "switch", "case", "match", "return", "catch", "except",
		"with", "assert", "raise", "throw", "new", "await", "yield", "import", "from", "use", "defer", "go", "unless", "when":
		return statement
	case "def", "class", "func", "function", "fn", "fun", "sub", "struct", "enum", "union", "interface", "trait", "type",
		"module", "mod", "macro_rules", "record", "object", "protocol", "namespace":
		return declaration
	case "const", "static", "final":
		return constness
	case "pub":
		return visibility
	}
	return identifier
}

// declaredName returns the name that follows a keyword such as "def", or nil
// if the keyword is ordinary text or begins a C type.
func declaredName(keyword, after []byte) []byte {
	rest := bytes.TrimLeft(after, " \t*&!")
	if len(rest) == len(after) {
		return nil
	}
	if string(keyword) == "func" {
		rest = trimSpace(skipBrackets(rest, '(', ')'))
	}
	name, rest := cutWord(bytes.TrimPrefix(rest, []byte("self.")))
	for bytes.HasPrefix(rest, []byte("::")) {
		name, rest = cutWord(rest[2:])
	}
	rest = trimSpace(rest)
	next, _ := cutWord(rest)
	switch string(next) {
	case "", "extends", "implements", "struct", "interface", "func", "final", "where":
		if !bytes.HasPrefix(rest, []byte("*")) {
			return name
		}
	}
	if string(keyword) == "type" && len(name) > 0 && name[0] <= 'Z' {
		return name
	}
	return nil
}

// isSignature tells a function's header from a call, given the line from its
// opening bracket on and the number of words before that.
func isSignature(rest []byte, words int, topLevel bool) bool {
	rest = bytes.TrimRight(rest, " \t\r\n")
	last := rest[len(rest)-1]
	if words > 1 {
		return last == '{' || last == '}' || last == ')' || last == ',' || last == '('
	}
	afterParameters := skipBrackets(rest, '(', ')')
	return last == '{' && len(afterParameters) < len(rest) && !bytes.Contains(afterParameters, []byte("(")) ||
		topLevel && last == ')' && !bytes.ContainsAny(rest, `"'=`)
}

// assignedName decides whether "name = ..." or "name: ..." defines something
// that other code would look up: a function, a constant or a global.
func assignedName(name, rest []byte, topLevel, constant bool) (_ []byte, opens bool) {
	value := trimSpace(rest[1:])
	word, _ := cutWord(value)
	isFunction := string(word) == "function" || string(word) == "async" || bytes.Contains(value, []byte(") => {"))
	if topLevel || isFunction {
		return name, true
	}
	if constant || len(name) > 2 && !bytes.ContainsFunc(name, func(r rune) bool { return r >= 'a' }) {
		return name, false
	}
	return nil, false
}

// cutWord splits off the identifier that text begins with, or nil.
func cutWord(text []byte) (word, rest []byte) {
	end := 0
	for end < len(text) && (terms.InIdentifier(text[end]) || text[end] >= 0x80) {
		end++
	}
	if end == 0 || text[0] <= '9' {
		return nil, text
	}
	return text[:end], text[end:]
}

// skipBrackets drops the bracketed text that text begins with, if it closes.
func skipBrackets(text []byte, opening, closing byte) []byte {
	if len(text) == 0 || text[0] != opening {
		return text
	}
	depth := 0
	for i, c := range text {
		switch c {
		case opening:
			depth++
		case closing:
			if depth--; depth == 0 {
				return text[i+1:]
			}
		}
	}
	return text
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}
