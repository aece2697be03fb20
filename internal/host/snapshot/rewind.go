package snapshot

import (
	"context"
	"fmt"
	"time"

	"twa/internal/host/disk"
)

// Rewind is the way back to an earlier patch of the turn.
type Rewind struct {
	Changes []disk.Change
	// Doubtful is those of the changed files that a command wrote, and so perhaps the user.
	Doubtful []string
	// Left is the files that stay as they are, since the user may have saved them while a command ran.
	Left []string
	// Mixed is the files in which twa's change cannot be separated from the user's.
	Mixed []string
}

// PlanRewind returns what makes the turn's patch the wanted one, which Source
// has returned before, and keeps the work of others. It writes nothing in the workspace.
func (j *Journal) PlanRewind(ctx context.Context, want map[string]disk.Change) (plan Rewind) {
	j.mu.Lock()
	defer j.mu.Unlock()
	contents := j.store.contents(ctx)
	defer contents.close()
	for _, h := range histories(j.turn.Steps) {
		own := h.only(Step.inPatch)
		if len(own) == 0 {
			continue
		}
		c := Change{Path: own[0].Path, Before: own[0].Before, After: j.store.current(own[0].Path)}
		if own.has(Editor) || !j.Start.manifest.isProduct(j.store.root, c) {
			plan.add(contents, own, c.After, want[c.Path])
		}
	}
	return plan
}

func (r *Rewind) add(contents contents, own history, now version, want disk.Change) {
	name := own[0].Path
	rewound := func(steps history) (version, bool) {
		bare, ok := contents.without(steps, now)
		if !ok {
			return bare, false
		}
		return contents.carry(name, versionOf(want.Before), versionOf(want.After), bare)
	}
	deliberate := own.only(Step.deliberate)
	whole, wholeOK := rewound(own)
	target, ok := rewound(deliberate)
	switch {
	case !ok && len(deliberate) == 0:
		target = now
	case !ok && !wholeOK:
		r.Mixed = append(r.Mixed, name)
		return
	case !ok:
		target = whole
	}
	if wholeOK && target != whole {
		r.Left = append(r.Left, name)
	}
	before, beforeErr := contents.load(name, now)
	after, afterErr := contents.load(name, target)
	if target != now && beforeErr == nil && afterErr == nil { // what has no copy is in no patch either
		r.Changes = append(r.Changes, disk.Change{Path: name, Before: before, After: after})
		if own.last().Author != Editor && before.Exists {
			r.Doubtful = append(r.Doubtful, name)
		}
	}
}

// SaveAsUndo records changes that are about to be made as an undo of their own,
// and returns its id. Undoing that brings back what they replaced.
func (j *Journal) SaveAsUndo(ctx context.Context, changes []disk.Change) (id string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	// The snapshot holds nothing, but lets pruning treat the record like any other.
	snap := j.store.newSnapshot(manifest{Taken: time.Now()})
	turn := Turn{ID: snap.ID, Label: undoLabel + j.turn.Label, Started: snap.manifest.Taken, Ended: true, Idle: true, IsUndo: true}
	for _, c := range changes {
		if err := j.store.keep(ctx, j.files.known[c.Path].Ignored, c.Before); err != nil {
			return "", fmt.Errorf("save %s for undo: %w", c.Path, err)
		}
		turn.Steps = append(turn.Steps, Step{
			Path: c.Path, Before: versionOf(c.Before), After: versionOf(c.After), Author: Editor, Time: turn.Started,
		})
	}
	j.store.sumUp(ctx, &turn)
	if err := j.store.writing(ctx, snap.save); err != nil {
		return "", err
	}
	return turn.ID, j.store.saveTurn(ctx, turn)
}
