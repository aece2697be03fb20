// Package turn is the work on one request of the user, which is also what undo
// takes back. A Turn holds the conversation (thread.go), writes its first message
// (opening.go) and judges what the model calls finished (judge.go). Package run
// builds it once, and hands it down to a strategy or drives it for a chat.
package turn

import (
	"context"
	"fmt"

	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/code/embedding"
	"twa/internal/code/summary"
	"twa/internal/config"
	"twa/internal/host/snapshot"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// Options are all that a turn works with.
type Options struct {
	Task  string // in the user's words
	Label string // names the turn in the list of those that can be undone

	Settings config.Settings
	Log      *runlog.Log
	Tools    tools.Options // with the workspace, the shell and the index

	// Main is the conversation that a resume or a chat goes on with.
	Main  *Thread
	Model Model
	// Others are the further models that a strategy needs, by id.
	Others map[string]Model

	// Summaries and, unless it is nil, Embeddings help to rank the code.
	Summaries  *summary.Book
	Embeddings *embedding.Ranker

	// OnlyLook keeps the opening from running any check.
	OnlyLook bool
	// MendAll has the gate demand that every check pass, whatever the task says.
	MendAll bool
	// FollowUp keeps from the opening what Main already holds.
	FollowUp bool
	// Since is the start of the turn from which the gate judges. If it is nil, that of the run is.
	Since *snapshot.Snapshot
}

// Turn is a request that is being worked on. One goroutine drives it.
type Turn struct {
	Options

	// Issue is the task as the model gets it, inside the instance template.
	Issue string
	// Start is the files as the turn found them.
	Start *snapshot.Snapshot
	Gate  *verify.Gate
	// Checks, if set, is what fails now, so that the opening need not find out again.
	Checks *verify.Briefing

	idle bool // the model has done nothing since the gate sent it back
}

// Begin saves the files for undo, and logs the start of a turn.
func Begin(ctx context.Context, options Options) (*Turn, error) {
	files := options.Tools.Workspace
	earlier := files.Base()
	start, err := files.BeginTurn(ctx, options.Label, options.Log.Notice)
	if err != nil {
		return nil, fmt.Errorf("save the files for undo: %w", err)
	}
	options.Log.Append(runlog.Event{Type: runlog.TypeTurn, Text: start.ID})
	if earlier == nil || earlier.Gaps() != start.Gaps() {
		options.Log.Notice(start.Gaps())
	}
	return &Turn{Options: options, Issue: options.Settings.Instance(options.Task), Start: start, Gate: NewGate(options)}, nil
}

// End records all that the turn has changed.
func (t *Turn) End(ctx context.Context) {
	if err := t.Tools.Workspace.EndTurn(ctx); err != nil {
		t.Log.Notice("This turn may not be undone in full: " + err.Error())
	}
}

// NewInstructions returns the user's AGENTS.md files for one conversation, within a share of the model's window.
func (o Options) NewInstructions() *brief.Instructions {
	return brief.NewInstructions(o.Settings.Folders.Config, o.Tools.Workspace.Root(), o.Log.Notice).Within(o.Model.Window)
}
