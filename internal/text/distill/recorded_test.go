package distill

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	text "twa/internal/text/plain"
)

// TestRecordedOutputs checks real output with patterns of its own, not the package's rules.
func TestRecordedOutputs(t *testing.T) {
	var (
		failedTest = regexp.MustCompile(`(?m)^(?:FAILED|ERROR) \S+::(\w+)|^(?:FAIL|ERROR): (\w+) \(|^_+ \S+\.py:(\w+) _+$`)
		errorLine  = regexp.MustCompile(`(?m)^(?:E +)?([\w.]+(?:Error|Exception|Warning|Configured)(?:: .{1,60}|$))`)
		totals     = regexp.MustCompile(`(?m)^=.* in [\d.]+ ?s.*=$|^Ran \d+ tests?.*|^OK\b.*|^FAILED \(.*|tests finished.*|^Successfully installed .{1,60}`)
	)
	dir := testenv.Data(t, "outputs")
	before, after, most := 0, 0, 0
	for record := range strings.Lines(testenv.Read(t, filepath.Join(dir, "index.jsonl"))) {
		var run struct{ File, Command string }
		if err := json.Unmarshal([]byte(record), &run); err != nil {
			t.Fatal(err)
		}
		t.Run(run.File, func(t *testing.T) {
			output := text.Text(testenv.Read(t, filepath.Join(dir, run.File)))
			got := distilled(t, output, Options{Command: run.Command, Root: "/testbed"}).Text
			n := realTokens(t, got)
			before, after, most = before+realTokens(t, output), after+n, max(most, n)
			if all := totals.FindAllString(output, -1); all != nil {
				wantAll(t, got, all[len(all)-1])
			}
			if !strings.Contains(run.File, "-fail-") || strings.Contains(got, "more failures ...]") {
				return
			}
			for _, m := range failedTest.FindAllStringSubmatch(output, -1) {
				wantAll(t, got, m[1]+m[2]+m[3])
			}
			for _, m := range errorLine.FindAllStringSubmatch(output, -1) {
				wantAll(t, got, m[1])
			}
		})
	}
	t.Logf("%d tokens became %d; the largest result has %d", before, after, most)
}
