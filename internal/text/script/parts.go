package script

import (
	"fmt"

	"mvdan.cc/sh/v3/syntax"
)

// MarkParts makes a script print a line, of mark and a number, before each of its
// parts: the commands that ";", "&&", a line break or a loop joins. It returns those by number.
func MarkParts(text, mark string) (marked string, parts []string) {
	file, err := Parse(text)
	if err != nil {
		return text, nil
	}
	var splices []splice
	var visit func(stmts ...*syntax.Stmt)
	visit = func(stmts ...*syntax.Stmt) {
		for _, stmt := range stmts {
			plain := len(stmt.Redirs) == 0 && !stmt.Negated && !stmt.Background
			if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && plain && both.Op == syntax.AndStmt {
				visit(both.X, both.Y)
			} else if loop, ok := stmt.Cmd.(*syntax.ForClause); ok && plain {
				visit(loop.Do...)
			} else if stmt.Cmd != nil {
				start := stmt.Pos().Offset()
				splices = append(splices, splice{start, start, fmt.Sprintf("echo %s%d && ", mark, len(parts))})
				parts = append(parts, text[start:stmt.Cmd.End().Offset()])
			}
		}
	}
	visit(file.Stmts...)
	return apply(text, splices), parts
}
