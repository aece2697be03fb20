package inline

import (
	"slices"
	"testing"
)

func TestKeysAreTheSameWhereverReadsAreCut(t *testing.T) {
	const data = "щ\x1b[1;5D\x1b[200~a\r\nb\x1b[31m\x1b[201~\x1b[99~\xff\x1b\r\x01\x1b"
	want := []Key{{Text: "щ"}, {Name: "word-left"}, {Text: "a\nb"}, {}, {}, {Name: "newline"}, {Name: "ctrl+a"}, {Name: "esc"}}
	for cut := range len(data) {
		var d decoder
		first, _ := d.feed(data[:cut])
		second, _ := d.feed(data[cut:])
		if got := append(append(first, second...), d.flush()); !slices.Equal(got, want) {
			t.Errorf("cut at %d: got %q, want %q", cut, got, want)
		}
	}
}

func TestEditingKeys(t *testing.T) {
	for want, keys := range map[string][]string{
		"one two\nthree ":     {"ctrl+w"},
		"one two\n":           {"ctrl+u"},
		"one twothree four":   {"home", "ctrl+u"},
		"one two\nfourthree ": {"ctrl+w", "home", "ctrl+y"},
		"one \nthree four":    {"home", "word-left", "ctrl+k"},
		"one two\nthree":      {"home", "word-right", "word-delete", "delete"},
	} {
		var e Editor
		e.Set("one two\nthree four")
		for _, name := range keys {
			e.Press(Key{Name: name})
		}
		if e.Text() != want {
			t.Errorf("%s: got %q, want %q", keys, e.Text(), want)
		}
	}
}

func TestRowsBreakBetweenWordsAndWideCharacters(t *testing.T) {
	var e Editor
	e.Set("ab cdef 日本語です\nxyz")
	rows, cursor := e.Layout(7)
	if want := []string{"ab ", "cdef 日", "本語で", "す", "xyz"}; !slices.Equal(rows, want) || cursor != (Point{4, 3}) {
		t.Errorf("got %q with the cursor at %v, want %q", rows, cursor, want)
	}
	if e.MoveRows(1, 7) || !e.MoveRows(-2, 7) || e.Before() != "ab cdef 日本" {
		t.Errorf("two rows up is after %q", e.Before())
	}
}
