package plain

import (
	"errors"
	"strings"
	"testing"
)

func TestDecodeGoesByTheMark(t *testing.T) {
	for saved, want := range map[string]string{
		"":                                 "",
		"a":                                "a",
		BOM:                                "",
		BOM + "é\r\n" + BOM + "b\r\x1a":    "é\nb\n",
		BOM + "caf\xe9":                    "caf\xe9",
		"\xff\xfe\xe9\x00\r\x00\n\x00":     "é\n",
		"\xfe\xff\x00\xe9\xd8\x3d\xde\x00": "é😀",
	} {
		if got, err := Decode("f", []byte(saved)); got != want || err != nil {
			t.Errorf("%q reads as %q, %v; want %q", saved, got, err, want)
		}
	}
}

func TestDecodeRefusesToGuess(t *testing.T) {
	for saved, place := range map[string]string{"a\x00\n\x00": "f:1: ", "\x00a\x00\n": "f:1: ", "a\r\nb\x00c\x00": "f:2: "} {
		if _, err := Decode("f", []byte(saved)); !errors.Is(err, ErrZeroByte) || !strings.HasPrefix(err.Error(), place) {
			t.Errorf("%q gives %v, want a refusal at %s", saved, err, place)
		}
	}
}
