package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Analysis says what a script needs approval for. It is an aid to asking a
// person, not a sandbox: an approved test runner runs whatever the tests say.
type Analysis struct {
	// Keys name, readably, each thing that the script does beyond reading:
	// "go test", "rm -r build", "> notes.txt". An approval can be remembered under
	// them, and covers a later script only if it covers all of that script's keys.
	// Where the parts cannot be judged alone, the one key is the whole script.
	Keys []string
}

// WholeScript starts the key that is the whole script.
const WholeScript = "exactly: "

// Lookup reports whether the script only reads.
func (a Analysis) Lookup() bool { return len(a.Keys) == 0 }

// CoveredBy reports whether the script may run without a question.
func (a Analysis) CoveredBy(approved map[string]bool) bool {
	return !slices.ContainsFunc(a.Keys, func(key string) bool { return !approved[key] })
}

// Analyze judges every command, substitution and redirect in a script.
func Analyze(text string) Analysis {
	var a analyzer
	// The parser reads a carriage return as a space, and bash does not.
	if file, err := Parse(text); err != nil || strings.ContainsAny(text, "\r\x00") {
		a.opaque = true
	} else {
		syntax.Walk(file, a.visit)
	}
	if a.opaque {
		return Analysis{Keys: []string{WholeScript + text}}
	}
	if len(a.keys) == 0 {
		return Analysis{}
	}
	// What was approved in one folder is not approved in another.
	keys := slices.Concat(a.moves, a.keys)
	if slices.Contains(keys, unknown) {
		return Analysis{Keys: []string{WholeScript + text}}
	}
	slices.Sort(keys)
	return Analysis{Keys: slices.Compact(keys)}
}

type analyzer struct {
	keys   []string
	moves  []string // keys of cd commands
	opaque bool
}

// visit lists what is understood, so that new or rare syntax needs approval.
func (a *analyzer) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.ForClause, *syntax.TimeClause,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.Assign:
	case *syntax.Stmt:
		if slices.ContainsFunc(node.Redirs, feedsInput) {
			a.requireLookup(node.Cmd)
		}
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
			a.requireLookup(node.Y)
		}
	case *syntax.ProcSubst:
		a.opaque = a.opaque || node.Op != syntax.CmdIn
	case *syntax.WordIter: // a loop over PATH or http_proxy would set it
		name := node.Name.Value
		a.opaque = a.opaque || name != strings.ToLower(name) || strings.Contains(name, "_")
	case *syntax.ParamExp: // the other forms can assign or evaluate
		a.opaque = a.opaque || node.Excl || node.Index != nil || node.Slice != nil || node.Exp != nil
	case *syntax.Redirect:
		a.redirect(node)
	case *syntax.CallExpr:
		a.call(node)
	default:
		a.opaque = true
	}
	return !a.opaque
}

// requireLookup handles a command that is fed input. For `sh` or `python` the
// input is the program, so no key short of the whole script describes it.
func (a *analyzer) requireLookup(node syntax.Node) {
	if node == nil {
		return
	}
	var fed analyzer
	syntax.Walk(node, fed.visit)
	a.opaque = a.opaque || fed.opaque || len(fed.keys) > 0
}

func feedsInput(r *syntax.Redirect) bool { return strings.HasPrefix(r.Op.String(), "<") }

func (a *analyzer) redirect(r *syntax.Redirect) {
	target := literal(r.Word)
	switch {
	case r.N != nil && strings.HasPrefix(r.N.Value, "{"): // {name}>file assigns
		a.opaque = true
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc:
	case target == unknown || strings.HasPrefix(target, "/dev/tcp/") || strings.HasPrefix(target, "/dev/udp/"):
		a.opaque = true
	case r.Op == syntax.RdrIn || slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target):
	case (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(target, "0123456789-") == "":
	default:
		a.keys = append(a.keys, "> "+source(r.Word))
	}
}

func (a *analyzer) call(call *syntax.CallExpr) {
	args := unwrap(arguments(call))
	if len(args) == 0 { // an assignment changes what later commands mean
		a.opaque = true
		return
	}
	var words []string
	for _, assign := range call.Assigns {
		if assign.Index != nil || assign.Array != nil || (assign.Value != nil && literal(assign.Value) == unknown) {
			a.opaque = true
		}
		words = append(words, source(assign))
	}
	if len(words) == 0 && isLookup(args) {
		return
	}
	named := call.Args
	if n := taskLength(args); n > 0 {
		named = call.Args[len(call.Args)-len(args):][:n]
	}
	for _, word := range named {
		words = append(words, source(word))
	}
	key := strings.Join(words, " ")
	if slices.Contains(args, unknown) {
		key = unknown
	}
	if args[0] == "cd" {
		a.moves = append(a.moves, key)
	} else {
		a.keys = append(a.keys, key)
	}
}

// source returns a node as it was written, since quotes change what a word means.
func source(node syntax.Node) string {
	var out strings.Builder
	_ = syntax.NewPrinter().Print(&out, node) // a Builder does not fail
	return out.String()
}
