package secret

import (
	"encoding/json"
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
	s := New("sk-0123456789").Known().Stream()
	for _, step := range [][2]string{{"key sk-01", "key "}, {"23456789.", "[secret]."}, {"sk", ""}, {"y", "sky"}} {
		if got := s.Mask(step[0]); got != step[1] {
			t.Errorf("%q: got %q, want %q", step[0], got, step[1])
		}
	}
}

func TestStreamEqualsMaskWhereverItIsCut(t *testing.T) {
	m := New("abababababab", "ababababababcc", "ccccccababab", "abc\nabc\nabcabc")
	pieces := []string{
		"a", "b", "ab", "ababab", "ccc", "c", " ", "\n", "abc\nabc\n", `\n`, `"`, "API_TOKEN=", "ghp_", noise, "://u:", "@",
		marker("BEGIN"), marker("END"), keyLine, keyLine + "\n", "AbC9\n",
	}
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "chunks")
		for _, m := range []*Masker{m, m.Known()} {
			s, got := m.Stream(), ""
			for _, chunk := range chunks {
				got += s.Mask(chunk)
			}
			if got, want := got+s.Flush(), m.Mask(strings.Join(chunks, "")); got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func TestStreamHoldsLittleOfAnEndlessLine(t *testing.T) {
	for _, start := range []string{"", "ghp_", marker("BEGIN") + "\n"} {
		s := New().Stream()
		s.Mask(start)
		for range 100 {
			if s.Mask(strings.Repeat(noise, 100)); len(s.held) > 2*maxHeld {
				t.Fatalf("after %q it holds %d bytes", start, len(s.held))
			}
		}
	}
}

func TestWhatTheModelMadeUpIsNotHidden(t *testing.T) {
	m := New("known-" + noise)
	m.ExemptJSON(`{"new": "token = \"ghp_` + noise + `\"\nkey = \"known-` + noise + `\""}`)
	m.LearnFile(".env", "GITHUB_TOKEN=ghp_"+noise)
	if got, want := m.Mask("ghp_"+noise+" gho_"+noise+" known-"+noise), "ghp_"+noise+" [secret] [secret]"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAdded(t *testing.T) {
	old, fresh := "ghp_"+noise, "gho_"+noise
	if got := New().Added(old, fresh+" "+old+" "+fresh); len(got) != 1 || got[0] != fresh {
		t.Errorf("got %q", got)
	}
	if m := New(); m.AddedByPatch("-a "+old+"\n+b "+old+"\n "+fresh+"\n") || !m.AddedByPatch(" a\n+"+old+"\n") {
		t.Error("only a patch's new secrets count")
	}
}

func TestMaskJSON(t *testing.T) {
	document := `{ "a": "\u00e9\nghp_` + noise + `", "password": "a1b2c3d4e5",  "b": ["token", "` + noise + `", "\/"] }`
	want := `{ "a": "é\n[secret]", "password": "[secret]",  "b": ["token", "` + noise + `", "\/"] }`
	if got := New().Strict().MaskJSON(document); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzMaskJSON(f *testing.F) {
	f.Add(`a"b\`, "password", "a1b2c3d4e5")
	f.Add(marker("BEGIN")+keyLine, "x://", "=")
	f.Fuzz(func(t *testing.T, text, key, value string) {
		document, _ := json.Marshal([]any{text + noise, map[string]string{key: value}})
		if got := New(noise).Strict().MaskJSON(string(document)); !json.Valid([]byte(got)) || strings.Contains(got, noise) {
			t.Errorf("%s became %s", document, got)
		}
	})
}

// BenchmarkRepeats has the texts on which a search that reads a part twice would take quadratic time.
func BenchmarkRepeats(b *testing.B) {
	for _, unit := range []string{"sk-", "token=", "a:", "x://", "eyJ.", marker("BEGIN"), "Bearer ", " ", "token:'", "="} {
		b.Run(unit, func(b *testing.B) {
			text, m := strings.Repeat(unit, 1<<20/len(unit)), New(noise)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.Mask(text)
			}
		})
	}
}
