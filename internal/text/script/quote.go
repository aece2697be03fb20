package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote returns text as one shell word.
func Quote(text string) string {
	if text != "" && strings.IndexFunc(text, needsQuotes) < 0 {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Join returns a command line of the words, each quoted.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	alphanumeric := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z') || (r >= '0' && r <= '9')
	return !alphanumeric && !strings.ContainsRune("/._-+:@", r)
}

// Escape puts a backslash before each of the special characters.
func Escape(text, special string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(special, c) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(c)
	}
	return escaped.String()
}

// A Place is an offset in a script, with what decides how bash reads text that is put there.
type Place struct {
	// Opened is where the quotes around the place start, or else 0.
	Opened int

	opener     string // of the innermost quotes, comment or here-document, such as " or <<
	backquotes int    // each pair around the place takes away a layer of backslashes
}

// PlaceAt returns the place at an offset. It fails if text is not a script.
func PlaceAt(text string, offset int) (Place, error) {
	file, err := Parse(text, syntax.KeepComments(true))
	if err != nil {
		return Place{}, err
	}
	var p Place
	for node := range syntax.Preorder(file) {
		body := node
		if redirect, ok := node.(*syntax.Redirect); ok {
			if body = redirect.Hdoc; redirect.Hdoc == nil {
				continue
			}
		}
		if int(body.Pos().Offset()) <= offset && offset < int(body.End().Offset()) {
			p.enter(node)
		}
	}
	return p, nil
}

func (p *Place) enter(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.Redirect:
		p.opener, p.Opened = "<<'", 0
		if end := node.Word.Lit(); end != "" && !strings.Contains(end, `\`) {
			p.opener = "<<"
		}
	case *syntax.Comment:
		p.opener, p.Opened = "#", 0
	case *syntax.SglQuoted:
		p.opener, p.Opened = "'", int(node.Pos().Offset())
		if node.Dollar {
			p.opener = "$'"
		}
	case *syntax.DblQuoted:
		p.opener, p.Opened = `"`, int(node.Pos().Offset())
	case *syntax.CmdSubst:
		p.opener, p.Opened = "", 0
		if node.Backquotes {
			p.backquotes++
		}
	}
}

// Text returns what to put at the place, for bash to take value as it is and not as code.
func (p Place) Text(value string) string {
	switch p.opener {
	case "":
		value = Quote(value)
	case "'":
		value = strings.ReplaceAll(value, "'", `'\''`)
	case "$'":
		value = Escape(value, `\'`)
	case `"`:
		value = Escape(value, "\\\"$`")
	case "<<":
		value = Escape(unbroken(value), "\\$`")
	default:
		value = unbroken(value)
	}
	return p.nested(value)
}

// FileText returns what to put at the place, for bash to take a file's text there.
func (p Place) FileText(path string) string {
	read := "$(cat " + Quote(path) + ")"
	switch p.opener {
	case "":
		read = `"` + read + `"`
	case "'", "$'":
		read = `'"` + read + `"` + p.opener
	}
	return p.nested(read)
}

// unbroken is for the places that a line break may end, and where nothing can quote one.
func unbroken(value string) string { return strings.ReplaceAll(value, "\n", " ") }

func (p Place) nested(text string) string {
	for range p.backquotes {
		text = Escape(text, "\\$`")
	}
	return text
}
