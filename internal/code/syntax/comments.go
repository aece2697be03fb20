package syntax

import (
	"bytes"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// WithoutComments returns a text with spaces in the place of its comments and
// docstrings. What no grammar reads stays as it is, and so do Go's directives.
func WithoutComments(path string, text []byte) []byte {
	lang := languageOf(path, text)
	if lang == nil {
		return text
	}
	src := parse(lang, text)
	defer src.close()
	if src.tree == nil {
		return text
	}
	code := bytes.Clone(text)
	cursor := src.tree.Walk()
	defer cursor.Close()
	for {
		node := cursor.Node()
		if src.isComment(node) {
			at := src.spanOf(node)
			for i := at.start; i < at.end; i++ {
				if code[i] != '\n' {
					code[i] = ' '
				}
			}
		} else if cursor.GotoFirstChild() {
			continue
		}
		for !cursor.GotoNextSibling() {
			if !cursor.GotoParent() {
				return code
			}
		}
	}
}

func (s *source) isComment(node *sitter.Node) bool {
	kind := node.Kind()
	if s.lang.name == "python" && kind == "expression_statement" {
		return node.ChildCount() == 1 && node.Child(0).Kind() == "string"
	}
	return strings.HasSuffix(kind, "comment") && !strings.HasPrefix(s.textOf(s.spanOf(node)), "//go:")
}
