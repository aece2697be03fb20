package strategy

import (
	"context"

	"twa/internal/runlog"
)

const (
	searchRounds = 8
	patchSteps   = 10
)

// search is after AutoCodeRover: read-only rounds of lookups, helped by coverage
// where a test fails, and then a patch step that gets only what they found.
func (a *attempt) search(ctx context.Context) (runlog.End, error) {
	return a.searchAndPatch(ctx, a.briefed())
}

func (a *attempt) searchAndPatch(ctx context.Context, first message) (runlog.End, error) {
	suspects, err := a.suspects(ctx, first)
	if err != nil {
		return runlog.End{}, err
	}
	places, notes, err := a.lookUp(ctx, "search", first.and(suspects))
	if err != nil {
		return runlog.End{}, err
	}
	if len(places) > 0 {
		first = a.task().and(a.showToEdit(places)).and(say(tagged("notes", notes)))
	}
	return a.editUntilPassing(ctx, first)
}

// lookUp has a role that can only read find the places to change. It may find none.
func (a *attempt) lookUp(ctx context.Context, name string, first message) (places []place, notes string, err error) {
	end, err := a.runRole(ctx, role{
		name: name, system: prompt(name, "gives-places"), tools: []string{"grep", "smart_reader"},
		steps: searchRounds, validate: a.mustName(&places),
	}, first)
	return places, end.Answer, err
}

// editUntilPassing has a role edit the code until the gate passes it.
func (a *attempt) editUntilPassing(ctx context.Context, first message) (runlog.End, error) {
	return a.runRole(ctx, role{
		name: "patch", system: prompt("patch", "gives-edit"), tools: editorTools(),
		steps: patchSteps, gated: true,
		validate: func(context.Context, string) (string, error) { return unless(len(a.changes) > 0, nothingChanged), nil },
	}, first)
}

func editorTools() []string { return []string{"smart_reader", "smart_editor", "submit"} }
