package syntax

import (
	"fmt"
	"slices"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// Callbacks returns the functions that JavaScript or TypeScript passes to a call, each before those
// that it holds. They are no part of a File, since they have no name.
func Callbacks(path string, text []byte) (found []Definition) {
	lang := languageOf(path, text)
	if lang == nil || !slices.Contains([]string{"javascript", "typescript", "tsx"}, lang.name) {
		return nil
	}
	src := parse(lang, text)
	defer src.close()
	if src.tree == nil {
		return nil
	}
	cursor := src.tree.Walk()
	defer cursor.Close()
	for {
		if node := cursor.Node(); node.Kind() == "arguments" {
			found = append(found, src.callbacksIn(node)...)
		}
		if cursor.GotoFirstChild() {
			continue
		}
		for !cursor.GotoNextSibling() {
			if !cursor.GotoParent() {
				return found
			}
		}
	}
}

func (s *source) callbacksIn(arguments *sitter.Node) (found []Definition) {
	name := "callback"
	for i := range arguments.NamedChildCount() {
		argument := arguments.NamedChild(i)
		switch at := s.spanOf(argument); argument.Kind() {
		case "string": // a route or an event
			name = fmt.Sprintf("callback for %.60s", s.textOf(at))
		case "arrow_function", "function_expression":
			start := s.line(at.start)
			found = append(found, Definition{
				Name: name, Kind: Function, Start: start, End: s.line(at.end - 1), StartByte: at.start, EndByte: at.end,
				Line: start, HeaderEnd: start, Parent: -1,
			})
		}
	}
	return found
}
