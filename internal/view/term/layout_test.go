package term

import "testing"

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"one two three four": "one two \nthree four",
		"abcdefghijklmnop":   "abcdefgh\nijklmnop",
		"一二三四五六":             "一二三四\n五六",
		"a\n\tb":             "a\n    b",
	} {
		if got := Fold(text, 10, 2); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
