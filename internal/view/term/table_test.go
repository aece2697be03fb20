package term

import "testing"

func TestTableMeasuresWhatIsSeen(t *testing.T) {
	got := Tabulate([][]string{{"name", "", "n"}, {"日本語", "", "1"}, {"\x1b[1mb\x1b[0m", "", "22"}, {"c", "", ""}})
	if want := "name    n\n日本語  1\n\x1b[1mb\x1b[0m       22\nc\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRowKeepsACellThatIsTooWide(t *testing.T) {
	table := Table{{Width: 3}, {Width: 4, AlignRight: true}, {}}
	for id, want := range map[string]string{"a": "a      $1  ok", "abcdefgh": "abcdefgh  $1  ok"} {
		if got := table.Row(id, "$1", "ok"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
