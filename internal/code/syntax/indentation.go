package syntax

import (
	"bytes"

	"twa/internal/text/plain"
)

// checkIndentation finds the faults of indentation in Python, which tree-sitter
// accepts in silence although they are the commonest harm that an edit does.
func checkIndentation(text []byte) []Problem {
	var problems []Problem
	levels := []int{0}
	var previous statement
	for _, s := range pythonStatements(plain.TrimBOM(text)) {
		message := ""
		deeper := s.indent > levels[len(levels)-1]
		switch {
		case deeper && !previous.opensBlock:
			message = "unexpected indent"
		case !deeper && previous.opensBlock:
			message = "expected an indented block"
		}
		for s.indent < levels[len(levels)-1] {
			levels = levels[:len(levels)-1]
		}
		if s.indent > levels[len(levels)-1] {
			levels = append(levels, s.indent)
			if !deeper {
				message = "unindent does not match any outer level"
			}
		}
		if message != "" {
			problems = append(problems, Problem{Line: s.line, Message: message})
		}
		previous = s
	}
	if previous.opensBlock {
		problems = append(problems, Problem{Line: previous.line, Message: "expected an indented block"})
	}
	return problems
}

// statement is a logical line of Python.
type statement struct {
	line, indent int
	opensBlock   bool
}

func pythonStatements(text []byte) []statement {
	var statements []statement
	for line := 1; len(text) > 0; {
		code := bytes.TrimLeft(text, " \t\f")
		margin := text[:len(text)-len(code)]
		length, last := logicalLine(code)
		if last != 0 {
			indent := bytes.Count(margin, []byte(" ")) + 8*bytes.Count(margin, []byte("\t"))
			statements = append(statements, statement{line, indent, last == ':'})
		}
		line += bytes.Count(code[:length], []byte("\n"))
		text = code[length:]
	}
	return statements
}

// logicalLine returns the length of the first logical line of code, and its
// last byte that is neither space nor comment, or zero.
func logicalLine(code []byte) (length int, last byte) {
	brackets := 0
	for i := 0; i < len(code); i++ {
		switch c := code[i]; c {
		case ' ', '\t', '\r', '\f':
			continue
		case '\n':
			if brackets <= 0 {
				return i + 1, last
			}
			continue
		case '#':
			comment, _, _ := bytes.Cut(code[i:], []byte("\n"))
			i += len(comment) - 1
			continue
		case '\\':
			i += escapeLength(code[i:]) - 1
			continue
		case '"', '\'':
			last = c
			i += stringLength(code[i:]) - 1
			continue
		case '(', '[', '{':
			brackets++
		case ')', ']', '}':
			brackets--
		}
		last = code[i]
	}
	return len(code), last
}

func escapeLength(code []byte) int {
	if bytes.HasPrefix(code, []byte("\\\r\n")) {
		return 3
	}
	return 2
}

// stringLength returns the length of the string literal that code begins with.
func stringLength(code []byte) int {
	quote := code[:1]
	if len(code) >= 3 && code[1] == code[0] && code[2] == code[0] {
		quote = code[:3]
	}
	for i := len(quote); i < len(code); i++ {
		switch {
		case code[i] == '\\':
			i += escapeLength(code[i:]) - 1
		case code[i] == '\n' && len(quote) == 1:
			return i
		case bytes.HasPrefix(code[i:], quote):
			return i + len(quote)
		}
	}
	return len(code)
}
