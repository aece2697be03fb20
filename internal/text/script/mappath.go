package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MapPath replaces the folder from by the folder to wherever it starts a path
// word: an argument, a redirect's target, or a value as in X=from or --dir=from.
// Here-documents, sentences and longer names stay as they are.
func MapPath(text, from, to string) string {
	if !strings.Contains(text, from) {
		return text
	}
	file, err := Parse(text)
	if err != nil {
		return text
	}
	m := pathMapper{text: text, from: from, to: to}
	documents := map[*syntax.Word]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			documents[node.Hdoc] = true
		case *syntax.Word:
			if !documents[node] {
				m.mapWord(node)
			}
		}
	}
	return apply(text, m.splices)
}

type pathMapper struct {
	text, from, to string
	splices        []splice
}

func (m *pathMapper) mapWord(word *syntax.Word) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			m.mapPart(word, part, "")
		case *syntax.SglQuoted:
			if !part.Dollar {
				m.mapPart(word, part, "'")
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					m.mapPart(word, lit, `"`)
				}
			}
		}
	}
}

// mapPart maps the paths in a part of a word that stands in the given quotes.
func (m *pathMapper) mapPart(word *syntax.Word, part syntax.Node, quote string) {
	to := Quote(m.to)
	if to != m.to {
		to = quote + to + quote
	}
	for at, end := part.Pos().Offset(), part.End().Offset(); ; {
		i := strings.Index(m.text[at:end], m.from)
		if i < 0 {
			return
		}
		start := at + uint(i)
		at = start + uint(len(m.from))
		if startsPath(m.text[word.Pos().Offset():start]) && endsName(m.text[at:word.End().Offset()]) {
			m.splices = append(m.splices, splice{start, at, to})
		}
	}
}

func startsPath(before string) bool {
	before = strings.Trim(before, `'"`)
	if strings.ContainsAny(before, " \t\n(") {
		return false
	}
	return before == "" || strings.HasSuffix(before, "=") || strings.HasSuffix(before, ":")
}

func endsName(after string) bool {
	after = strings.TrimLeft(after, `'"`)
	return after == "" || after[0] == '/' || after[0] == ':'
}
