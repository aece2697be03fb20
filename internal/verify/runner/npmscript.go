package runner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/text/script"
)

// maxScripts bounds an expansion, since scripts can call each other in a circle.
const maxScripts = 100

// expansion turns a package's scripts into plain shell text. With no package manager
// between them, each call of a test runner can be given options wherever it stands in a chain.
type expansion struct {
	npmPackage
	// hasMembers says that packages within this one are tested by themselves, so that it need not call them.
	hasMembers bool
	// lintsApart leaves out the linters that the gate runs by themselves. In a chain
	// before the tests, they would run in every cell, and an old finding would stop it.
	lintsApart bool
	// rewrite, if set, returns the command to run for the nth call of a test runner.
	rewrite func(n int, call testCall) string

	scripts   []string // the names of those that were taken in
	calls     []testCall
	others    [][]shellWord // the commands that are no test runners
	delegates bool          // a call of the members' tests was left out
}

// shellWord is a word as it is written, and its value, which is empty if that is decided at run time.
type shellWord struct{ text, value string }

func readWord(text string, word *syntax.Word) shellWord {
	w := shellWord{text: text[word.Pos().Offset():word.End().Offset()]}
	if !strings.ContainsAny(w.text, "$`") {
		w.value, _ = expand.Literal(&expand.Config{}, word) // it stays empty
	}
	return w
}

func joinWords(words []shellWord) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.text
	}
	return strings.Join(texts, " ")
}

func isOption(word shellWord) bool { return strings.HasPrefix(word.text, "-") }

// indexOf returns the place of the first word with one of the values, or -1.
func indexOf(words []shellWord, values ...string) int {
	return slices.IndexFunc(words, func(word shellWord) bool { return slices.Contains(values, word.value) })
}

// script returns the text of a script, between those that run before and after it.
func (e *expansion) script(name string, args []shellWord) string {
	var steps []string
	for _, step := range []string{"pre" + name, name, "post" + name} {
		text := e.manifest.Scripts[step]
		if strings.TrimSpace(text) == "" {
			continue
		} else if e.scripts = append(e.scripts, step); len(e.scripts) > maxScripts {
			return "false"
		}
		if step == name {
			text += " " + joinWords(args)
		}
		steps = append(steps, "(export npm_lifecycle_event="+script.Quote(step)+"\n"+e.text(text)+"\n)")
	}
	return "{ " + strings.Join(append(steps, ":"), " && ") + "; }"
}

// text rewrites the commands of a script.
func (e *expansion) text(text string) string {
	file, err := script.Parse(text)
	if err != nil {
		e.others = append(e.others, []shellWord{{"sh", "sh"}})
		return words("sh -c", text)
	}
	var out strings.Builder
	done, elsewhere := uint(0), false
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return !ok
		}
		var env, args []shellWord
		for _, assign := range call.Assigns {
			env = append(env, shellWord{text: text[assign.Pos().Offset():assign.End().Offset()]})
		}
		for _, arg := range call.Args {
			args = append(args, readWord(text, arg))
		}
		elsewhere = elsewhere || args[0].value == "cd"
		env, args = e.unwrap(env, args)
		command := e.command(args, elsewhere)
		if len(env) > 0 {
			command = "(export " + joinWords(env) + "; " + command + ")"
		}
		out.WriteString(text[done:call.Pos().Offset()] + " " + command)
		done = call.End().Offset()
		return false
	})
	return out.String() + text[done:]
}

// unwrap takes off the programs that only start another: to set variables, to find it, or to measure
// coverage, whose thresholds would fail a part of the suite.
func (e *expansion) unwrap(env, args []shellWord) (variables, command []shellWord) {
	for len(args) > 1 {
		skip := 0
		switch rest := args[1:]; args[0].value {
		case "env", "cross-env":
			skip = 1 + slices.IndexFunc(rest, func(word shellWord) bool { return isOption(word) || !strings.Contains(word.text, "=") })
			if skip == 0 || isOption(args[skip]) {
				return env, args
			}
			env = append(env, args[1:skip]...)
		case "npx":
			skip = 1 + slices.IndexFunc(rest, func(word shellWord) bool { return !isOption(word) })
		case "c8", "nyc":
			skip = 1 + indexOf(rest, "node", "tsx", "mocha", "_mocha", "ts-mocha", "jest", "ava", "tape", "uvu", "npm", "pnpm", "yarn", "cross-env")
		case "pnpm", "yarn":
			if rest[0].value == "exec" && len(rest) > 1 {
				skip = 2
			} else if e.manifest.Scripts[rest[0].value] == "" && rest[0].value != "" && e.installed(".bin/"+rest[0].value) {
				skip = 1
			}
		}
		if skip == 0 {
			break
		}
		args = args[skip:]
	}
	return env, args
}

var (
	// needlessCommand matches one that installs packages, or reports or uploads coverage.
	needlessCommand = lazy.Regexp(`^(?:(?:npm|pnpm|yarn) (?:install|i|ci|audit)(?: |$)|yarn(?: --(?:frozen|immutable)\S*)?$` +
		`|(?:c8|nyc) (?:report|check-coverage)|codecov\b|coveralls\b)`)
	// memberCall matches a command that runs a script in other packages.
	memberCall = lazy.Regexp(`^(?:turbo|lerna|nx) |^(?:npm|pnpm|yarn)(?: [^ ]+)*? ` +
		`(?:-ws?|-r|-F|-C|--(?:workspaces?|recursive|filter|prefix|dir|cwd)|workspaces?)(?:[ =]|$)`)
	testScriptName = lazy.Regexp(`[ =]test(?:[: ]|$)`)
)

// command returns what to run in place of one. After a cd it is elsewhere, where this package's scripts are not.
func (e *expansion) command(args []shellWord, elsewhere bool) string {
	text, program := joinWords(args), args[0].value
	isManager := slices.Contains([]string{"npm", "pnpm", "yarn"}, program)
	own, _, _ := strings.Cut(text, " -- ")
	switch call, isTest := readTestCall(args); {
	case needlessCommand().MatchString(text):
		return ":"
	case memberCall().MatchString(own) || elsewhere && isManager:
		if e.hasMembers && testScriptName().MatchString(own) {
			e.delegates = true
			return ":"
		}
	case elsewhere:
	case e.lintsApart && e.isLinter(args):
		return ":"
	case isTest:
		if e.calls = append(e.calls, call); e.rewrite != nil {
			return e.rewrite(len(e.calls)-1, call)
		}
		return text
	case isManager:
		if name, rest := e.scriptCalled(args[1:]); name != "" {
			return e.script(name, rest)
		}
	case slices.Contains([]string{"npm-run-all", "run-s", "run-p"}, program):
		if names := e.scriptsMatching(args[1:]); len(names) > 0 {
			return "{ " + strings.Join(collect(names, func(name string) string { return e.script(name, nil) }), " && ") + "; }"
		}
	case program == "ng" && indexOf(args, "test") == 1:
		text += " --watch=false"
	case program == "karma":
		text += " --single-run"
	case indexOf(args, "--watch") > 0: // it would never end
		args = slices.DeleteFunc(args, func(word shellWord) bool { return word.value == "--watch" })
		text = joinWords(args)
	case path.Base(program) == "tsc" && indexOf(args, "-b", "--build") < 0:
		text += " --inlineSourceMap false --sourceMap" // so that coverage leads back to the sources
	}
	e.others = append(e.others, args)
	return text
}

// scriptCalled reads the arguments of a package manager. The name is empty unless they run one of the scripts.
func (e *expansion) scriptCalled(args []shellWord) (name string, rest []shellWord) {
	i := slices.IndexFunc(args, func(word shellWord) bool { return !isOption(word) && word.value != "run" && word.value != "run-script" })
	if i < 0 || e.manifest.Scripts[args[i].value] == "" {
		return "", nil
	}
	rest = args[i+1:]
	if dashes := indexOf(rest, "--"); dashes >= 0 {
		return args[i].value, rest[dashes+1:]
	}
	return args[i].value, lists.Keep(rest, func(word shellWord) bool {
		return !slices.Contains([]string{"-s", "--silent", "--if-present"}, word.value)
	})
}

// scriptsMatching returns the scripts that npm-run-all would run, or nothing if one of its patterns is not understood.
func (e *expansion) scriptsMatching(patterns []shellWord) (names []string) {
	all := slices.Sorted(maps.Keys(e.manifest.Scripts))
	text := e.file("package.json")
	slices.SortStableFunc(all, func(a, b string) int { return strings.Index(text, `"`+a+`":`) - strings.Index(text, `"`+b+`":`) })
	for _, pattern := range lists.Keep(patterns, func(word shellWord) bool { return !isOption(word) }) {
		matching := lists.Keep(all, func(name string) bool {
			return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern.value, ":", "/"), strings.ReplaceAll(name, ":", "/"))
		})
		if len(matching) == 0 {
			return nil
		}
		names = append(names, matching...)
	}
	return lists.Distinct(names)
}
