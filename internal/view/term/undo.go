package term

import (
	"twa/internal/base/lists"
	"twa/internal/host/snapshot"
	"twa/internal/text/plain"
)

const restoredShown = 20

// Undo reports what an undo did and did not take back.
func (s Style) Undo(report snapshot.Report) []string {
	label := "“" + plain.Text(report.Turn.Label) + "”"
	var lines []string
	switch {
	case report.Complete() && len(report.Restored)+len(report.InUse)+len(report.Vanished)+len(report.Checkouts)+len(report.Doubtful) == 0:
		return s.Remark("The files are already as they were before " + label + ".")
	case report.Complete():
		lines = s.Wrap("Undid "+label, "", "")
	default:
		lines = s.Wrap("Could not undo all of "+label, "", "")
	}
	row := func(mark, path, note string) {
		lines = append(lines, indent+mark+" "+plain.Visible(path)+" "+s.Faint(note))
	}
	for i, change := range report.Restored {
		if i == restoredShown {
			lines = append(lines, indent+s.Faint("… and "+Plural(len(report.Restored)-i, "more file")))
			break
		} else if change.Kind() == snapshot.Added {
			row(s.Good("✓"), change.Path, "removed")
		} else {
			row(s.Good("✓"), change.Path, "restored")
		}
	}
	for _, path := range report.Conflicts {
		row(s.Warn("!"), path, "left alone: it has changes that are not twa's")
	}
	for _, failed := range report.Failed {
		row(s.Bad("✗"), failed.Path, "not restored: "+plain.Text(failed.Reason))
	}
	for _, path := range report.Unclaimed {
		row(s.Warn("?"), path, "left alone: the turn never ended, so the change may be yours")
	}
	remark := func(paths []string, note string) {
		if len(paths) > 0 {
			row(s.Warn("!"), lists.Some(paths, ", ", 5), note)
		}
	}
	remark(report.Doubtful, "left alone: changed while a check or a background process ran, so it may be yours")
	remark(report.InUse, "left alone: ignored, and changed again since")
	remark(report.Vanished, "gone: ignored, and too large to keep a copy of")
	remark(report.Checkouts, "left alone: a repository that the turn checked out")
	return append(lines, s.undoHints(report)...)
}

func (s Style) undoHints(report snapshot.Report) (lines []string) {
	if len(report.Restored) > 0 {
		lines = s.Remark("To put it back: twa undo " + report.RedoID)
	}
	if len(report.Doubtful) > 0 {
		lines = append(lines, s.Remark("To take back what may be yours too: twa undo --unclaimed "+report.Turn.ID)...)
	}
	if len(report.Conflicts)+len(report.InUse) > 0 {
		lines = append(lines, s.Remark("For a file's earlier content: twa undo --versions FILE")...)
	}
	if report.EarlierID != "" {
		lines = append(lines, s.Remark("Undo stays at this turn. For the one before it: twa undo "+report.EarlierID)...)
	}
	return append(lines, s.Remark(snapshot.Uncovered)...)
}
