package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"

	"twa/internal/text/plain"
)

// maxProblems is how many errors of one text are compared.
const maxProblems = 1000

// Problem is a syntax error.
type Problem struct {
	Line    int
	Message string
	// Exact is set if the error is certain and the file was valid before, so that
	// the edit may be refused. Otherwise it deserves only a warning: tree-sitter
	// flags some valid code.
	Exact bool
}

func (p *Problem) String() string {
	if p.Exact {
		return fmt.Sprintf("syntax error at line %d: %s", p.Line, p.Message)
	}
	return fmt.Sprintf("possible syntax error at line %d: %s", p.Line, p.Message)
}

// Introduced returns a syntax error that changing a file from before to after
// brings in, or nil. before is empty for a new file. The checkers for Go and JSON
// are exact; the other languages rest on tree-sitter, and Python also on a check
// of its indentation.
func Introduced(path string, before, after []byte) *Problem {
	check, exact := checkerFor(path, after)
	if check == nil {
		return nil
	}
	problems := check(after)
	if len(problems) == 0 {
		return nil
	}
	var old []Problem
	if len(before) > 0 {
		old = check(before)
	}
	if len(problems) <= len(old) {
		return nil
	}
	// Old errors move with the edit, so they are known by their lines' text.
	known := map[string]int{}
	oldLines, newLines := bytes.Split(before, []byte("\n")), bytes.Split(after, []byte("\n"))
	for _, p := range old {
		known[p.key(oldLines)]++
	}
	for _, p := range problems {
		key := p.key(newLines)
		if known[key]--; known[key] < 0 {
			p.Exact = exact && len(before) > 0 && len(old) == 0
			return &p
		}
	}
	return nil
}

func (p *Problem) key(lines [][]byte) string {
	return string(bytes.TrimSpace(lines[min(max(p.Line, 1), len(lines))-1]))
}

func checkerFor(file string, text []byte) (check func([]byte) []Problem, exact bool) {
	lang := languageOf(file, text)
	switch {
	case strings.EqualFold(path.Ext(file), ".json") && !allowsComments(file):
		return checkJSON, !isFixture(file)
	case lang == nil:
		return nil, false
	case lang.name == "go":
		return checkGo, !isFixture(file)
	case lang.name == "python":
		return func(text []byte) []Problem { return append(checkIndentation(text), checkTree(lang, text)...) }, false
	}
	return func(text []byte) []Problem { return checkTree(lang, text) }, false
}

// isFixture reports whether a file may be broken on purpose.
func isFixture(file string) bool {
	return strings.Contains("/"+file, "/testdata/") || strings.Contains("/"+file, "/fixtures/")
}

// allowsComments recognises the settings files that are named .json but take comments and trailing commas.
func allowsComments(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig") || strings.HasPrefix(name, ".") ||
		slices.Contains([]string{".vscode", ".devcontainer", ".zed"}, path.Base(path.Dir(file)))
}

func checkJSON(text []byte) []Problem {
	text = plain.TrimBOM(text)
	err, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok {
		return nil
	}
	return []Problem{{Line: 1 + bytes.Count(text[:max(0, err.Offset-1)], []byte("\n")), Message: err.Error()}}
}

func checkGo(text []byte) []Problem {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	var problems []Problem
	for _, e := range list {
		// The position's own line obeys //line comments.
		problems = append(problems, Problem{Line: 1 + bytes.Count(text[:min(e.Pos.Offset, len(text))], []byte("\n")), Message: e.Msg})
	}
	return problems
}

// checkTree lists the innermost nodes that the parser skipped or made up.
func checkTree(lang *language, text []byte) []Problem {
	src := parse(lang, text)
	defer src.close()
	if src.partial != "" {
		return nil
	}
	root := src.tree.RootNode()
	cursor := root.Walk()
	defer cursor.Close()
	var problems []Problem
	var visit func(node *sitter.Node, depth int)
	visit = func(node *sitter.Node, depth int) {
		known := len(problems)
		for _, child := range node.Children(cursor) {
			if child.HasError() && depth < maxDepth && len(problems) < maxProblems {
				visit(&child, depth+1)
			}
		}
		if len(problems) == known {
			problems = append(problems, src.describe(node))
		}
	}
	if root.HasError() {
		visit(root, 0)
	}
	return problems
}

func (s *source) describe(node *sitter.Node) Problem {
	at := s.spanOf(node)
	if node.IsMissing() {
		return Problem{Line: s.line(at.start), Message: fmt.Sprintf("missing %q", node.Kind())}
	}
	first, _, _ := strings.Cut(s.textOf(at), "\n")
	return Problem{Line: s.line(at.start), Message: fmt.Sprintf("cannot parse %.60q", strings.TrimSpace(first))}
}
