// Package review has a model look for faults in a change. twa gathers what a reviewer
// would look up, the definitions around the diff and their callers, so that one call
// is enough as a rule. It changes no file and runs none of the project's code.
package review

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/agent"
	"twa/internal/agent/tools"
	"twa/internal/model"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/verify"
)

//go:embed prompt.txt
var prompt string

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Blocking Severity = "blocking"
	Warning  Severity = "warning"
	Nit      Severity = "nit"
)

var severities = []Severity{Blocking, Warning, Nit}

// Finding is one fault. Scripts depend on its JSON.
type Finding struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

// Report is what came of a review.
type Report struct {
	Findings []Finding `json:"findings"` // the gravest first
	// Skipped names the changed files that the model did not get, each with the reason.
	Skipped []string `json:"not_reviewed,omitempty"`
}

// Blocks reports whether a finding is blocking.
func (r Report) Blocks() bool { return len(r.Findings) > 0 && r.Findings[0].Severity == Blocking }

// Run reviews changes with the model, the log and the tools of o, in conversations of their own. The
// End is done only if all that could be sent was reviewed. BeforePart is called before each conversation.
func Run(ctx context.Context, o turn.Options, changes verify.Changes, beforePart func()) (Report, runlog.End) {
	report := Report{Findings: []Finding{}}
	o.Log.Waiting("gathering the change")
	parts, skipped, err := gather(ctx, o, changes)
	if report.Skipped = skipped; err != nil {
		return report, agent.Ending(ctx, err)
	}
	end := runlog.End{Stop: runlog.Submitted}
	for i := 0; i < len(parts) && end.Stop.Done(); i++ {
		beforePart()
		end = reviewPart(ctx, o, parts[i], func(found []Finding) { report.Findings = append(report.Findings, found...) })
	}
	slices.SortFunc(report.Findings, func(a, b Finding) int {
		graver := slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
		return cmp.Or(graver, strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	report.Findings = slices.Compact(report.Findings)
	return report, end
}

func reviewPart(ctx context.Context, o turn.Options, text string, found func([]Finding)) runlog.End {
	// Without a language server and MCP servers, nothing that the model can call runs any code.
	o.Tools.Code, o.Tools.Extra = nil, []tools.Tool{reportTool(found)}
	thread, err := turn.NewThread(turn.ThreadOptions{
		Name: "review", Log: o.Log, Model: o.Model, System: prompt, Instructions: o.NewInstructions(),
		ToolNames: []string{"grep", "smart_reader"}, Tools: o.Tools,
	})
	if err != nil {
		return agent.Ending(ctx, err)
	}
	thread.Begin()
	thread.Say(text, "")
	return thread.Run(ctx, agent.Hooks{Judge: func(_ context.Context, proposed runlog.End) agent.Result {
		if proposed.Stop == runlog.Answered { // prose may hold a blocking finding, so it never counts as none
			return agent.Result{Text: "Call report, with an empty list if you found nothing.", IsError: true}
		}
		return agent.Result{Text: "Reported.", End: &proposed}
	}})
}

func reportTool(found func([]Finding)) tools.Tool {
	return tools.Tool{
		Kind: tools.Lookup, // no failed read holds it back
		Spec: model.Tool{Name: "report", Description: "Finish with the findings, if any.", Schema: []byte(
			`{"type":"object","properties":{"findings":{"type":"array","items":{"type":"object","properties":{"file":{"type":"string"},` +
				`"line":{"type":"integer"},"severity":{"type":"string","enum":["blocking","warning","nit"]},"message":{"type":"string"}},` +
				`"required":["file","line","severity","message"]}}},"required":["findings"]}`)},
		Run: func(_ context.Context, set *tools.Set, args json.RawMessage) (agent.Result, error) {
			findings, err := readFindings(set, args)
			if err != nil {
				return agent.Result{}, err
			}
			found(findings)
			return agent.Result{End: &runlog.End{Stop: runlog.Submitted}}, nil
		},
	}
}

// readFindings forgives a list or a number that comes as a string, but guesses no severity.
func readFindings(set *tools.Set, args json.RawMessage) (findings []Finding, _ error) {
	list := gjson.GetBytes(args, "findings")
	if list.Type == gjson.String && gjson.Valid(list.Str) {
		list = gjson.Parse(list.Str)
	}
	if !list.IsArray() {
		return nil, errors.New("findings must be a list")
	}
	for i, item := range list.Array() {
		file := cmp.Or(item.Get("file").Str, item.Get("path").Str)
		finding := Finding{
			File: set.Workspace.Name(file), Line: max(int(item.Get("line").Int()), 1),
			Severity: Severity(strings.ToLower(item.Get("severity").Str)), Message: set.Secrets.Mask(strings.TrimSpace(item.Get("message").Str)),
		}
		if file == "" || finding.Message == "" || !slices.Contains(severities, finding.Severity) {
			return nil, fmt.Errorf("finding %d needs a file, a message, and the severity blocking, warning or nit", i+1)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}
