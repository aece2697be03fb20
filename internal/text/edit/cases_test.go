package edit

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// A recordedEdit is an edit that a real model wrote and a strict editor rejected.
type recordedEdit struct {
	ID, Kind, Path   string
	Before, Old, New string
	Want             string // apply, refuse or either
	After            string
	Also             []string
}

func recordedEdits(t testing.TB) []recordedEdit {
	var edits []recordedEdit
	for record := range strings.Lines(testenv.Read(t, testenv.Data(t, "edits/cases.jsonl"))) {
		var e recordedEdit
		if err := json.Unmarshal([]byte(record), &e); err != nil {
			t.Fatal(err)
		}
		edits = append(edits, e)
	}
	return edits
}

func TestRecordedEdits(t *testing.T) {
	const leastApplied = 78
	tally := map[string]int{}
	for _, e := range recordedEdits(t) {
		res, err := Replace(e.Before, e.Old, e.New, Options{Path: e.Path})
		outcome := "wrong"
		switch {
		case err != nil:
			outcome = "refused"
		case res.AlreadyApplied:
			outcome = "already applied"
		case e.Want == "refuse":
		case res.Text == e.After || slices.Contains(e.Also, res.Text):
			outcome = "right"
		case slices.Equal(content(splitLines(res.Text)), content(splitLines(e.After))):
			outcome = "right but for blank lines"
		}
		tally[e.Want+": "+outcome]++
		switch {
		case outcome == "wrong":
			t.Errorf("%s (%s): wrong change", e.ID, e.Kind)
		case e.Want == "apply" && outcome != "right", (e.Kind == "already-applied") != res.AlreadyApplied:
			t.Logf("%s (%s): %s", e.ID, e.Kind, outcome)
		}
	}
	t.Log(tally)
	if n := tally["apply: right"]; n < leastApplied {
		t.Errorf("%d edits applied byte for byte, want at least %d", n, leastApplied)
	}
}

func BenchmarkRecordedEdits(b *testing.B) {
	edits := recordedEdits(b)
	for i := 0; b.Loop(); i++ {
		e := edits[i%len(edits)]
		_, _ = Replace(e.Before, e.Old, e.New, Options{Path: e.Path})
	}
}
