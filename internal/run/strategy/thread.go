package strategy

import (
	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
)

// Thread is a conversation and its tools.
type Thread struct {
	*agent.Agent

	Toolbox *tools.Set
}

// Show tells the tools of code that the model gets by other means.
func (t *Thread) Show(excerpts []brief.Excerpt) {
	for _, excerpt := range excerpts {
		t.Toolbox.Shown(excerpt.Path, excerpt.Start, excerpt.End)
	}
}

// Bind hands the conversation to a model.
func (t *Thread) Bind(m Model) {
	t.Model, t.Params, t.Window, t.Toolbox.Window = m.Client, m.Params, m.Window, m.Window
}
