package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/text/distill"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// What the model is told.
const (
	regressionText = "Failing since your change: %s"
	oldText        = "Failed before your change too, so ignore: %s"
	adviceText     = "Fix the code. Update a test only if it asserts behaviour that the task changes."
	hangText       = "Before your change it ended in a fifth of that time."
	goneText       = "These tests must pass, but were deleted or skipped: %s. Restore them and fix the cause."
)

const (
	outputBudget = 1000 // tokens of one command's output
	maxListed    = 10
	maxFindings  = 40
)

// describe words a failed command, which the model knows as label.
func describe(run execution, label string) string { return describeOutput(run, label, run.text()) }

func describeTests(run *testRun) string {
	return describeOutput(run.execution, run.suite.Usage(), cmp.Or(run.Text, run.text()))
}

func describeOutput(run execution, label, output string) string {
	ending := fmt.Sprintf("exit %d", run.ExitCode)
	if run.TimedOut {
		ending = run.trouble()
	}
	return strings.TrimSpace(fmt.Sprintf("`%s` fails (%s):\n%s", label, ending, distilled(output, label, run.File)))
}

func (c *check) describeRegressions(run *testRun, tests, old []testlog.ID) string {
	if shown := lists.Keep(tests, func(id testlog.ID) bool { return run.Status(id) == testlog.Failed }); len(shown) > 0 {
		tests = shown // a file that does not load stands for all its tests
	}
	if slices.Equal(tests, []testlog.ID{runnerID}) {
		return describeTests(run)
	}
	tests = lists.Keep(tests, func(id testlog.ID) bool { return id != runnerID })
	output := distilled(cmp.Or(run.Text, run.text()), run.suite.Usage(), run.File)
	text := fmt.Sprintf(regressionText, list(run.names(tests))) + "\n" + output + c.excerpts(run, tests, output)
	if old = lists.Keep(old, func(id testlog.ID) bool { return run.Status(id) == testlog.Failed }); len(old) > 0 {
		text += "\n" + fmt.Sprintf(oldText, list(run.names(old)))
	}
	return text + "\n" + adviceText
}

// runnerChatter matches the lines that the gate's own options add, and banners.
// Distilling leaves short output whole, so it would keep them.
var runnerChatter = lazy.Regexp(`(?m)^(?:` +
	`[.FEsxXu]+ +\[ *\d+%\]|=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+|(?:platform|rootdir:|configfile:|` +
	`plugins:|cachedir:|collecting|testpaths:|JSON report written to) .*` +
	`|.* \.\.\. (?:ok|OK)|test_\w+ ok|=== (?:RUN|PAUSE|CONT) .*|\s*--- PASS: .*|PASS|={40,}|-{40,}|_{40,}|[ \t]*` +
	`)\n`)

// ruledTitle matches a title between two rules.
var ruledTitle = lazy.Regexp(`(?m)^([=_]{3})[=_]+ (.+) [=_]+([=_]{3})$`)

// distilled cuts the output of a command down to its failures. file holds all of it.
func distilled(output, command, file string) string {
	output = ruledTitle().ReplaceAllString(runnerChatter().ReplaceAllString(output, ""), "$1 $2 $3")
	result, _ := distill.Output(strings.NewReader(output), distill.Options{Command: command, Budget: outputBudget}) // a string can be read
	if result.Omitted > 0 && file != "" {
		return strings.TrimSpace(result.Text) + "\nWhole output: " + file
	}
	return strings.TrimSpace(result.Text)
}

func describeFindings(linter runner.Linter, findings []runner.Finding) string {
	return linter.Name + " fails:\n" + lists.Some(asStrings(findings), "\n", maxFindings)
}

// list names a few items and counts the rest.
func list(items []string) string { return lists.Some(items, ", ", maxListed) }

func asStrings(findings []runner.Finding) (texts []string) {
	for _, finding := range findings {
		texts = append(texts, finding.String())
	}
	return texts
}
