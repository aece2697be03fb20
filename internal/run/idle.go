package run

import (
	"context"

	"twa/internal/host/shell"
	"twa/internal/host/snapshot"
)

// idleness keeps out of a turn what changes while twa only waits, for the model
// or for approval. In a chat that is the user at work in their editor, and undo
// must not take it back. After a failure the changes stay the turn's.
type idleness struct {
	start *snapshot.Snapshot

	waiting    bool
	background bool // a command of this turn may still be writing
}

func (i *idleness) begin(ctx context.Context) {
	if !i.background && !i.waiting {
		_, err := i.start.Checkpoint(ctx)
		i.waiting = err == nil
	}
}

func (i *idleness) end(ctx context.Context) {
	if i.waiting {
		i.waiting = false
		_ = i.start.Disown(context.WithoutCancel(ctx))
	}
}

func (i *idleness) observe(ran shell.Result) {
	i.background = i.background || len(ran.Running) > 0 || ran.ExitCode == shell.StillRunning
}
