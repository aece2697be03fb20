package plain

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cleaned = map[string]string{
	"a\tb\nя 日本 🙂":                           "a\tb\nя 日本 🙂",
	"\x1b[1;31mred\x1b[0m":                   "red",
	"\x1b[?1049h\x1b[?1000h\x1b[2J\x1b[Hx":   "x",
	"\x1b]52;c;ZXZpbA==\x07x":                "x",
	"\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\": "a",
	"\x1bPq#0\x1b\\\x1b(B\x1bc\x1b7x":        "x",
	"\x1b]0;never ended\nnext":               "\nnext",
	"a\rb\b\a\x00\x7f\u009bc":                "abc",
	"\x1b\x1b[0m[0m":                         "[0m",
	"a\xffb\xd1":                             "a�b�",
}

func TestCleaningWhereverTheTextIsCut(t *testing.T) {
	for text, want := range cleaned {
		for cut := range len(text) {
			var s Stream
			if got := s.Clean(text[:cut]) + s.Clean(text[cut:]) + s.Flush(); got != want {
				t.Errorf("%q cut at %d: got %q, want %q", text, cut, got, want)
			}
		}
	}
}

func TestVisible(t *testing.T) {
	got := Visible("rm x\r\x1b[2Kls\u202e\u200b\xff\n\tя")
	if want := `rm x\r\x1b[2Kls\u202e\u200b\xff` + "\n\tя"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzNoControlCharacterSurvives(f *testing.F) {
	for text := range cleaned {
		f.Add(text)
	}
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	f.Fuzz(func(t *testing.T, text string) {
		for _, got := range []string{Text(text), Visible(text)} {
			if !utf8.ValidString(got) || strings.ContainsFunc(got, control) {
				t.Errorf("%q gave %q", text, got)
			}
		}
	})
}
