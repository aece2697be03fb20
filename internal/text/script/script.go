// Package script reads bash text without running it. It says what a command
// line would do, for approval, adds what twa needs to judge how it ended, and
// quotes values for it.
package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"twa/internal/text/plain"
)

// Parse reads a bash script.
func Parse(text string, options ...syntax.ParserOption) (*syntax.File, error) {
	if err := plain.CheckBrackets(text); err != nil {
		return nil, err
	}
	return syntax.NewParser(options...).Parse(strings.NewReader(text), "")
}

// splice replaces the bytes from start to end of a script.
type splice struct {
	start, end uint
	text       string
}

// apply changes a script in place of printing its tree, so that every other
// byte and all line numbers stay as written. Splices at one offset keep their order.
func apply(text string, splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return int(a.start) - int(b.start) })
	var out strings.Builder
	done := uint(0)
	for _, s := range splices {
		if s.start < done { // it lies within the one before
			continue
		}
		out.WriteString(text[done:s.start])
		out.WriteString(s.text)
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// unknown stands for a word whose value is decided at run time.
const unknown = "\x00"

// literal returns a word without its quotes, or unknown. Wildcards stay as
// written, unless they could match a file whose name looks like an option.
func literal(word *syntax.Word) string {
	var out strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if mayExpandToOption(out.String(), part.Value) {
				return unknown
			}
			out.WriteString(unescape(part.Value, ""))
		case *syntax.SglQuoted:
			if part.Dollar {
				return unknown
			}
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return unknown
				}
				out.WriteString(unescape(lit.Value, "$`\"\\"))
			}
		default:
			return unknown
		}
	}
	return out.String()
}

// mayExpandToOption judges an unquoted piece of a word that begins with before.
func mayExpandToOption(before, piece string) bool {
	if strings.Contains(piece, "{") && piece != "{}" {
		return true
	}
	i := strings.IndexAny(piece, "*?[")
	if i < 0 || piece == "[" {
		return false
	}
	start := before + unescape(piece[:i], "")
	return start == "" || start[0] == '-'
}

// unescape removes the backslash before the given characters, or before any.
func unescape(text, only string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (only == "" || strings.IndexByte(only, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func arguments(call *syntax.CallExpr) []string {
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		args[i] = literal(word)
	}
	return args
}

// program returns the base name and the arguments of what a simple command runs.
func program(stmt *syntax.Stmt) (name string, args []string) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return "", nil
	}
	if args = unwrap(arguments(call)); len(args) == 0 {
		return "", nil
	}
	return path.Base(args[0]), args[1:]
}

// unwrap skips the plain uses of commands that only run another command.
func unwrap(args []string) []string {
	for {
		switch {
		case len(args) > 2 && args[0] == "timeout" && isOperand(args[1]) && isOperand(args[2]):
			args = args[2:]
		case len(args) > 1 && slices.Contains([]string{"command", "nice", "nohup", "env"}, args[0]) &&
			isOperand(args[1]) && !strings.Contains(args[1], "="):
			args = args[1:]
		default:
			return args
		}
	}
}

func isOperand(arg string) bool { return arg != unknown && !strings.HasPrefix(arg, "-") }

// hasOption reports whether args hold one of the short options, also in a
// cluster, or one of the long ones, also abbreviated or with a value.
func hasOption(args []string, short string, long ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		if name, ok := strings.CutPrefix(arg, "--"); ok {
			name, _, _ = strings.Cut(name, "=")
			return name != "" && slices.ContainsFunc(long, func(l string) bool { return strings.HasPrefix(l, name) })
		}
		return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, short)
	})
}
