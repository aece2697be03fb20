package tools

import (
	"context"

	"twa/internal/agent"
	"twa/internal/model"
	"twa/internal/runlog"
)

var submitTool = define(Finish, model.Tool{
	Name:        "submit",
	Description: "Run the tests and linters, and finish unless they show a new failure.",
	Schema: []byte(`{"type":"object","properties":{"explanation":{"type":"string","description":"one sentence"},` +
		`"refactor":{"type":"boolean","description":"no behaviour changes"}},"required":["explanation"]}`),
}, (*Set).submit)

// submitWithoutGate describes submit when the model must not count on twa's checks.
const submitWithoutGate = "Finish."

// A missing explanation is forgiven: it is not worth a model call.
type submitArgs struct {
	Explanation string `arg:"explanation,message"`
	Refactor    bool   `arg:"refactor"`
}

// submit only proposes the end. Whoever runs the loop judges the work, in agent.Hooks.Judge.
func (*Set) submit(_ context.Context, args submitArgs) (agent.Result, error) {
	end := runlog.End{Stop: runlog.Submitted, Answer: args.Explanation, Refactor: args.Refactor}
	return agent.Result{Text: "Submitted.", End: &end}, nil
}
