package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
)

// The test runners whose reports are read.
const (
	nodeTest = "node"
	jest     = "jest"
	vitest   = "vitest"
	mocha    = "mocha"
)

// testCall is a script's call of a test runner.
type testCall struct {
	tool string
	head []shellWord // up to the runner's name
	args []shellWord
}

func readTestCall(args []shellWord) (testCall, bool) {
	for i, word := range args {
		if i > 0 && args[i-1].value != "--" && (args[0].value != "node" || !strings.Contains(word.value, "node_modules/")) {
			continue
		}
		call := testCall{head: args[:i+1], args: args[i+1:]}
		switch name := strings.TrimSuffix(strings.TrimSuffix(path.Base(word.value), ".js"), ".mjs"); name {
		case jest, vitest:
			call.tool = name
		case mocha, "_mocha", "ts-mocha":
			call.tool = mocha
		case "react-scripts", "craco", "react-app-rewired":
			if indexOf(call.args, "test") == 0 {
				call = testCall{jest, args[:i+2], args[i+2:]}
			}
		case "node", "tsx":
			if indexOf(call.args, "--test") >= 0 {
				call.tool = nodeTest
			}
		}
		if call.tool == vitest && indexOf(call.args, "run", "watch", "dev") == 0 {
			call.args = call.args[1:]
		}
		if call.tool != "" {
			return call, true
		}
	}
	return testCall{}, false
}

var (
	// valueOption matches the options of Node, the runners and the linters that take the next word for their value.
	valueOption = lazy.Regexp(`^(?:-[crtCfp]|--(?:require|import|(?:experimental-)?loader|conditions|env-file|tsconfig|` +
		`test-(?:reporter|reporter-destination|name-pattern|skip-pattern|concurrency|timeout|shard|isolation|coverage-\w+)|` +
		`config|root|dir|project|workspace|environment|pool|mode|reporter|exclude|testNamePattern|shard|retry|m(?:ax|in)Workers|\w+Timeout|` +
		`outputFile\S*|coverage(?:Directory|Reporters|Provider|Threshold|\.(?:provider|reporter|include|exclude))|collectCoverageFrom|` +
		`cacheDirectory|changedSince|ext|format|max-warnings|ignore-path|ignore-pattern|cache-location|rulesdir))$`)
	// overriddenOption matches those that watch, end a run early, run a part of it, update snapshots, or that the gate sets itself.
	overriddenOption = lazy.Regexp(`^(?:-[wubo]|--(?:watch\w*|watch-path|ui|open|run|bail|update|updateSnapshot|onlyChanged|changed\w*|lastCommit|` +
		`ci|json|outputFile\S*|cacheDirectory|passWithNoTests|allowOnly|(?:no-)?coverage\S*|collectCoverage\w*|parallel|` +
		`test-reporter\S*|experimental-test-coverage|test-coverage-\w+|test-update-snapshots))$`)
	// nodeTestFile matches what node --test finds in a folder.
	nodeTestFile = lazy.Regexp(`(?:(?:^|/)test/.*|(?:^|/)test(?:-[^/]+)?|[._-]test)\.[cm]?[jt]s$`)
)

// splitOptions parts the options, each with its value, from the other arguments.
func splitOptions(args []shellWord) (options [][]shellWord, others []shellWord) {
	for i := 0; i < len(args); i++ {
		switch {
		case !isOption(args[i]):
			others = append(others, args[i])
		case i+1 < len(args) && (valueOption().MatchString(args[i].value) || isLiteralValue(args[i+1].value)):
			options, i = append(options, args[i:i+2]), i+1
		default:
			options = append(options, args[i:i+1])
		}
	}
	return options, others
}

func isLiteralValue(value string) bool {
	return value == "true" || value == "false" || value != "" && strings.Trim(value, "0123456789") == ""
}

// keptArgs returns the project's own arguments in their order, less those that the gate overrides.
func (c testCall) keptArgs(withPaths bool) string {
	var kept []shellWord
	for args := c.args; len(args) > 0; {
		options, _ := splitOptions(args[:min(len(args), 2)])
		if !isOption(args[0]) {
			if withPaths {
				kept = append(kept, args[0])
			}
			args = args[1:]
			continue
		}
		name, _, _ := strings.Cut(args[0].text, "=")
		// For Mocha -u and --ui choose an interface, and for Jest -w is a number of workers.
		isOther := c.tool == mocha && (name == "-u" || name == "--ui") || c.tool == jest && name == "-w"
		if isOther || !overriddenOption().MatchString(name) {
			kept = append(kept, options[0]...)
		}
		args = args[len(options[0]):]
	}
	return joinWords(kept)
}

// paths returns the arguments that choose test files, for the runners that the gate gives files in their place.
func (c testCall) paths() []shellWord {
	if c.tool == jest || c.tool == mocha {
		return nil
	}
	_, paths := splitOptions(c.args)
	return paths
}

func (c testCall) hasUnknownPaths() bool { return indexOf(c.paths(), "") >= 0 }

// mayRun reports whether the call's arguments let a file of the package run. The runner's settings may still leave it out.
func (c testCall) mayRun(file string) bool {
	paths := collect(c.paths(), func(word shellWord) string { return path.Clean(word.value) })
	switch {
	case c.tool != nodeTest:
		return len(paths) == 0 || lists.AnyIn(file, paths)
	case len(paths) == 0:
		return nodeTestFile().MatchString(file)
	}
	return slices.ContainsFunc(paths, func(name string) bool {
		return doublestar.MatchUnvalidated(name, file) || subpath.Within(file, name) && nodeTestFile().MatchString(file)
	})
}
