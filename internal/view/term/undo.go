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
	case len(report.Turn.Changes)+len(report.Unclaimed) == 0:
		return s.Remark(label + " changed no files, so nothing was undone. Undo again for the turn before it.")
	case report.Complete() && len(report.Restored) == 0:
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
	if len(report.Vanished) > 0 && len(report.Restored) > 0 {
		row(s.Warn("!"), lists.Some(report.Vanished, ", ", 5), "ignored, and gone: if it was moved into a file above, put the work back to get it")
	}
	if len(report.Restored) > 0 {
		lines = append(lines, s.Remark("To put it back: twa undo "+report.RedoID)...)
	}
	return append(lines, s.Remark(snapshot.Uncovered)...)
}
