package term

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/runlog"
	"twa/internal/text/plain"
)

const labelWidth = 15

// Row is one line of the summary's table.
type Row struct {
	Label, Value string
}

// Summary is the end of a run: the final answer and a table. Extra rows, such
// as the trajectory's path, come last.
func (s Style) Summary(run runlog.Summary, extra ...Row) string {
	rows := []Row{
		{"Outcome", s.outcome(run.End)},
		{"Verdict", s.verdictWithChecks(run)},
		{"Model", plain.Text(run.Start.Model)},
		{"Latency", Duration(run.Duration())},
		{"LLM calls", Count(run.Calls)},
		{"Tool calls", Count(run.ToolCalls)},
		{"Tool errors", Count(run.ToolErrors)},
		{"Input tokens", Count(run.Usage.Input()) + estimated(run.Usage)},
		{"Output tokens", Count(run.Usage.Output) + estimated(run.Usage)},
		{"Cache", cacheFigures(run)},
		{"Cost", s.Bold(Cost(run)) + priceHint(run)},
	}
	if agent := run.Start.Agent; agent != "" && agent != "twa" { // another agent has neither twa's gate nor its prices
		rows[len(rows)-1].Value = s.Bold(Cost(run))
		rows = slices.DeleteFunc(rows, func(row Row) bool { return row.Label == "Verdict" })
	}
	if run.Start.Model == "" { // twa fix can do without one
		rows = slices.DeleteFunc(rows, func(row Row) bool { return row.Label == "Model" })
	}
	for _, row := range extra {
		rows = append(rows, Row{row.Label, plain.Visible(row.Value)})
	}

	var out strings.Builder
	if answer := strings.TrimSpace(plain.Text(run.End.Answer)); answer != "" {
		out.WriteString(answer + "\n\n")
	}
	for _, row := range rows {
		value := strings.ReplaceAll(row.Value, "\n", "\n"+strings.Repeat(" ", labelWidth))
		out.WriteString(s.Faint(fmt.Sprintf("%-*s ", labelWidth-1, row.Label)) + value + "\n")
	}
	return out.String()
}

func (s Style) outcome(end runlog.End) string {
	name := strings.ReplaceAll(plain.Text(string(end.Stop)), "_", " ")
	switch {
	case end.Stop == "":
		name = s.Bad("unfinished")
	case end.Stop.Done():
		name = s.Good(name)
	default:
		name = s.Bad(name)
	}
	if reason := strings.TrimSpace(plain.Text(end.Reason)); reason != "" {
		return name + ": " + reason
	}
	return name
}

// verdictWithChecks says what the verdict rests on, since a quiet run has no trace.
func (s Style) verdictWithChecks(run runlog.Summary) string {
	lines := []string{s.verdict(run.Verdict(), plain.Text(string(run.Verdict())))}
	if run.Verification == nil {
		return lines[0] + ": no check ran"
	}
	if s.Width > 0 {
		s.Width = max(s.Width-labelWidth+len(indent), 1)
	}
	for _, line := range s.Verification(*run.Verification)[1:] {
		lines = append(lines, strings.TrimPrefix(line, indent))
	}
	return strings.Join(lines, "\n")
}

func cacheFigures(run runlog.Summary) string {
	usage := run.Usage
	if usage.Estimated && usage.CacheRead+usage.CacheWrite == 0 {
		return "not reported"
	}
	return fmt.Sprintf("%s read (%s of input), %s written", Count(usage.CacheRead), Percent(usage.HitRate()), Count(usage.CacheWrite))
}

func priceHint(run runlog.Summary) string {
	if run.Unpriced {
		return " (add the model to pricing.yaml)"
	}
	return ""
}
