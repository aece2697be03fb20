package agent

import (
	"context"

	"twa/internal/model"
	"twa/internal/runlog"
)

// Toolbox is the loop's whole view of the tools.
type Toolbox interface {
	// Specs describes the tools to the model.
	Specs() []model.Tool

	// Resolve returns the call as it will run: an alias becomes its target.
	Resolve(call model.Call) model.Call

	// Batch returns the function that runs the resolved calls of one reply, in
	// order. Whether a call runs may depend on how the earlier ones fared.
	Batch() CallFunc

	// Remark returns what the model should know once all the calls of a reply
	// have run, if anything. It is not asked for when the run ends.
	Remark(ctx context.Context) string

	// Spared returns what the latest results left out because earlier ones have it.
	Spared() string

	// Forget says that the model no longer has the earlier results in view.
	Forget()
}

// CallFunc carries out a call.
type CallFunc = func(ctx context.Context, call model.Call) Result

// Result is what comes of one call. A failure is a Result too, for the model to read.
type Result struct {
	Text    string
	Images  []model.Image
	IsError bool
	Outcome runlog.Outcome

	// Detail is what the tool has to tell Hooks.Call. The loop does not read it.
	Detail any

	// End, if set, ends the run once the reply's calls all have a result.
	End *runlog.End
}
