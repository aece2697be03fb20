package verify

import (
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
	outdatedText   = `Fix the code. If a test only asserts behaviour that the task changes, update it, or submit again with "outdated: TEST, ..." in the explanation.`
	hangText       = "Before your change it ended in under half that time."
	goneText       = "These tests must pass, but were deleted or skipped: %s. Restore them and fix the cause."
)

const (
	outputBudget = 1000 // tokens of one command's output
	maxListed    = 10
	maxFindings  = 40
)

// describe words a failed command, which the model knows as label.
func describe(run execution, label string) string {
	ending := fmt.Sprintf("exit %d", run.ExitCode)
	if run.TimedOut {
		ending = run.trouble()
	}
	return strings.TrimSpace(fmt.Sprintf("`%s` fails (%s):\n%s", label, ending, distilled(run)))
}

func (p *pass) describeRegressions(t trial, tests []testlog.ID, old []string) string {
	text := fmt.Sprintf(regressionText, list(asStrings(tests))) + "\n" + distilled(t.run)
	if old = lists.Keep(asStrings(t.log.With(testlog.Failed)), func(name string) bool { return slices.Contains(old, name) }); len(old) > 0 {
		text += "\n" + fmt.Sprintf(oldText, list(old))
	}
	if p.markShown(tests) {
		text += "\n" + outdatedText
	}
	return text
}

// runnerChatter matches the lines that the gate's own options add, and banners.
// Distilling leaves short output whole, so it would keep them.
var runnerChatter = lazy.Regexp(`(?m)^(?:` +
	`.+::.* (?:PASSED|FAILED|SKIPPED|XFAIL|ERROR)\b.*%\]|=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+|(?:platform|rootdir:|configfile:|plugins:|cachedir:|collecting|testpaths:) .*` +
	`|.* \.\.\. (?:ok|OK)|test_\w+ ok|=== (?:RUN|PAUSE|CONT) .*|\s*--- PASS: .*|PASS|={40,}|-{40,}|_{40,}|[ \t]*` +
	`)\n`)

// ruledTitle matches a title between two rules.
var ruledTitle = lazy.Regexp(`(?m)^([=_]{3})[=_]+ (.+) [=_]+([=_]{3})$`)

func distilled(run execution) string {
	text := runnerChatter().ReplaceAllString(run.text(), "")
	text = ruledTitle().ReplaceAllString(text, "$1 $2 $3")
	result, err := distill.Output(strings.NewReader(text), distill.Options{Command: run.command, Root: run.root, Budget: outputBudget})
	if err != nil {
		return run.trouble()
	}
	if result.Omitted > 0 && run.File != "" {
		return strings.TrimSpace(result.Text) + "\nWhole output: " + run.File
	}
	return strings.TrimSpace(result.Text)
}

func describeFindings(linter runner.Linter, findings []runner.Finding) string {
	return linter.Name + " fails:\n" + lists.Some(asStrings(findings), "\n", maxFindings)
}
