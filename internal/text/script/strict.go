package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Strict stops a check of several lines at the first that fails, or the last line alone would decide.
func Strict(text string) string {
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		return text
	}
	var splices []splice
	if file, err := Parse(text); err == nil && !strings.Contains(text, "set +e") {
		for i := 1; i < len(file.Stmts); i++ {
			if at := file.Stmts[i].Pos().Offset(); escapesErrexit(file.Stmts[i-1]) {
				splices = append(splices, splice{at, at, "(exit $?); "})
			}
		}
	}
	return "set -e; " + apply(text, splices)
}

// escapesErrexit reports whether set -e would overlook a statement's failure: that
// of "! a", or of the left side of "a && b", unless that is written as an if.
func escapesErrexit(stmt *syntax.Stmt) bool {
	chain, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || chain.Op != syntax.AndStmt {
		return stmt.Negated
	}
	first := chain.X
	for inner, ok := first.Cmd.(*syntax.BinaryCmd); ok; inner, ok = first.Cmd.(*syntax.BinaryCmd) {
		first = inner.X
	}
	_, isTest := first.Cmd.(*syntax.TestClause)
	condition, _ := program(first)
	last, _ := program(chain.Y)
	return !isTest && !slices.Contains([]string{"[", "test"}, condition) && last != "exit"
}
