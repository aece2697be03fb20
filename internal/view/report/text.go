package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"twa/internal/view/term"
)

// WriteText reports for a terminal: on the run if there is one, else on the sum and the dearest.
func (t *Total) WriteText(w io.Writer, style term.Style) error {
	out := textWriter{style: style, width: cmp.Or(style.Width, 160)}
	if t.Runs == 1 {
		run := t.dearest[0]
		out.figures(run.facts(), run.basis(), &run.Figures)
	} else {
		figures, characters := t.runTables()
		out.table(characters)
		out.table(figures)
		out.figures(t.facts(), t.basis(), &t.Figures)
	}
	_, err := io.WriteString(w, strings.TrimSuffix(out.String(), "\n"))
	return err
}

type textWriter struct {
	strings.Builder
	style term.Style
	width int
}

func (w *textWriter) figures(facts []fact, basis string, figures *Figures) {
	for _, f := range facts {
		w.WriteString(w.style.Faint(pad(f.Label, 9)) + f.Value + "\n")
	}
	w.WriteString("\n")
	for _, note := range []string{figures.heldBack(), basis} {
		if note != "" {
			w.WriteString(w.style.Faint(w.wrap(note, 0, 9)) + "\n\n")
		}
	}
	for _, t := range figures.tables("") {
		w.table(t)
	}
}

func (w *textWriter) table(t table) {
	w.WriteString(w.style.Bold(t.Title))
	if t.Note != "" {
		w.WriteString(w.style.Faint(" (" + t.Note + ")"))
	}
	w.WriteString("\n")

	rows := [][]string{t.Head}
	for _, r := range t.Rows {
		rows = append(rows, r.Cells)
	}
	columns, last := term.FitTable(rows), len(t.Head)-1
	for i := range min(t.Numeric, last) {
		columns[i].AlignRight = true
	}
	const indent = "  "
	for n, cells := range rows {
		folded := w.wrap(cells[last], len(indent)+columns.Offset(last), 3)
		line := indent + columns.Row(append(slices.Clone(cells[:last]), folded)...)
		if n == 0 {
			line = w.style.Faint(line)
		}
		w.WriteString(line + "\n")
	}
	w.WriteString("\n")
}

// wrap folds text into the columns after margin, and clips it to so many lines.
func (w *textWriter) wrap(text string, margin, most int) string {
	room := max(w.width-margin-1, 30)
	lines := strings.Split(term.Fold(text, room, 0), "\n")
	if len(lines) > most {
		lines = append(lines[:most-1], displaywidth.TruncateString(strings.Join(lines[most-1:], ""), room, "…"))
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n"+pad("", margin))
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(width-displaywidth.String(text), 0))
}
