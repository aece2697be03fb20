package secret

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMask(t *testing.T) {
	m := New("sk-0123456789", " 456789abcdefgh\n", "ollama", "")
	for text, want := range map[string]string{
		"a sk-0123456789 b sk-0123456789": "a [secret] b [secret]",
		"sk-0123456789abcdefgh!":          "[secret]!",
		"ollama serve sk-012":             "ollama serve sk-012",
	} {
		if got := m.Mask(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNilMaskerHidesNothing(t *testing.T) {
	var m *Masker
	if got := m.Mask("a") + m.Stream().Mask("b"); got != "ab" {
		t.Errorf("got %q", got)
	}
}

func TestStreamHoldsBackOnlyAPossibleSecret(t *testing.T) {
	s := New("sk-0123456789").Stream()
	for _, step := range [][2]string{{"key sk-01", "key "}, {"23456789.", "[secret]."}, {"sk", ""}, {"y", "sky"}} {
		if got := s.Mask(step[0]); got != step[1] {
			t.Errorf("%q: got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestStreamEqualsMaskWhereverItIsCut(t *testing.T) {
	m := New("abababababab", "ababababababcc", "ccccccababab")
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "ab", "ababab", "ccc", "c", " "})).Draw(t, "chunks")
		s, got := m.Stream(), ""
		for _, chunk := range chunks {
			got += s.Mask(chunk)
		}
		if got, want := got+s.Flush(), m.Mask(strings.Join(chunks, "")); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
