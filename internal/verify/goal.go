package verify

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/code/terms"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// goal is what a task asks of the checks themselves. Failures within it block
// even if they are old.
type goal struct {
	tests bool // "fix the failing tests"
	lint  bool // "fix the lint errors"
	// paths are the files and folders that the task names, or else ".".
	paths []string
	// names are the tests that it names. If there are any, the others are not its business.
	names []string
}

// shortTask is the length up to which a task that states a failure asks for its repair.
const shortTask = 300

const (
	testWord = `(?:(?:unit|py)?tests?|specs?|test ?suite|test_\w+|\w+_test|(?-i:Test[A-Z]\w*))`
	lintWord = `(?:lint|linter|linting|ruff|vet)`
	// sentenceStart keeps out wishes and reports such as "I tried to fix the tests".
	sentenceStart = `(?:^|[.!?;:,] |\n|\b(?:and|then|please|you) )[-*#\s]*`
	fewWords      = `(?:\S+ ){0,5}?`
	fewAdjectives = `(?:(?:the|all|any|these|those|this|that|my|our|of|up|two|three|both|\d+|remaining|failing|failed|broken|red|` +
		`flaky|currently|unit|integration|go|npm|cargo|python|jest) )*`
	// pathStart lets a test be named by its path or its node id.
	pathStart = `(?:\S*[/:])?`
	// wordEnd keeps out "the test runner" and "the lint command".
	wordEnd = `(?:$|[^\w -]| (?:in|under|of|for|at|from|and|so|that|which|on|by|without|please|now|errors?|failures?|warnings?|` +
		`issues?|findings?|problems?|violations?|cases?|check)\b)`
)

var (
	asksForTests = lazy.Regexp(`(?i)` + sentenceStart + `(?:(?:fix|repair|mend|resolve|debug) ` + fewAdjectives +
		`(?:failures? (?:in|of) (?:the )?)?` + pathStart + testWord + wordEnd +
		`|(?:fix|repair) (?:the )?(?:failing|broken) ` + fewWords + testWord + `\b` +
		`|(?:make|get) (?:(?:\S+ )?` + fewAdjectives + `)` + pathStart + testWord + `\S* ` + fewWords + `(?:pass|passing|green)\b)`)
	statesFailure = lazy.Regexp(`(?i)\b` + testWord + `\S* (?:(?:in|under) \S+ )?(?:(?:is|are|still|now|currently|keeps?|` +
		`started) )*(?:fails?|failing|broken|red|(?:don't|doesn't|do not|does not|not) pass(?:ing)?)\b` +
		`|\b(?:failing|broken) (?:unit )?tests?` + wordEnd +
		`|\b(?:so|until) (?:that )?` + fewAdjectives + pathStart + testWord + `\S* (?:in \S+ )?pass`)
	// setsAside marks a sentence whose failing tests are not to be mended.
	setsAside = lazy.Regexp(`(?i)\b(?:ignore|unrelated|leave|never mind|skip|delete|remove|(?:don't|do not|not to) (?:fix|worry)|` +
		`(?:add|write|create) (?:an? |some )?(?:new )?failing)\b`)
	asksForLint = lazy.Regexp(`(?i)` + sentenceStart + `(?:(?:fix|resolve|clean|clear|address|correct) ` + fewAdjectives +
		`(?:\S+ (?:\S+ )?and (?:the )?)?` + lintWord + wordEnd +
		`|(?:fix|resolve|address) ` + fewWords + `(?:reported|found|flagged) by (?:the |go )?` + lintWord + `\b` +
		`|(?:make|get) ` + fewWords + `(?:` + lintWord + `\b.{0,30}\b(?:pass|passing|happy|clean)|pass (?:the |go )?` + lintWord + `)\b)`)
	// aside starts a part of a sentence whose failures, paths and names are not the goal.
	aside = lazy.Regexp(`(?i)\b(?:without|except|apart from|(?:if|when|whenever) (?:an?|any|one|some)|(?:don't|do not|` +
		`never) (?:touch|change|edit|modify))\b`)
	alsoTests    = lazy.Regexp(`(?i)\band (?:the )?(?:failing )?tests\b`)
	testName     = lazy.Regexp(`\b(?:test_\w+|Test[A-Z_]\w*)(?:\.\w+|/)?`)
	sentenceEnd  = lazy.Regexp(`\b[.!?;]+\s+|\n`)
	quotedBlocks = lazy.Regexp("(?s)```.*?```")
)

// readGoal judges what a task asks for. A long task counts only by its opening
// line: an issue often mentions a failing test in passing.
func readGoal(task string, project runner.Project) goal {
	text := strings.TrimSpace(quotedBlocks().ReplaceAllString(task, ""))
	short := len(text) <= shortTask
	if !short {
		text, _, _ = strings.Cut(text, "\n")
	}
	// Most tasks end here, before the larger patterns are compiled.
	mentions := func(word string) bool { return strings.Contains(strings.ToLower(text), word) }
	aboutTests, aboutLint := mentions("test") || mentions("spec"), mentions("lint") || mentions("ruff") || mentions("vet")
	if !aboutTests && !aboutLint {
		return goal{}
	}
	text = strings.NewReplacer("`", "", `"`, "").Replace(text)
	sentences := slices.DeleteFunc(sentenceEnd().Split(text, -1), isSetAside)
	for i, sentence := range sentences {
		sentences[i] = aside().Split(sentence, 2)[0]
	}
	text = strings.Join(sentences, "\n")

	var g goal
	g.lint = aboutLint && asksForLint().MatchString(text)
	g.tests = aboutTests && (asksForTests().MatchString(text) || short && statesFailure().MatchString(text) || g.lint && alsoTests().MatchString(text))
	if g.paths = namedPaths(text, project); len(g.paths) == 0 {
		g.paths = []string{"."}
	}
	g.names = lists.Keep(testName().FindAllString(text, -1), func(name string) bool { return !strings.ContainsAny(name, "./") })
	return g
}

// isSetAside reports whether a sentence speaks of failures without asking for their repair.
func isSetAside(sentence string) bool {
	at := setsAside().FindStringIndex(sentence)
	return at != nil && !asksForTests().MatchString(sentence[:at[0]]) && !asksForLint().MatchString(sentence[:at[0]])
}

// namedPaths returns the files and folders of the project that a text names.
func namedPaths(text string, project runner.Project) []string {
	var paths []string
	previous := ""
	for word := range strings.FieldsSeq(text) {
		name, _, _ := strings.Cut(strings.TrimRight(strings.TrimLeft(word, "('"), ".,:;!?)'"), ":")
		// A bare word is a folder only in "in tests", not in "fix the tests".
		looksLikePath := strings.ContainsAny(name, "/.") || previous == "in" || previous == "under"
		previous = word
		name = path.Clean(strings.TrimPrefix(name, project.Root+"/"))
		if !looksLikePath || name == "." || !filepath.IsLocal(name) {
			continue
		}
		if _, err := os.Stat(filepath.Join(project.Root, name)); err == nil {
			paths = append(paths, name)
		} else {
			paths = append(paths, lists.Keep(project.Files, func(file string) bool { return strings.HasSuffix(file, "/"+name) })...)
		}
	}
	return paths
}

// testPaths returns the named paths that hold tests. A task that names only
// source files is about all the tests.
func (g goal) testPaths(files []string) []string {
	paths := lists.Keep(g.paths, func(name string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return subpath.Within(file, name) && index.RoleOf(file) == index.Test })
	})
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// among returns the tests that the task means. Names that fit no test were not meant as names of tests.
func (g goal) among(tests []testlog.ID) []testlog.ID {
	named := lists.Keep(tests, func(id testlog.ID) bool {
		return slices.ContainsFunc(g.names, func(name string) bool { return hasWord(id.Name, name) })
	})
	if len(named) > 0 {
		return named
	}
	return tests
}

// covers reports whether the task asks to have a finding mended.
func (g goal) covers(finding runner.Finding) bool {
	return g.lint && subpath.WithinAny(finding.File, g.paths)
}

func hasWord(text, word string) bool { return terms.HasWord([]byte(text), []byte(word)) }
