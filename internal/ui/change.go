package ui

import "twa/internal/runlog"

// Change words what changed between two replies of a past run. It is
// empty for any other event, and is not yet fit for a terminal.
func Change(event runlog.Event) string {
	switch event.Type {
	case runlog.TypeUndo:
		return "The user undid a turn."
	case runlog.TypeMode:
		return "The mode is now " + event.Text + "."
	case runlog.TypeModel:
		return "The model is now " + event.Model.ID + "."
	default:
		return ""
	}
}
