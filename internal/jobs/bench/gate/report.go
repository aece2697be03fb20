package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/jobs"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

func (r Result) progress(left int) string {
	outcome := jobs.FirstLine(r.Error, 200)
	if r.Verdict != "" {
		outcome = fmt.Sprintf("%s in %.0f s", r.Verdict, r.Seconds)
	}
	row := term.Table{{Width: 9, AlignRight: true}, {Width: len(Reference)}, {Width: 36}, {}}
	return plain.Visible(row.Row(fmt.Sprint(left, " left"), string(r.Kind), r.ID, outcome))
}

// Report is a table of kind by verdict, followed by the cases that the gate got wrong.
func Report(results []Result) string {
	verdicts := []runlog.Verdict{runlog.Passed, runlog.NotVerified, runlog.Failed, ""}
	labels := map[Kind]string{Breaking: "wrong, breaks a test", Wrong: "other wrong", Right: "right", Reference: "reference with tests"}
	rows := [][]string{{"Patch", "passed", "not verified", "failed", "left out", "median time"}}
	addRow := func(label string, results []Result) {
		row := []string{label}
		for _, verdict := range verdicts {
			row = append(row, strconv.Itoa(len(lists.Keep(results, func(r Result) bool { return r.Verdict == verdict }))))
		}
		rows = append(rows, append(row, medianTime(results)))
	}
	for _, kind := range Kinds() {
		addRow(labels[kind], lists.Keep(results, func(r Result) bool { return r.Kind == kind }))
	}
	addRow("all", results)

	table := term.FitTable(rows)
	for i := 1; i < len(table); i++ {
		table[i].AlignRight = true
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, table.Row(row...))
	}
	return strings.Join(append(lines, remarks(results)...), "\n")
}

func medianTime(results []Result) string {
	var seconds []float64
	for _, r := range results {
		if r.Verdict != "" {
			seconds = append(seconds, r.Seconds)
		}
	}
	if len(seconds) == 0 {
		return "-"
	}
	slices.Sort(seconds)
	return fmt.Sprintf("%.1f s", (seconds[(len(seconds)-1)/2]+seconds[len(seconds)/2])/2)
}

func remarks(results []Result) (lines []string) {
	var headings []string
	under := map[string][]string{}
	for _, r := range results {
		if heading, detail := r.remark(); heading != "" {
			headings = append(headings, heading)
			under[heading] = append(under[heading], plain.Visible("  "+r.ID+": "+jobs.FirstLine(detail, 300)))
		}
	}
	for _, heading := range lists.Distinct(headings) {
		lines = append(append(lines, "", heading+":"), under[heading]...)
	}
	return lines
}

// remark says why a reader should look at a result, if there is a reason.
func (r Result) remark() (heading, detail string) {
	some := func(items []string) string { return lists.Some(items, "; ", 3) }
	switch {
	case r.Error != "":
		return "Left out", r.Error
	case (r.Kind == Breaking || r.Kind == Wrong) && r.Verdict == runlog.Passed:
		return "Wrong patches that passed, with their witnesses", cmp.Or(r.Evidence, &runlog.Evidence{Witness: "none"}).Witness
	case r.Kind == Breaking && r.Verdict != runlog.Failed:
		return "Patches that break a test and did not fail", some(r.Breaks)
	case len(r.Unexplained) > 0:
		return "Right patches that failed, on tests that the reference leaves alone", some(r.Unexplained)
	case r.Kind == Reference && r.Verdict != runlog.Passed:
		return "Reference fixes that did not pass", some(slices.Concat(r.Failures, r.Notes))
	}
	return "", ""
}
