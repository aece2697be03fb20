package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"twa/internal/text/plain"
	"twa/internal/view/inline"
	"twa/internal/view/term"
)

const (
	editorRows = 10
	menuRows   = 6
	queuedRows = 3

	spinInterval = 120 * time.Millisecond
)

// draw prints lines, and below them the reply in progress, the editor and the status line.
func (t *terminal) draw(lines []string) {
	if t.view.mode == "" && t.view.waiting == "" && t.reader == nil { // still starting
		t.screen.Draw(lines, nil, inline.Point{})
		return
	}
	style := t.style()
	_, height := t.screen.Size()
	above := t.activityRows(style)
	editor, cursor := t.editorRows(style, max(min(editorRows, height/2), 1))
	below := t.footerRows(style)

	room := max(height-len(above)-len(editor)-len(below), 0)
	rows := slices.Concat(t.view.pending[max(len(t.view.pending)-room, 0):], above)
	cursor.Row += len(rows)
	t.screen.Draw(lines, slices.Concat(rows, editor, below), cursor)
}

// activityRows say what twa is doing, and what waits for its attention.
func (t *terminal) activityRows(style term.Style) (rows []string) {
	if t.view.waiting != "" && t.reader == nil && !t.gone {
		rows = t.spinnerRows(style)
	}
	for _, text := range t.queue[max(len(t.queue)-queuedRows, 0):] {
		rows = append(rows, style.Faint("  queued: "+strings.Join(strings.Fields(text), " ")))
	}
	if len(rows) == 0 {
		return nil
	}
	return append(rows, "")
}

func (t *terminal) spinnerRows(style term.Style) []string {
	elapsed := time.Since(t.since)
	style.Width -= 2
	rows, mark := []string{""}, style.Accent(term.Spinner(int(elapsed/spinInterval)))
	for _, row := range style.Remark(fmt.Sprintf("%s · %s · Esc stops", t.view.waiting, elapsed.Truncate(time.Second))) {
		rows, mark = append(rows, mark+" "+row), " "
	}
	if t.ticker == nil {
		t.ticker = time.AfterFunc(spinInterval, func() { t.update(func() { t.ticker = nil }) })
	}
	return rows
}

func (t *terminal) editorWidth() int {
	style := t.style()
	return max(style.Width-term.Width(t.prompt.label(style, t.view.mode))-1, 4)
}

// editorRows are at most limit rows around the cursor.
func (t *terminal) editorRows(style term.Style, limit int) ([]string, inline.Point) {
	editor := t.input.Editor
	if t.prompt.secret {
		editor.Set(t.masked(editor.Text()))
	}
	rows, cursor := editor.Layout(t.editorWidth())
	first := max(cursor.Row-limit+1, 0)
	rows = rows[first:min(first+limit, len(rows))]

	label := t.prompt.label(style, t.view.mode)
	margin := term.Width(label)
	if first > 0 {
		label = style.Faint(fmt.Sprintf("%-*s", margin, fmt.Sprintf("↑%d", first)))
	}
	for i := range rows {
		rows[i], label = label+rows[i], strings.Repeat(" ", margin)
	}
	return rows, inline.Point{Row: cursor.Row - first, Column: cursor.Column + margin}
}

func (t *terminal) masked(text string) string {
	if t.prompt.secret {
		return strings.Repeat("•", min(utf8.RuneCountInString(text), 32))
	}
	return strings.ReplaceAll(text, "\n", " ")
}

func (t *terminal) footerRows(style term.Style) (rows []string) {
	first := max(t.input.selected-menuRows+1, 0)
	var cells [][]string
	for i, choice := range t.input.menu[first:min(first+menuRows, len(t.input.menu))] {
		name := "  " + plain.Visible(choice.text)
		if first+i == t.input.selected {
			name = style.Accent("▸ " + plain.Visible(choice.text))
		}
		cells = append(cells, []string{name, style.Faint(choice.help)})
	}
	rows = term.Style{}.Columns(cells)
	if t.prompt.hint != "" {
		rows = append(rows, style.Remark(t.prompt.hint)...)
	}
	if t.view.mode != "" {
		rows = append(rows, style.Status(t.view.status))
	}
	return rows
}
