package inline

import (
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
)

// Editor holds text that is being typed. It moves and deletes by whole
// characters, as a reader sees them. The zero value is ready.
type Editor struct {
	text   string
	cursor int
	killed string
}

// Text is all that has been typed.
func (e *Editor) Text() string { return e.text }

// Before is the text in front of the cursor.
func (e *Editor) Before() string { return e.text[:e.cursor] }

// Set replaces the text and puts the cursor at its end.
func (e *Editor) Set(text string) { e.text, e.cursor = text, len(text) }

// Replace puts text in the place of the n bytes in front of the cursor.
func (e *Editor) Replace(n int, text string) {
	e.text = e.text[:e.cursor-n] + text + e.text[e.cursor:]
	e.cursor += len(text) - n
}

// Press applies an editing key, and ignores any other.
func (e *Editor) Press(key Key) {
	switch key.Name {
	case "":
		e.Replace(0, key.Text)
	case "newline", "ctrl+j":
		e.Replace(0, "\n")
	case "left", "ctrl+b":
		e.cursor = e.previous()
	case "right", "ctrl+f":
		e.cursor = e.next()
	case "word-left":
		e.cursor = e.wordStart()
	case "word-right":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = e.lineStart()
	case "end", "ctrl+e":
		e.cursor = e.lineEnd()
	case "backspace":
		e.cut(e.previous(), e.cursor)
	case "delete", "ctrl+d":
		e.cut(e.cursor, e.next())
	case "ctrl+w":
		e.killed = e.cut(e.wordStart(), e.cursor)
	case "word-delete":
		e.killed = e.cut(e.cursor, e.wordEnd())
	case "ctrl+u":
		e.killed = e.cut(min(e.lineStart(), e.previous()), e.cursor)
	case "ctrl+k":
		e.killed = e.cut(e.cursor, max(e.lineEnd(), e.next()))
	case "ctrl+y":
		e.Replace(0, e.killed)
	}
}

// Clear empties the editor. Ctrl+Y brings the text back.
func (e *Editor) Clear() { e.killed = e.cut(0, len(e.text)) }

func (e *Editor) cut(from, to int) string {
	gone := e.text[from:to]
	e.text, e.cursor = e.text[:from]+e.text[to:], from
	return gone
}

func (e *Editor) previous() int {
	last := 0
	for characters := displaywidth.StringGraphemes(e.Before()); characters.Next(); {
		last = len(characters.Value())
	}
	return e.cursor - last
}

func (e *Editor) next() int {
	if characters := displaywidth.StringGraphemes(e.text[e.cursor:]); characters.Next() {
		return e.cursor + len(characters.Value())
	}
	return e.cursor
}

func isNotSpace(r rune) bool { return !unicode.IsSpace(r) }

func (e *Editor) wordStart() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.Before(), unicode.IsSpace), isNotSpace))
}

func (e *Editor) wordEnd() int {
	return len(e.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.text[e.cursor:], unicode.IsSpace), isNotSpace))
}

func (e *Editor) lineStart() int { return strings.LastIndexByte(e.Before(), '\n') + 1 }

func (e *Editor) lineEnd() int {
	line, _, _ := strings.Cut(e.text[e.cursor:], "\n")
	return e.cursor + len(line)
}

// Point is a place on the screen, counted from 0.
type Point struct{ Row, Column int }

// Layout breaks the text into rows of the given width, and finds the cursor in them.
func (e *Editor) Layout(width int) (rows []string, cursor Point) {
	e.walk(width, func(offset int, at Point, shown string) {
		if at.Row == len(rows) {
			rows = append(rows, "")
		}
		rows[at.Row] += shown
		if offset <= e.cursor {
			cursor = at
		}
	})
	return rows, cursor
}

// MoveRows moves the cursor up or down, and reports whether there is such a row.
func (e *Editor) MoveRows(by, width int) (moved bool) {
	_, from := e.Layout(width)
	e.walk(width, func(offset int, at Point, _ string) {
		if at.Row == from.Row+by && at.Column <= from.Column {
			e.cursor, moved = offset, true
		}
	})
	return moved
}

// walk visits each character and the end of the text. Rows break between words where they can.
func (e *Editor) walk(width int, visit func(offset int, at Point, shown string)) {
	var at Point
	offset := 0
	for characters := displaywidth.StringGraphemes(e.text); characters.Next(); offset += len(characters.Value()) {
		shown, size := characters.Value(), characters.Width()
		switch shown {
		case "\n":
			visit(offset, at, "")
			at = Point{Row: at.Row + 1}
			continue
		case "\t":
			shown, size = "    ", 4
		}
		if at.Column > 0 && at.Column+max(size, e.wordWidth(offset, width)) > width {
			at = Point{Row: at.Row + 1}
		}
		visit(offset, at, shown)
		at.Column += size
	}
	visit(offset, at, "")
}

// wordWidth measures the word that starts at offset and the space after it, if one starts there and can fit a row.
func (e *Editor) wordWidth(offset, width int) int {
	if e.text[offset-1] != ' ' {
		return 0
	}
	word := e.text[offset:]
	if end := strings.IndexAny(word, " \t\n"); end >= 0 {
		word = word[:end]
	}
	if size := displaywidth.String(word) + 1; size <= width {
		return size
	}
	return 0
}
