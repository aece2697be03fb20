package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

// userWithARun has solved one task, under the run id "nightly".
func userWithARun(t *testing.T) (*clitest.User, string) {
	t.Helper()
	server := modeltest.Serve(t, modeltest.Use("bash", map[string]any{"command": "touch made"}), modeltest.Use("submit", map[string]any{"explanation": "Made."}))
	user, dir := clitest.NewUser(t, server.Env(modeltest.Anthropic)...), testenv.Repo(t, map[string]string{"a.txt": "a\n"})
	user.Run(dir, "--run-id", "nightly", "--verify", "test -e made", "Make a file.").Expect(0)
	return user, dir
}

const foreignRun = `{"info":{"mini_version":"1"},"messages":[{"role":"user","content":"The key is orange-marmalade-jar."},` +
	`{"role":"assistant","content":"Done.","extra":{"response":{"usage":{"prompt_tokens":7,"completion_tokens":3}}}}]}`

type reported struct {
	Runs    []map[string]any
	Skipped []map[string]string
}

func reportOf(t *testing.T, p *clitest.Process) (r reported) {
	t.Helper()
	if err := json.Unmarshal([]byte(p.Stdout), &r); err != nil {
		t.Fatalf("%v in %s", err, p.Stdout)
	}
	return r
}

func TestReportAgreesWithTheMetricsOfTheRun(t *testing.T) {
	user, dir := userWithARun(t)
	var metrics map[string]any
	if err := json.Unmarshal([]byte(testenv.Read(t, filepath.Join(dir, "METRICS.json"))), &metrics); err != nil {
		t.Fatal(err)
	}
	for _, name := range [][]string{nil, {"nightly"}, {user.Config("last_twa_run.traj.json")}} {
		run := reportOf(t, user.Run(dir, append([]string{"report", "--json"}, name...)...).Expect(0)).Runs[0]
		if run["calls"] != 2.0 || run["input_tokens"] != metrics["total_input_tokens"] || run["output_tokens"] != metrics["total_output_tokens"] || run["verdict"] != "passed" {
			t.Errorf("%s: %v, but the metrics are %v", name, run, metrics)
		}
	}
	user.Run(dir, "report", "--html", "out/page.html").Expect(0)
	if page := testenv.Read(t, filepath.Join(dir, "out/page.html")); !strings.Contains(page, "touch made") {
		t.Error(page)
	}
}

func TestReportNamesWhatItCannotRead(t *testing.T) {
	user := clitest.NewUser(t)
	dir := testenv.Dir(t, map[string]string{"runs/whole.json": foreignRun, "runs/cut.json": strings.TrimSuffix(foreignRun, "]}"), "runs/notes.md": "Notes."})
	user.Run(dir, "report").Expect(1, "there is no run")
	user.Run(dir, "report", "runs/notes.md").Expect(1, "skipped runs/notes.md", "found no run")
	user.Run(dir, "report", "runs", "--html", "runs/whole.json").Expect(2, "one of the runs")
	user.Run(dir, "report", "--html", "runs/whole.json", "runs/cut.json").Expect(2, "holds a run")

	r := reportOf(t, user.Run(dir, "report", "runs", "--json").Expect(0, "cut.json: the log is cut off", "skipped runs/notes.md"))
	if cost, stated := r.Runs[0]["cost_usd"]; len(r.Runs) != 2 || len(r.Skipped) != 1 || r.Runs[0]["input_tokens"] != 7.0 || cost != nil || !stated {
		t.Errorf("%+v", r)
	}
}

func TestARunKeptInTwoFormatsCountsOnce(t *testing.T) {
	const metered = `{"type":"start","start":{"agent":"command"}}
{"type":"spend","conversation":"main","spend":{"usage":{"fresh":7,"output":3},"cost_usd":0.5}}`
	user := clitest.NewUser(t)
	dir := testenv.Dir(t, map[string]string{"1/run.jsonl": metered, "1/trajectory.json": foreignRun, "2/trajectory.json": foreignRun})
	if r := reportOf(t, user.Run(dir, "report", ".", "--json").Expect(0, "the same run as run.jsonl")); len(r.Runs) != 2 || r.Runs[0]["cost_usd"] != 0.5 {
		t.Errorf("%+v", r)
	}
	user.Run(dir, "export", "1").Expect(0, "run.jsonl: it holds no reply", "1 of 1", "Done.")
	user.Run(dir, "export", ".", "-o", "out/").Expect(0)
	if row := testenv.Read(t, filepath.Join(dir, "out/2.jsonl")); !strings.Contains(row, `"run":"2"`) {
		t.Error(row)
	}
}

func TestExportFiltersAndMasks(t *testing.T) {
	user, dir := userWithARun(t)
	user.Env = append(user.Env, "OPENAI_API_KEY=orange-marmalade-jar")
	testenv.Write(t, filepath.Join(dir, "acme__shop-1.json"), foreignRun)
	both := []string{"export", "nightly", "acme__shop-1.json"}

	rows := user.Run(dir, both...).Expect(0, "2 of 2", `"benchmark":"SWE-bench"`, "The key is [secret].", `"tool_schemas":"recorded"`).Stdout
	if strings.Count(rows, "\n") != 2 {
		t.Error(rows)
	}
	for _, filter := range []string{"--verified", "--no-benchmarks"} {
		user.Run(dir, append(both, filter)...).Expect(0, "1 of 2", `"verified":true`)
	}

	testenv.Write(t, filepath.Join(dir, "kept.json"), "kept")
	user.Run(dir, append(both, "-o", "kept.json")...).Expect(2, "atif holds one run")
	user.Run(dir, "export", "--benchmark", "own", "--no-benchmarks", "-o", "kept.json").Expect(1, "nothing to export")
	if got := testenv.Read(t, filepath.Join(dir, "kept.json")); got != "kept" {
		t.Errorf("a failed export left %q", got)
	}
	user.Run(dir, "export", "acme__shop-1.json", "-o", user.Logs()[0]).Expect(2, "holds a run")
	for _, format := range []string{"chat", "traj", "atif"} {
		for range 2 { // the second replaces the first
			user.Run(dir, "export", "nightly", "--format", format, "-o", format+".json").Expect(0)
		}
	}
	user.Run(dir, "export", "-o", "a.jsonl.gz").Expect(2, "no .gz file")
	user.Run(dir, "export", "--format", "csv").Expect(2, "chat, traj or atif")

	testenv.Write(t, filepath.Join(dir, "other/acme__shop-1.json"), foreignRun)
	user.Run(dir, append(both, "other", "--format", "traj", "-o", "out/")...).Expect(0)
	if r := reportOf(t, user.Run(dir, "report", "out", "--json").Expect(0)); len(r.Runs) != 3 {
		t.Errorf("%+v", r)
	}
}

func TestReportCountsCopiedHistoryOnceAndPricesTheHourCache(t *testing.T) {
	claude := func(uuid string, n int) string {
		return fmt.Sprintf(`{"type":"assistant","sessionId":"s","uuid":"%s%d","requestId":"r%[2]d","message":{"id":"m%[2]d","model":"claude-sonnet-4-6",`+
			`"content":"Hi","usage":{"input_tokens":0,"cache_creation_input_tokens":3000,"cache_creation":{"ephemeral_1h_input_tokens":2000}}}}`+"\n", uuid, n)
	}
	codex := func(meta string, calls int) string {
		text := `{"type":"session_meta","payload":{` + meta + "}}\n"
		for n := range calls {
			text += fmt.Sprintf(`{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d},`+
				`"last_token_usage":{"input_tokens":10}}}}`+"\n", 10*n+10)
		}
		return text
	}
	dir := testenv.Dir(t, map[string]string{
		"claude/a.jsonl": claude("u", 1), "claude/b.jsonl": claude("u", 1) + claude("u", 2), "claude/c.jsonl": claude("new", 1) + claude("new", 3),
		"codex/a.jsonl": codex(`"id":"a"`, 2), "codex/fork.jsonl": codex(`"id":"b","forked_from_id":"a"`, 3), "codex/other.jsonl": codex(`"id":"c"`, 1),
	})
	user := clitest.NewUser(t)
	// A call costs 1,000 tokens at $3.75 a million, and 2,000 at $6.
	jsonHas(t, user.Run(dir, "report", "--json", "claude").Expect(0, "copied from another run").Stdout,
		map[string]string{"total.calls": "3", "total.list_price_estimate_usd": "0.04725"})
	jsonHas(t, user.Run(dir, "report", "--json", "codex").Expect(0).Stdout, map[string]string{"total.calls": "4"})
}
