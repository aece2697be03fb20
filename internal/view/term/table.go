package term

import (
	"slices"
	"strings"
)

// Table lines up painted cells, by the room that they take on a screen.
type Table []Column

// Column is one column of a Table. One without width is left out.
type Column struct {
	Width      int
	AlignRight bool
}

const columnGap = 2

// FitTable returns a table that is just wide enough for rows.
func FitTable(rows [][]string) (t Table) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(t) {
				t = append(t, Column{})
			}
			t[i].Width = max(t[i].Width, Width(cell))
		}
	}
	return t
}

// Offset returns how far from the left a column starts.
func (t Table) Offset(column int) (offset int) {
	for _, c := range t[:column] {
		if c.Width > 0 {
			offset += c.Width + columnGap
		}
	}
	return offset
}

// Row lays out one cell for each of the first columns. A cell that is too wide
// stays whole, and pushes the next aside.
func (t Table) Row(cells ...string) string {
	var line strings.Builder
	used := 0
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		start, width := t.Offset(i), Width(cell)
		if t[i].AlignRight {
			start += max(t[i].Width-width, 0)
		}
		if used > 0 {
			start = max(start, used+columnGap)
		}
		line.WriteString(strings.Repeat(" ", start-used) + cell)
		used = start + width
	}
	return strings.TrimRight(line.String(), " ")
}

// Columns lays out a whole table. The widest columns wrap until it fits.
func (s Style) Columns(rows [][]string) (lines []string) {
	t := FitTable(rows)
	t.shrink(s.Width)
	for _, row := range rows {
		wrapped := [][]string{make([]string, len(row))}
		for i, cell := range row {
			for j, part := range (Style{Width: t[i].Width + 1}).Wrap(cell, "", "") {
				if j == len(wrapped) {
					wrapped = append(wrapped, make([]string, len(row)))
				}
				wrapped[j][i] = part
			}
		}
		for _, cells := range wrapped {
			lines = append(lines, t.Row(cells...))
		}
	}
	return lines
}

// Tabulate returns rows as a text of aligned columns, with no limit on its width.
func Tabulate(rows [][]string) string {
	var text strings.Builder
	t := FitTable(rows)
	for _, row := range rows {
		text.WriteString(t.Row(row...) + "\n")
	}
	return text.String()
}

// shrink narrows the widest columns to fit a screen. A width of 0 is no limit.
func (t Table) shrink(screen int) {
	const narrowest = 12
	for screen > 0 && t.Offset(len(t))-columnGap >= screen {
		widest := slices.MaxFunc(t, func(a, b Column) int { return a.Width - b.Width })
		if widest.Width <= narrowest {
			return
		}
		t[slices.Index(t, widest)].Width--
	}
}
