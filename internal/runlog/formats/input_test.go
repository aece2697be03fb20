package formats

import (
	"io"
	"strings"
	"testing"
)

type endlessText struct{}

func (endlessText) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", len(p))), nil }

func TestAnEndlessLineIsRefused(t *testing.T) {
	for _, start := range []string{
		`{"type":"user","sessionId":"s","message":{"content":"`,
		`{"type":"start","start":{"format":1,"task":"`,
		`{"info":{"mini_version":"1"},"messages":[{"role":"user","content":"`,
	} {
		var faults []string
		for run, err := range Decode("endless", io.MultiReader(strings.NewReader(start), endlessText{})) {
			if err != nil {
				t.Fatal(err)
			}
			faults = append(faults, run.Record().Warnings...)
		}
		if len(faults) != 1 || !strings.Contains(faults[0], "longer than 64 MiB") {
			t.Errorf("%s: %q", start, faults)
		}
	}
}

func TestAnEndlessLineOfNoKnownFormatIsNamed(t *testing.T) {
	for _, start := range []string{"", `{"note":"`} {
		for _, err := range Decode("endless", io.MultiReader(strings.NewReader(start), endlessText{})) {
			if err == nil || !strings.Contains(err.Error(), "first line is longer than 64 MiB") {
				t.Errorf("%s: %v", start, err)
			}
		}
	}
}
