package distill

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/text/script"
)

// A purpose is why a command was run, as far as its text tells.
type purpose int

const (
	toRun         purpose = iota
	toRead                // its output is the text that was asked for
	toReadEnd             // the same, and the end is what was asked for
	toReadSeveral         // the same, from several commands, so that both ends were
	toReadAndRun          // some of each
)

// purposeOf looks at the command that feeds each pipeline: "pytest | grep" runs
// tests, and "cat log | grep" reads.
// mayBeLog says that all that it reads may be the saved output of another command.
func purposeOf(command string) (_ purpose, mayBeLog bool) {
	file, err := script.Parse(command)
	if err != nil {
		return toRun, false
	}
	var runs, tails bool
	reads := 0
	mayBeLog = true
	piped := map[syntax.Node]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.BinaryCmd:
			piped[n.Y] = n.Op == syntax.Pipe || n.Op == syntax.PipeAll
		case *syntax.Stmt:
			words := wordsOf(n)
			if len(words) == 0 || isSilent(words[0]) || isReader(words) && onlyWrites(n, words) {
				break
			}
			tails = words[0] == "tail"
			if !piped[n] {
				if isReader(words) {
					reads++
				}
				runs = runs || !isReader(words)
				mayBeLog = mayBeLog && (!isReader(words) || mayReadLog(words))
			}
		}
		return true
	})
	switch {
	case reads > 0 && runs:
		return toReadAndRun, mayBeLog
	case reads > 1:
		return toReadSeveral, mayBeLog
	case reads == 1 && tails:
		return toReadEnd, mayBeLog
	case reads == 1:
		return toRead, mayBeLog
	}
	return toRun, false
}

// mayReadLog reports whether a reader prints files, none of which is named like code or data.
func mayReadLog(words []string) bool {
	return slices.Contains([]string{"cat", "tail", "awk"}, words[0]) && !slices.ContainsFunc(words[1:], func(word string) bool {
		return !slices.Contains([]string{"", ".log", ".txt", ".out", ".err", ".output", ".stdout", ".stderr"}, path.Ext(word))
	})
}

// wordsOf returns a simple command's program and arguments; "" for those that are not literal.
func wordsOf(stmt *syntax.Stmt) []string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	words := []string{path.Base(call.Args[0].Lit())}
	for _, arg := range call.Args[1:] {
		words = append(words, arg.Lit())
	}
	return words
}

// onlyWrites reports whether a reader's output goes to a file.
func onlyWrites(stmt *syntax.Stmt, words []string) bool {
	return slices.ContainsFunc(stmt.Redirs, writesFile) || words[0] == "sed" && slices.Contains(words, "-i")
}

func writesFile(r *syntax.Redirect) bool {
	return (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && (r.N == nil || r.N.Value == "1")
}

func isSilent(program string) bool {
	return slices.Contains([]string{"cd", "echo", "printf", "pwd", "set", "true", "false", "exit", "test", "[", "source", "."}, program)
}

func isReader(words []string) bool {
	if words[0] == "git" {
		return slices.ContainsFunc(words[1:min(len(words), 5)], func(w string) bool {
			return slices.Contains([]string{"diff", "show", "log", "status", "blame", "grep", "ls-files", "ls-tree", "branch"}, w)
		})
	}
	return slices.Contains([]string{
		"cat", "nl", "head", "tail", "sed", "awk", "cut", "sort", "jq", "wc", "diff", "xxd", "od",
		"grep", "egrep", "rg", "ls", "find", "fd", "tree",
	}, words[0]) || slices.Contains(words, "--help")
}
