package run

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/host/snapshot"
	"twa/internal/runlog"
)

// ownTurns returns those of the run's turns that have not been pruned, newest first.
func (s *session) ownTurns() ([]snapshot.Turn, error) {
	turns, err := s.env.Workspace.Snapshots().Turns()
	return slices.DeleteFunc(turns, func(turn snapshot.Turn) bool { return !slices.Contains(s.turns, turn.ID) }), err
}

// announceUndone tells the model of the turns that `twa undo` has taken back.
func (s *session) announceUndone() {
	turns, _ := s.ownTurns() // an edit is checked against the file, whatever the model believes
	for _, turn := range turns {
		if turn.Undone && !slices.Contains(s.undone, turn.ID) {
			s.announce(turn, turn.Changes)
		}
	}
}

func (s *session) announce(turn snapshot.Turn, restored []snapshot.Change) {
	if turn.Undone {
		s.undone = append(s.undone, turn.ID)
		s.log.Append(runlog.Event{Type: runlog.TypeUndo, Text: turn.ID})
	}
	if len(restored) == 0 {
		return
	}
	const named = 20
	var paths []string
	for _, change := range restored[:min(len(restored), named)] {
		paths = append(paths, change.Path)
	}
	if len(restored) > named {
		paths = append(paths, fmt.Sprintf("%d more", len(restored)-named))
	}
	s.tell(fmt.Sprintf("The user undid your changes for %q in: %s.", turn.Label, strings.Join(paths, ", ")))
}
