package bench

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"twa/internal/text/plain"
	"twa/internal/view/term"
)

func (s Status) label() string {
	return map[Status]string{Pass: "PASS", Fail: "FAIL", NotSubmitted: "NO SUB", Ungraded: "DONE", Environment: "ENV", Errored: "ERROR"}[s]
}

func (r Result) cost() string {
	switch {
	case r.Usage == nil:
		return "-"
	case r.CostUSD == nil:
		return "unknown"
	}
	return term.Dollars(r.Dollars())
}

// remark is what a reader must know about a result beyond its figures.
func (r Result) remark() string {
	remark := cmp.Or(r.Error, r.Problem)
	if len(r.Peeks) > 0 {
		remark = strings.TrimPrefix(remark+"; looked for the answer: "+r.Peeks[0], "; ")
	}
	return plain.Visible(strings.Join(strings.Fields(remark), " "))
}

func (r Result) name() string {
	if r.Repeat > 1 {
		return plain.Visible(fmt.Sprintf("%s #%d", r.Task, r.Repeat))
	}
	return plain.Visible(r.Task)
}

// WriteTables writes each arm's results and their summary.
func WriteTables(w io.Writer, results []Result) error {
	arms, byArm := ByArm(results)
	var text strings.Builder
	for _, arm := range arms {
		if len(arms) > 1 {
			fmt.Fprintf(&text, "\n%s", arm)
		}
		writeRows(&text, byArm[arm])
		writeSummary(&text, byArm[arm])
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func writeRows(w io.Writer, results []Result) {
	rows := [][]string{{"Task", "Status", "Tests", "LLM calls", "Tool calls", "Errors", "Cost", "Time"}}
	for _, r := range results {
		tests, calls, toolCalls, toolErrors := "-", "-", "-", "-"
		if r.Total > 0 {
			tests = fmt.Sprintf("%d/%d", r.PassedCount, r.Total)
		}
		if r.Usage != nil {
			calls, toolCalls, toolErrors = fmt.Sprint(r.Calls), fmt.Sprint(r.ToolCalls), fmt.Sprint(r.ToolErrors)
		}
		latency := fmt.Sprintf("%.1fs", r.Latency)
		rows = append(rows, []string{r.name(), r.Status.label(), tests, calls, toolCalls, toolErrors, r.cost(), latency})
	}
	fmt.Fprintf(w, "\n%s\n", term.Tabulate(rows))
	remarked := false
	for _, r := range results {
		if remark := r.remark(); remark != "" {
			fmt.Fprintf(w, "%s: %s\n", r.name(), remark)
			remarked = true
		}
	}
	if remarked {
		fmt.Fprintln(w)
	}
}

type totals struct {
	Usage
	statuses                  map[Status]int
	testsPassed, tests        int
	passedAnyway              int
	metered, unpriced, peeked int
	dollars, seconds          float64
}

func total(results []Result) totals {
	t := totals{statuses: map[Status]int{}}
	for _, r := range results {
		t.statuses[r.Status]++
		t.testsPassed, t.tests = t.testsPassed+r.PassedCount, t.tests+r.Total
		t.dollars, t.seconds = t.dollars+r.Dollars(), t.seconds+float64(r.Latency)
		t.peeked += min(1, len(r.Peeks))
		if r.Status == NotSubmitted && r.Passed {
			t.passedAnyway++
		}
		if r.Usage == nil {
			continue
		}
		t.metered++
		t.Calls, t.ToolCalls, t.ToolErrors = t.Calls+r.Calls, t.ToolCalls+r.ToolCalls, t.ToolErrors+r.ToolErrors
		t.InputTokens, t.CacheRead, t.OutputTokens = t.InputTokens+r.InputTokens, t.CacheRead+r.CacheRead, t.OutputTokens+r.OutputTokens
		if r.CostUSD == nil {
			t.unpriced++
		}
	}
	return t
}

func writeSummary(w io.Writer, results []Result) {
	t := total(results)
	var rows [][]string
	row := func(shown bool, label, format string, args ...any) {
		if shown {
			rows = append(rows, []string{label, fmt.Sprintf(format, args...)})
		}
	}
	share := func(n, of int) string { return fmt.Sprintf("%d/%d (%.1f%%)", n, of, 100*float64(n)/float64(of)) }
	passed, submitted := t.statuses[Pass], t.statuses[Pass]+t.statuses[Fail]+t.statuses[Ungraded]
	tried := submitted + t.statuses[NotSubmitted]

	row(tried > 0 && t.statuses[Ungraded] == 0, "pass@1", "%s", share(passed, tried))
	row(tried > 0, "Submitted", "%s", share(submitted, tried))
	row(t.passedAnyway > 0, "Pass, not submitted", "%d", t.passedAnyway)
	row(t.tests > 0, "Tests passed", "%s", share(t.testsPassed, t.tests))
	row(t.statuses[Environment] > 0, "Not counted", "%d for which the environment failed", t.statuses[Environment])
	row(t.statuses[Errored] > 0, "Not counted", "%d that ended in an error; a rerun retries them", t.statuses[Errored])
	row(t.peeked > 0, "Looked for the answer", "%d", t.peeked)
	row(t.metered > 0, "Tokens", "%s in (%s cached), %s out",
		term.Count(t.InputTokens), term.Count(t.CacheRead), term.Count(t.OutputTokens))
	row(t.metered > 0, "Calls", "%d LLM, %d tool (%d failed)", t.Calls, t.ToolCalls, t.ToolErrors)
	row(t.unpriced > 0, "Cost", "unknown: the model has no price")
	row(t.metered > 0 && t.unpriced == 0, "Cost", "%s", term.Dollars(t.dollars))
	row(t.metered > 0 && t.unpriced == 0 && passed > 0, "Cost per pass", "%s", term.Dollars(t.dollars/float64(passed)))
	row(t.seconds > 0, "Mean latency", "%.1fs", t.seconds/float64(max(1, tried+t.statuses[Errored])))
	fmt.Fprint(w, term.Tabulate(rows))
}
