package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Skipped is a file that gave no run.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// JSON writes {"runs": [...], "total": {...}, "skipped": [...]}, a run at a time.
type JSON struct {
	W     io.Writer
	begun bool
}

// Add writes one run.
func (j *JSON) Add(run *Run) error {
	before := ",\n    "
	if !j.begun {
		j.begun, before = true, "{\n  \"runs\": [\n    "
	}
	return j.write(before, "    ", run, "")
}

// Close ends the document.
func (j *JSON) Close(total *Total, skipped []Skipped) error {
	before := "\n  ],\n  \"total\": "
	if !j.begun {
		before = "{\n  \"runs\": [],\n  \"total\": "
	}
	total.rank()
	if err := j.write(before, "  ", total, ",\n"); err != nil {
		return err
	}
	return j.write("  \"skipped\": ", "  ", append([]Skipped{}, skipped...), "\n}\n")
}

func (j *JSON) write(before, margin string, value any, after string) error {
	data, err := json.MarshalIndent(value, margin, "  ")
	if err != nil {
		return err
	}
	// JSON lets DEL and the C1 controls through, and a terminal would obey them.
	var text strings.Builder
	for _, r := range string(data) {
		if r != '\n' && unicode.IsControl(r) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	_, err = io.WriteString(j.W, before+text.String()+after)
	return err
}
