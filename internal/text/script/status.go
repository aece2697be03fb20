package script

import (
	"bufio"
	_ "embed" // for status.bash
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// NotesFD is the descriptor on which an instrumented script writes what
// Answered reads. It is high, to stay clear of those that scripts use.
const NotesFD = "199"

//go:embed status.bash
var statusFunctions string

// Instrument returns a bash script in which a failure anywhere in a pipeline
// fails the pipeline. Unlike under pipefail, a writer whose reader has left and
// a search that finds nothing are no failures, and conditions and substitutions
// keep their usual meaning. A script that cannot be parsed is left for bash to
// explain, and one that reads PIPESTATUS is left to do so.
func Instrument(text string) string {
	// An exported function would run where the status functions are unknown, and
	// the parser reads a carriage return differently from bash.
	for _, obstacle := range []string{"PIPESTATUS", "export -f", "declare -f", "\r"} {
		if strings.Contains(text, obstacle) {
			return text
		}
	}
	file, err := Parse(text)
	if err != nil {
		return text
	}
	in := instrumenter{deciding: deciders(file.Stmts), untouched: map[*syntax.Stmt]bool{}, setsOptions: strings.Contains(text, "set -")}
	if !slices.ContainsFunc(in.deciding, endsInSearch) || strings.Contains(text, "$_") { // a note would change $_
		in.deciding = nil
	}
	syntax.Walk(file, in.visit)
	if len(in.splices) == 0 {
		return text
	}
	changed := oneLine(statusFunctions) + apply(text, in.splices)
	if _, err := Parse(changed); err != nil {
		return text
	}
	return changed
}

// Answered reports whether the notes of an instrumented script show that its
// exit status was the answer of a search or a comparison.
func Answered(notes io.Reader, status int) bool {
	last := ""
	for lines := bufio.NewScanner(notes); lines.Scan(); {
		last = lines.Text()
	}
	return status != 0 && last == strconv.Itoa(status)
}

type instrumenter struct {
	deciding  []*syntax.Stmt
	untouched map[*syntax.Stmt]bool // conditions, and the inner links of a pipeline
	splices   []splice

	setsOptions bool
}

func (in *instrumenter) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Word, *syntax.CoprocClause:
		return false
	case *syntax.IfClause:
		in.leave(node.Cond)
	case *syntax.WhileClause:
		in.leave(node.Cond)
	case *syntax.Stmt:
		if node.Negated || node.Background || in.untouched[node] {
			return false
		}
		if stages := stages(node); len(stages) > 1 || slices.Contains(in.deciding, node) {
			in.wrap(node, stages)
			return false
		}
	}
	return true
}

func (in *instrumenter) leave(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		in.untouched[stmt] = true
	}
}

// wrap turns `a | b` into `{ a | b; __twa_status ...; }`. The redirect hides the
// addition from `set -x`.
func (in *instrumenter) wrap(stmt *syntax.Stmt, stages []*syntax.Stmt) {
	roles := ""
	if slices.Contains(in.deciding, stmt) {
		roles = "!"
	}
	in.insert(stmt.Pos().Offset(), "{ ")
	// "!" keeps `set -e` from acting before the status is judged. It would also
	// switch it off inside a compound stage.
	shielded := slices.ContainsFunc(stages[1:], leavesEarly) && (!in.setsOptions || !slices.ContainsFunc(stages, isCompound))
	if shielded {
		in.insert(stmt.Pos().Offset(), "! ")
	}
	for i, stage := range stages {
		drained := shielded && leavesEarly(stage) && slices.ContainsFunc(stages[:i], mayOutliveReader)
		roles += role(stage, drained)
		if drained {
			in.insert(stage.Pos().Offset(), "{ ")
			in.insert(lineEnd(stage), "; { __twa_drain; } 2>/dev/null; }")
		} else if stage.Cmd != nil {
			syntax.Walk(stage.Cmd, in.visit)
		}
	}
	in.insert(lineEnd(stages[len(stages)-1]), `; { __twa_status '`+roles+`' "${PIPESTATUS[@]}"; } 2>/dev/null; }`)
}

func (in *instrumenter) insert(at uint, text string) {
	in.splices = append(in.splices, splice{at, at, text})
}

// stages returns the commands of a pipeline, or the statement itself.
func stages(stmt *syntax.Stmt) []*syntax.Stmt {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
		return append(stages(pipe.X), stages(pipe.Y)...)
	}
	return []*syntax.Stmt{stmt}
}

func isCompound(stmt *syntax.Stmt) bool {
	_, simple := stmt.Cmd.(*syntax.CallExpr)
	return !simple
}

// lineEnd returns where a statement ends, not counting its terminator or the
// bodies of its here-documents.
func lineEnd(stmt *syntax.Stmt) uint {
	end := uint(0)
	if stmt.Cmd != nil {
		end = stmt.Cmd.End().Offset()
	}
	for _, redirect := range stmt.Redirs {
		end = max(end, redirect.Word.End().Offset())
	}
	return end
}

// deciders returns the pipelines and commands whose non-zero status can become
// the status of a list.
func deciders(list []*syntax.Stmt) []*syntax.Stmt {
	if len(list) == 0 {
		return nil
	}
	last := list[len(list)-1]
	if last.Negated || last.Background {
		return nil
	}
	switch cmd := last.Cmd.(type) {
	case *syntax.BinaryCmd:
		switch cmd.Op {
		case syntax.AndStmt:
			return append(deciders([]*syntax.Stmt{cmd.X}), deciders([]*syntax.Stmt{cmd.Y})...)
		case syntax.OrStmt:
			return deciders([]*syntax.Stmt{cmd.Y})
		}
	case *syntax.Block:
		return deciders(cmd.Stmts)
	case *syntax.Subshell:
		return deciders(cmd.Stmts)
	case *syntax.ForClause:
		return deciders(cmd.Do)
	case *syntax.IfClause:
		var found []*syntax.Stmt
		for ; cmd != nil; cmd = cmd.Else {
			found = append(found, deciders(cmd.Then)...)
		}
		return found
	}
	return []*syntax.Stmt{last}
}

func endsInSearch(stmt *syntax.Stmt) bool {
	all := stages(stmt)
	return role(all[len(all)-1], false) != "-"
}

// role returns the letter by which __twa_status knows a stage.
func role(stage *syntax.Stmt, drained bool) string {
	name, args := program(stage)
	verb, _ := gitVerb(args)
	search := isSearch(name) || (name == "git" && (verb == "grep" || verb == "diff"))
	switch {
	case search && drained:
		return "b"
	case search:
		return "s"
	case drained:
		return "d"
	case name == "xargs" && slices.ContainsFunc(args, isSearch):
		return "x"
	}
	return "-"
}

// isSearch reports whether a program exits with 1 to say "none" or "different".
func isSearch(name string) bool {
	return slices.Contains([]string{"grep", "egrep", "fgrep", "zgrep", "pgrep", "rg", "ag", "diff", "cmp"}, name)
}

// leavesEarly reports whether a stage may end before it has read all its input.
func leavesEarly(stage *syntax.Stmt) bool {
	switch name, args := program(stage); name {
	case "head":
		return true
	case "grep", "egrep", "fgrep", "rg":
		return hasOption(args, "qml", "quiet", "silent", "max-count")
	case "sed":
		return strings.ContainsAny(strings.Join(args, ""), "qQ")
	case "awk":
		return strings.Contains(strings.Join(args, ""), "exit")
	}
	return false
}

// mayOutliveReader reports whether a writer may survive SIGPIPE and then exit
// with a status that looks like a failure, as Python, Node and Java do.
func mayOutliveReader(stage *syntax.Stmt) bool {
	name, _ := program(stage)
	dies := []string{"yes", "seq", "cat", "tail", "ls", "find", "grep", "sed", "awk", "sort", "git", "echo", "printf"}
	return !slices.Contains(dies, name)
}

// oneLine joins a script into a single line, so that the line numbers of what
// follows it stay right.
func oneLine(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			out.WriteString(line + " ")
		}
	}
	return out.String()
}
