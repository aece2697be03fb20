package run

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"twa/internal/config"
	"twa/internal/host/snapshot"
	"twa/internal/runlog"
)

// LogUndo adds to a run's log that one of its turns was taken back from outside, so
// that the run no longer counts as verified. A chat that is open notices by itself.
func LogUndo(folders config.Folders, root string, turn snapshot.Turn) error {
	if turn.IsUndo || !turn.Undone && !turn.PartlyUndone {
		return nil
	}
	path := logOfTurn(folders, root, turn.ID)
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	var log runlog.Log
	if _, err := log.Reopen(path); errors.Is(err, runlog.ErrInUse) {
		return nil
	} else if err != nil {
		return err
	}
	log.Append(runlog.Event{Type: runlog.TypeUndo, Text: turn.ID})
	// The time says which run --continue goes on with.
	return errors.Join(log.Close(), os.Chtimes(path, time.Time{}, info.ModTime()))
}

func logOfTurn(folders config.Folders, root, turnID string) string {
	for _, path := range runlog.Folder(folders.Runs()).List() {
		for event, err := range runlog.ReadFile(path) {
			if err != nil || event.Start != nil && event.Start.Workspace != root {
				break
			} else if event.Type == runlog.TypeTurn && event.Text == turnID {
				return path
			}
		}
	}
	return ""
}

// announcedUndos returns the undone turns that the model has been told of. LogUndo tells it nothing.
func announcedUndos(events []runlog.Event) (told []string) {
	var untold []string
	for _, event := range events {
		switch event.Type {
		case runlog.TypeStart:
			untold = nil
		case runlog.TypeUndo:
			untold = append(untold, event.Text)
		case runlog.TypeMessage:
			told, untold = append(told, untold...), nil
		default:
		}
	}
	return told
}

// announceUndone tells the model of the turns that `twa undo` has taken back.
func (s *session) announceUndone() {
	turns, _ := s.env.Workspace.Snapshots().Turns() // an edit is checked against the file, whatever the model believes
	for _, turn := range turns {
		if slices.Contains(s.turns, turn.ID) && !slices.Contains(s.undone, turn.ID) && (turn.Undone || turn.PartlyUndone) {
			s.announce(turn, turn.Changes)
		}
	}
}

func (s *session) announce(turn snapshot.Turn, restored []snapshot.Change) {
	if (turn.Undone || turn.PartlyUndone) && !slices.Contains(s.undone, turn.ID) {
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
