package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// WithoutReading makes a script independent of how some files are spelled. It
// replaces by ":" each command that only reads them or asks git about them, as
// "grep -q x file" does.
func WithoutReading(text string, isWatched func(word string) bool) string {
	file, err := Parse(text)
	if err != nil {
		return text
	}
	var splices []splice
	syntax.Walk(file, func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		pipe, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
		if _, isCall := stmt.Cmd.(*syntax.CallExpr); !isCall && (!isBinary || pipe.Op != syntax.Pipe) {
			return true
		}
		if !readsOnly(stmt, isWatched) {
			return true
		}
		splices = append(splices, splice{stmt.Pos().Offset(), stmt.Cmd.End().Offset(), ":"})
		return false
	})
	return apply(text, splices)
}

func readsOnly(stmt *syntax.Stmt, isWatched func(word string) bool) bool {
	var a analyzer
	syntax.Walk(stmt, a.visit)
	if a.opaque || len(a.keys)+len(a.moves) > 0 {
		return false
	}
	for node := range syntax.Preorder(stmt) {
		if word, ok := node.(*syntax.Word); ok && (literal(word) == "git" || isWatched(path.Clean(literal(word)))) {
			return true
		}
	}
	return false
}

// WithoutEditing leaves out the usual ways in which a script edits some files: sed, perl, tee and redirects.
func WithoutEditing(text string, isWatched func(word string) bool) string {
	file, err := Parse(text)
	if err != nil {
		return text
	}
	var splices []splice
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if strings.Contains(node.Op.String(), ">") && isWatched(literal(node.Word)) {
				splices = append(splices, splice{node.Word.Pos().Offset(), node.Word.End().Offset(), "/dev/null"})
			}
			return false
		case *syntax.CallExpr:
			if args := arguments(node); len(args) > 0 && oneOf(args[0], "sed perl tee") && slices.ContainsFunc(args[1:], isWatched) {
				splices = append(splices, splice{node.Pos().Offset(), node.End().Offset(), ":"})
			}
			return false
		}
		return true
	})
	return apply(text, splices)
}

// ExtendVariable puts suffix, which is shell text, after every value that a script gives to a variable.
func ExtendVariable(text, name, suffix string) string {
	file, err := Parse(text)
	if err != nil {
		return text
	}
	var splices []splice
	extend := func(node syntax.Node) {
		splices = append(splices, splice{node.End().Offset(), node.End().Offset(), suffix})
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Name.Value == name && !node.Naked {
				extend(node)
			}
		case *syntax.CallExpr:
			for _, word := range node.Args {
				if node.Args[0].Lit() == "env" && strings.HasPrefix(source(word), name+"=") {
					extend(word)
				}
			}
		}
	}
	return apply(text, splices)
}

// Call is a simple command. A word whose value is decided at run time is left out.
type Call struct {
	// Env holds its own assignments and those exported before it, as shell text.
	Env   []string
	Words []string
}

// Calls returns the simple commands of a script, in the order of the text.
func Calls(text string) []Call {
	file, err := Parse(text)
	if err != nil {
		return nil
	}
	var calls []Call
	var exported []string
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.DeclClause:
			if node.Variant.Value == "export" {
				exported = append(exported, assignments(node.Args)...)
			}
		case *syntax.CallExpr:
			words := slices.DeleteFunc(arguments(node), func(word string) bool { return word == unknown })
			if len(words) > 0 {
				calls = append(calls, Call{slices.Concat(exported, assignments(node.Assigns)), words})
			}
		}
		return true
	})
	return calls
}

// assignments leaves out those that would run a command.
func assignments(all []*syntax.Assign) (texts []string) {
	for _, assign := range all {
		if text := source(assign); !assign.Naked && !strings.Contains(text, "$(") && !strings.Contains(text, "`") {
			texts = append(texts, text)
		}
	}
	return texts
}
