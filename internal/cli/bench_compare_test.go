package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
)

func TestBenchCompareReadsTokenWiseAgentsResults(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{
		"old/results.json": `[
			{"task": "a", "submitted": true, "tests_passed": true, "latency": 20.0, "llm_calls": 8, "input_tokens": 900, "output_tokens": 90, "cost_usd": 0.4},
			{"task": "b", "submitted": false, "tests_passed": true, "latency": 300.0}]`,
		"new.json": `[
			{"task": "a", "status": "pass", "latency": 5.0, "llm_calls": 1, "input_tokens": 90, "fresh_input_tokens": 90, "cost_usd": 0.1},
			{"task": "b", "status": "pass", "latency": 5.0, "llm_calls": 1, "input_tokens": 90, "fresh_input_tokens": 90, "cost_usd": 0.3}]`,
	})
	user := clitest.NewUser(t)
	user.Run(dir, "bench", "compare", "old/results.json", "new.json", "--markdown", "--html", "page.html").
		Expect(0, "| Passing attempts | 1 of 2 | 2 of 2 |", "| Fresh input | - | 90", "| Cost | -75.0% |", "old: 1 attempt with no usage")
	if page := testenv.Read(t, filepath.Join(dir, "page.html")); !strings.Contains(page, "Spending relative to old") {
		t.Errorf("the page lacks its chart:\n%s", page)
	}
	user.Run(dir, "bench", "compare", "--html", "new.json", "old").Expect(2, "would overwrite new.json")
	user.Run(dir, "bench", "compare", "--html", "page.html", "old").Expect(0)
	testenv.Write(t, filepath.Join(dir, "index.html"), "<h1>Mine</h1>")
	user.Run(dir, "bench", "compare", "--html", "index.html", "old").Expect(2, "index.html would be overwritten")
	user.Run(dir, "bench", "compare", "missing.json").Expect(2, "missing.json")
}
