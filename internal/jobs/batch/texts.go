package batch

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"twa/internal/jobs"
	"twa/internal/view/term"
)

var (
	//go:embed opening.tmpl
	openingTemplate string
	//go:embed description.tmpl
	descriptionTemplate string
	//go:embed combined.tmpl
	combinedTemplate string
)

// opening is the task as the agent gets it at the start of a conversation.
func (w *worker) opening() string {
	s := w.series[w.job.Series]
	return render(openingTemplate, map[string]any{
		"Job": w.job, "Protected": w.Protected, "Opening": w.Opening, "Attempts": w.Result.Attempts, "Feedback": w.Feedback,
		"Repeats": s != nil && (s.open > 1 || w.ReuseDir != ""),
	})
}

// describe writes what a pull request for a validated job should say.
func describe(r *record, result Result, c change) string {
	cost := "Nothing."
	if result.Calls > 0 {
		cost = fmt.Sprintf("%s in %s.", billInWords(result.Bill), term.Plural(len(result.Attempts), "attempt"))
	}
	return render(descriptionTemplate, map[string]any{
		"Job": r.job, "Before": r.Before, "Result": result, "Omitted": c.omitted, "Steps": c.steps, "Evidence": c.evidence.Lines(), "Cost": cost,
	})
}

// describeCombined writes what a pull request for several jobs should say.
func describeCombined(r *record, result Result, members []Result) string {
	return render(combinedTemplate, map[string]any{
		"Job": r.job, "Result": result, "Members": members, "Conflicts": r.Conflicts, "Cost": Summary(members) + ".",
	})
}

func billInWords(bill jobs.Bill) string {
	return fmt.Sprintf("%s for %s to %s (%s tokens in, %s out)",
		bill.Cost(), term.Plural(bill.Calls, "call"), bill.Model, term.Count(bill.InputTokens), term.Count(bill.OutputTokens))
}

func render(text string, values map[string]any) string {
	var out strings.Builder
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	funcs := template.FuncMap{"join": strings.Join, "oneLine": oneLine, "prose": prose, "code": code, "fenced": block}
	parsed := template.Must(template.New("").Funcs(funcs).Parse(text))
	if err := parsed.Execute(&out, values); err != nil {
		panic(err) // the templates are part of the program
	}
	return out.String()
}
