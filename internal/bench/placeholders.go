package bench

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/lazy"
)

var (
	// placeholder also matches ${name}, which is the shell's.
	placeholder = lazy.Regexp(`\$?\{\w+\}`)
	// opensScript matches the text before an argument that a second shell reads.
	opensScript = lazy.Regexp(`\b(eval|(ba|da|z)?sh +(-\S+ +)*-\w*c) +$`)
)

// CheckScript finds the faults of a Command's script that show without running it.
func CheckScript(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("the command is empty")
	}
	_, err := fill(text, map[string]string{"{task}": ""})
	return err
}

// fill replaces placeholders by shell words, which stay whole inside the user's quotes too.
func fill(text string, words map[string]string) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "the command")
	if err != nil {
		return "", err
	}
	var filled strings.Builder
	done := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		name := text[at[0]:at[1]]
		word, known := words[name]
		if !known {
			continue
		}
		quote, opened := quoteAt(file, uint(at[0]))
		if name == "{task}" && opensScript().MatchString(text[:opened]) {
			return "", errors.New("a second shell would run the text of {task}: the command is in bash already, or use {task_file}")
		}
		filled.WriteString(text[done:at[0]] + quote + word + quote)
		done = at[1]
	}
	return filled.String() + text[done:], nil
}

// quoteAt returns the quotation mark that is open at an offset, if any, and where it opened.
func quoteAt(file *syntax.File, offset uint) (quote string, opened uint) {
	for node := range syntax.Preorder(file) {
		if offset < node.Pos().Offset() || node.End().Offset() <= offset {
			continue
		}
		switch node.(type) {
		case *syntax.SglQuoted:
			quote, opened = "'", node.Pos().Offset()
		case *syntax.DblQuoted:
			quote, opened = `"`, node.Pos().Offset()
		case *syntax.CmdSubst:
			quote, opened = "", 0
		}
	}
	return quote, opened
}
