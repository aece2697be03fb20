package batch

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"

	"twa/internal/host/snapshot"
	"twa/internal/view/term"
)

var (
	//go:embed opening.tmpl
	openingTemplate string
	//go:embed description.tmpl
	descriptionTemplate string
)

// opening is the task as the agent gets it at the start of a conversation.
func opening(r *record) string {
	return render(openingTemplate, map[string]any{"Job": r.job, "Protected": r.Protected, "Opening": r.Opening, "Attempts": r.Result.Attempts, "Feedback": r.Feedback})
}

// describe writes what a pull request for a validated job should say.
func describe(r *record, result Result, omitted []snapshot.Omission) string {
	cost := fmt.Sprintf("%s for %s to %s (%s tokens in, %s out) in %s.", result.Cost(), term.Plural(result.Calls, "call"), result.Model,
		term.Count(result.InputTokens), term.Count(result.OutputTokens), term.Plural(len(result.Attempts), "attempt"))
	return render(descriptionTemplate, map[string]any{"Job": r.job, "Before": r.Before, "Result": result, "Omitted": omitted, "Cost": cost})
}

func render(text string, values map[string]any) string {
	var out strings.Builder
	parsed := template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "prose": prose, "code": code, "fenced": block}).Parse(text))
	if err := parsed.Execute(&out, values); err != nil {
		panic(err) // the templates are part of the program
	}
	return out.String()
}
