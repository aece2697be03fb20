package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/jobs/bench"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// trivialTasks returns a folder whose tasks/ holds n tasks that are solved by writing a file.
func trivialTasks(t testing.TB, n int, extra map[string]string) string {
	files := map[string]string{}
	for i := range n {
		task := fmt.Sprintf("tasks/t%03d/", i)
		files[task+"issue.md"] = fmt.Sprintf("Task t%03d: write yes to answer.txt", i)
		files[task+"answer.txt"] = "no\n"
		files[task+"gold_tests/run.sh"] = `read -r answer < answer.txt; test "$answer" = yes`
	}
	maps.Copy(files, extra)
	return testenv.Dir(t, files)
}

const solveTrivial = "echo yes > answer.txt"

// costingADollar is a reply of Claude Sonnet for which twa bills $1.05.
func costingADollar(reply modeltest.Reply) modeltest.Reply {
	reply.Usage = &model.Usage{Fresh: 100, Output: 69_980}
	return reply
}

func benchUser(t testing.TB, answer func(modeltest.Request) modeltest.Reply) (*clitest.User, *modeltest.Server) {
	server := modeltest.ServeFunc(t, answer)
	return clitest.NewUser(t, server.Env(modeltest.Anthropic)...), server
}

func solvingTrivial(modeltest.Request) modeltest.Reply { return submitting(running(solveTrivial)) }

// allPass ends the pass@1 line for n tasks that were all resolved.
func allPass(n int) string { return fmt.Sprintf(" %d/%[1]d (100.0%%)\nSubmitted", n) }

func resultsIn(t testing.TB, dir string) []bench.Result {
	t.Helper()
	results, err := bench.ReadResults(filepath.Join(dir, "out", bench.ResultsFile))
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func expectNoWorkspaces(t *testing.T, user *clitest.User) {
	t.Helper()
	for _, variable := range user.Env {
		if dir, ok := strings.CutPrefix(variable, "TMPDIR="); ok {
			if left, _ := filepath.Glob(filepath.Join(dir, "twa-job-*")); len(left) > 0 {
				t.Errorf("workspaces were left behind: %v", left)
			}
		}
	}
}

func TestBenchRunsFolderTasks(t *testing.T) {
	dir := trivialTasks(t, 4, map[string]string{"tasks/t_broken/issue.md": "no tests", "tasks/other/issue.md": ""})
	user, _ := benchUser(t, func(r modeltest.Request) modeltest.Reply {
		switch text := r.Text(); {
		case strings.Contains(text, "t001"):
			return submitting(running("git log --all; echo maybe > answer.txt"))
		case strings.Contains(text, "t002"):
			return running(solveTrivial + fmt.Sprint(" # ", r.N))
		case strings.Contains(text, "t003"):
			return modeltest.Reply{Status: 401, Error: "no such key"}
		}
		return solvingTrivial(r)
	})
	run := user.Run(dir, "bench", "t0", "t_", "--tasks", "tasks", "--max-steps", "2", "-j", "2", "--save", "saved.json", "--out", "out")
	run.Expect(0, "skipped t_broken:", "PASS", "FAIL", "NO SUB", "ERROR", "no such key", "1/3 (33.3%)", "looked for the answer")
	if strings.Contains(run.Stderr, "other") {
		t.Errorf("a task that no filter names was read:\n%s", run.Stderr)
	}
	saved := testenv.Read(t, filepath.Join(dir, "saved.json"))
	jsonHas(t, saved, map[string]string{
		"0.task": "t000", "0.submitted": "true", "0.tests_passed": "true", "0.tests_passed_count": "1", "0.tests_total": "1",
		"0.llm_calls": "1", "0.total_tool_calls": "2", "0.tool_errors": "0",
		"1.tests_passed": "false", "2.submitted": "false", "2.tests_passed": "true", "2.stop": "step_limit", "3.status": "error",
	})
	for _, key := range []string{"explanation", "test_output", "latency", "input_tokens", "output_tokens", "cost_usd"} {
		if !gjson.Get(saved, "0."+key).Exists() {
			t.Errorf("the results lack %s", key)
		}
	}
	if patch := testenv.Read(t, filepath.Join(dir, "out/twa/t000/1/patch.diff")); !strings.HasSuffix(patch, "-no\n+yes\n") || strings.Count(patch, "diff --git") != 1 {
		t.Errorf("patch:\n%s", patch)
	}
	testenv.Read(t, filepath.Join(dir, "out/twa/t000/1/trajectory.traj.json"))
	expectNoWorkspaces(t, user)
}

func TestBenchOverwritesOnlyItsOwnOutputs(t *testing.T) {
	t.Parallel()
	const predictions = `{"instance_id": "t000", "model_patch": ""}`
	mine := map[string]string{
		"pred.jsonl": predictions, "pred.json": "[" + predictions + "]", "a/results.json": `{"mine": 1}`, "b/results.jsonl": `{"task": "mine"}`,
		"c/run.json": `{"mine": 1}`, "d/p/predictions.jsonl": predictions, "e/p/t000/1/patch.diff": "mine",
	}
	dir, user := trivialTasks(t, 1, mine), clitest.NewUser(t)
	run := func(args string) *clitest.Process {
		return user.Run(dir, strings.Fields("bench --tasks tasks --predictions p=pred.jsonl "+args)...)
	}
	for _, args := range []string{"--save pred.jsonl", "--save pred.json", "--save tasks/t000/issue.md", "--out a", "--out b", "--out c", "--out d", "--out e"} {
		run(args).Expect(2, "would be overwritten")
	}
	run("--out out --save out/results.jsonl").Expect(2, "its own record")
	user.Run(dir, "bench", "locate", "--instances", "pred.jsonl", "--repos", ".", "--fit", "pred.jsonl").Expect(2, "would be overwritten")
	for name, text := range mine {
		if testenv.Read(t, filepath.Join(dir, name)) != text {
			t.Errorf("%s was changed", name)
		}
	}
	for range 2 {
		run("--out . --save saved.json").Expect(0, "FAIL")
	}
}

func TestBenchRefusesWhatCannotWork(t *testing.T) {
	dir := trivialTasks(t, 5, nil)
	user, server := benchUser(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: 401, Error: "no such key"} })
	for _, c := range []struct {
		code       int
		text, args string
	}{
		{1, "no task matches nothing", "nothing"},
		{2, "not both", "--instances x"},
		{2, "at least 1", "-j 0"},
		{2, "need --docker", "--docker-image x"},
		{2, "start with a name", "--arm=--no-brief"},
		{2, "a: unknown flag: --fast", "--arm a=--fast"},
		{2, "two arms are named a", "--arm a= --agent a=true"},
		{2, "would pay in full", "--agent a=true --half-price"},
		{2, "closing quote", `--agent a="`},
		{2, "cannot name a folder", "--arm ../a="},
		{2, "absent.yaml", "--agent-config absent.yaml"},
		{2, "not a plain file", "--save tasks"},
		{1, "did not start", "--agent a=no-such-agent"},
		{1, "tasks/t000/issue.md/x", "--save tasks/t000/issue.md/x"},
	} {
		user.Run(dir, append([]string{"bench", "--tasks", "tasks"}, strings.Fields(c.args)...)...).Expect(c.code, c.text)
	}
	if len(server.Requests()) > 0 {
		t.Fatal("a model was called")
	}
	clitest.NewUser(t).Run(dir, "bench").Expect(2, "no model is configured")
	user.Run(dir, "bench", "task_001", "--predictions", "gold").Expect(2, "gold needs --tasks or --instances")
	user.Run(dir, "bench", "--tasks", "tasks").Expect(1, "3 jobs in a row got no reply")
	// Nor is another agent to blame for a server that turns it away.
	user.Run(dir, "bench", "t000", "--tasks", "tasks", "--agent", "a="+user.Command(dir).Path+" {task}").Expect(0, "1/1 ERROR", "answered 401")
	user.Run(dir, "bench", "t000", "--tasks", "tasks", "--agent", "a="+user.Command(dir).Path+" {task}; true").Expect(0, "1/1 ERROR")
}

func TestBenchComparesArmsAndMetersOtherAgents(t *testing.T) {
	dir := trivialTasks(t, 1, nil)
	user, server := benchUser(t, func(r modeltest.Request) modeltest.Reply { return costingADollar(solvingTrivial(r)) })
	// Any program that follows the usual variables will do as the other agent, twa among them.
	other := fmt.Sprintf(`other=env > %s/env; %s --model {model} --output-dir "$TMPDIR" {task}`, dir, user.Command(dir).Path)
	args := []string{"bench", "--tasks", "tasks", "--out", "out", "--repeats", "2", "--quiet", "--agent", other, "--arm", "lean=--no-brief"}
	user.Run(dir, args...).Expect(0, "twa bench compare")
	results := resultsIn(t, dir)
	for _, r := range results {
		if r.Status != bench.Pass || r.Usage == nil || r.Calls != 1 || r.ToolCalls != 2 || r.Dollars() != 1.05 {
			t.Errorf("%+v, %+v", r, r.Usage)
		}
	}
	key := server.Requests()[0].Header.Get("X-Api-Key")
	if len(results) != 4 || server.Requests()[1].Header.Get("X-Api-Key") != key || strings.Contains(testenv.Read(t, filepath.Join(dir, "env")), "="+key+"\n") {
		t.Errorf("%d results; the server must get the real key, and the agent must not", len(results))
	}
	testenv.Read(t, filepath.Join(dir, "out/other/predictions-2.jsonl"))

	args[len(args)-1] = "lean=--no-distill"
	user.Run(dir, args...).Expect(1, "another arm named lean")
}

func TestBenchGoesOnWhenAnAgentThatWorkedLacksAProgram(t *testing.T) {
	dir := trivialTasks(t, 1, nil)
	user, _ := benchUser(t, solvingTrivial)
	user.Run(dir, "bench", "--tasks", "tasks", "--agent", "a="+user.Command(dir).Path+` "{task}"; no-such-program`).Expect(0, "NO SUB", "status 127")
}

func TestBenchKeepsTheOrderOfArmsThatEndOutOfTurn(t *testing.T) {
	dir := trivialTasks(t, 1, nil)
	user := clitest.NewUser(t)
	last := fmt.Sprintf("first=until test -s %s/out/results.jsonl; do sleep 0.05; done", dir)
	user.Run(dir, "bench", "--tasks", "tasks", "--out", "out", "-j", "2", "--agent", last, "--agent", "second=true").Expect(0)
	for _, source := range []string{"out", "out/results.json"} {
		user.Run(dir, "bench", "compare", source).Expect(0, "Change from first")
	}
}

func TestBenchDoesNotResumeWhatWasEdited(t *testing.T) {
	dir := trivialTasks(t, 1, map[string]string{"agent.yaml": "agent:\n  system_template: prompt.j2\n", "prompt.j2": "One."})
	user, _ := benchUser(t, solvingTrivial)
	args := []string{"bench", "--tasks", "tasks", "--out", "out", "--agent-config", "agent.yaml"}
	user.Run(dir, args...).Expect(0, allPass(1))
	testenv.Write(t, filepath.Join(dir, "tasks/t000/issue.md"), "Another task")
	user.Run(dir, args...).Expect(1, "t000 from when its text was different")
	testenv.Write(t, filepath.Join(dir, "prompt.j2"), "Two.")
	user.Run(dir, args...).Expect(1, "another arm named twa")
}

func TestBenchPredictionsKeepTheBytesOfThePatch(t *testing.T) {
	dir := trivialTasks(t, 1, map[string]string{
		"tasks/t000/answer.txt":        "caf\xe9\r\nno",
		"tasks/t000/gold_tests/run.sh": `printf 'caf\351\r\nyes' | cmp - answer.txt && test -f new.c && test ! -e new.o`,
		"stale/preds.json":             `{"t000": {"model_patch": "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"}, "t999": {"model_patch": ""}}`,
	})
	user := clitest.NewUser(t)
	user.Run(dir, "bench", "--tasks", "tasks", "--out", "out", "--no-grade", "--agent", `a=printf 'caf\351\r\nyes' > answer.txt; echo | tee new.c new.o`).Expect(0, "DONE")
	if omitted := testenv.Read(t, filepath.Join(dir, "out/a/t000/1/omitted.txt")); omitted != "new.o: build product\n" {
		t.Errorf("omitted: %s", omitted)
	}
	user.Run(dir, "bench", "--tasks", "tasks", "--predictions", "mine=out/a/predictions.jsonl").Expect(0, "PASS t000 (mine)")
	asJSON := user.Run(dir, "bench", "--tasks", "tasks", "--predictions", "mine=out/a/predictions.jsonl", "--json").Expect(0).Stdout
	jsonHas(t, asJSON, map[string]string{"task": "t000", "arm": "mine", "status": "pass"})
	user.Run(dir, "bench", "t", "typo", "--tasks", "tasks", "--no-grade", "--predictions", "stale/preds.json").
		Expect(0, "(stale-preds)", "the patch does not apply", "no task matches t999, typo")
}

func TestBenchHelpGroupsItsFlags(t *testing.T) {
	user := clitest.NewUser(t)
	user.Run(t.TempDir(), "bench", "--help").Expect(0, "\nTasks:\n      --tasks DIR", "\nContainers:\n      --docker ", "  compare ")
	user.Run(t.TempDir(), "bench", "compare", "--help").Expect(0, "--baseline ARM")
}

func TestBenchLimitsKeepTheCost(t *testing.T) {
	dir := trivialTasks(t, 1, nil)
	user, _ := benchUser(t, func(r modeltest.Request) modeltest.Reply {
		return costingADollar(running(fmt.Sprint("echo ", r.N)))
	})
	self := user.Command(dir).Path
	user.Run(dir, "bench", "--tasks", "tasks", "--out", "out", "--max-steps", "2", "--agent", "long="+self+" {task}").Expect(0, "limit of 2 steps")
	user.Run(dir, "bench", "--tasks", "tasks", "--out", "out", "--timeout", "0.2", "--agent", "slow=sleep 600").Expect(0, "killed after")
	if r := resultsIn(t, dir); r[0].Status != bench.NotSubmitted || r[0].Dollars() != 2.1 || r[1].Stop != "timeout" || r[1].Usage != nil {
		t.Errorf("%+v", r)
	}
}

func TestBenchCountsWhatTheModelIsUnableToDo(t *testing.T) {
	t.Parallel()
	replies := []modeltest.Reply{
		{Raw: "data: " + `{"choices":[{"delta":{},"finish_reason":"content_filter"}]}` + "\n\ndata: [DONE]\n\n"},
		{Status: 400, Error: "prompt is too long: 900 tokens > 100 maximum"},
		modeltest.Say(" "),
		{Status: 401, Error: "no such key"},
	}
	dir := trivialTasks(t, len(replies), nil)
	server := modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		_, number, _ := strings.Cut(r.Text(), "Task t00")
		return replies[number[0]-'0']
	})
	for _, strategy := range []string{"loop", "pipeline"} {
		clitest.NewUser(t, server.Env(modeltest.Completions)...).Run(dir, "bench", "--tasks", "tasks", "--strategy", strategy).
			Expect(0, "NO SUB t000", "NO SUB t001", "NO SUB t002", "ERROR t003", " 0/3 (0.0%)")
	}
}

func TestBenchBudgetStopsAndARerunGoesOn(t *testing.T) {
	dir := trivialTasks(t, 4, nil)
	user, server := benchUser(t, func(r modeltest.Request) modeltest.Reply { return costingADollar(solvingTrivial(r)) })
	user.Run(dir, "bench", "--tasks", "tasks", "--budget", "2").Expect(3, "budget is spent")
	user.Run(dir, "bench", "--tasks", "tasks", "--budget", "2").Expect(3, "budget is spent")
	if n := len(server.Requests()); n != 2 {
		t.Fatalf("%d calls within the budget", n)
	}
	user.Run(dir, "bench", "--tasks", "tasks", "--budget", "20").Expect(0, allPass(4), "$4.20")
	// A run that came to its end is not resumed: the same command measures again.
	user.Run(dir, "bench", "--tasks", "tasks").Expect(0, allPass(4))
	if n := len(server.Requests()); n != 8 {
		t.Errorf("%d calls for two runs of four tasks", n)
	}
}

func TestBenchBudgetIsNeverPassedAndPausesAnAgent(t *testing.T) {
	dir := trivialTasks(t, 3, nil)
	var tokens atomic.Int64
	user, server := benchUser(t, func(r modeltest.Request) modeltest.Reply {
		reply := modeltest.Use("submit", nil)
		if len(r.Inputs) == 1 {
			reply = running(solveTrivial)
		}
		reply.Usage = &model.Usage{Output: min(200, int(r.Get("max_tokens").Int()))}
		tokens.Add(int64(reply.Usage.Output))
		return reply
	})
	testenv.Write(t, user.Config("pricing.yaml"), string(modeltest.Anthropic)+": {input: 0, output: 100}\n")
	args := []string{"bench", "--tasks", "tasks", "--out", "out", "-j", "3"}
	user.Run(dir, append(args, "--budget", "0.07")...).Expect(3, "budget is spent")
	if tokens.Load() > 700 {
		t.Errorf("7 cents pay for 700 tokens, not %d", tokens.Load())
	}
	user.Run(dir, args...).Expect(0, allPass(3))
	if n := len(server.Requests()); n != 6 {
		t.Errorf("%d calls, where an unbroken run makes 6", n)
	}
}

func TestBenchBudgetStopsAnotherAgent(t *testing.T) {
	dir := trivialTasks(t, 2, nil)
	user, server := benchUser(t, func(r modeltest.Request) modeltest.Reply { return costingADollar(running(fmt.Sprint("echo ", r.N))) })
	user.Run(dir, "bench", "--tasks", "tasks", "--budget", "2", "--agent", "a="+user.Command(dir).Path+" {task}").Expect(3, "budget is spent")
	if n := len(server.Requests()); n != 2 {
		t.Errorf("%d calls", n)
	}
}

func TestBenchResumesWithNothingLostOrPaidTwice(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			marks := testenv.Dir(t, nil)
			// The first time, this waits to be killed.
			pause := func(name string) string {
				return fmt.Sprintf("test -e %s/%s || { echo > %[1]s/%[2]s; exec sleep 600; }\n", marks, name)
			}
			dir := trivialTasks(t, 3, map[string]string{"tasks/t002/gold_tests/run.sh": pause("grading") + "grep yes answer.txt"})
			var replied sync.Map
			user, server := benchUser(t, func(r modeltest.Request) modeltest.Reply {
				if !strings.Contains(r.Text(), "t001") {
					return costingADollar(solvingTrivial(r))
				}
				if _, again := replied.LoadOrStore("t001", true); again {
					return costingADollar(modeltest.Use("submit", nil))
				}
				return costingADollar(running(solveTrivial + "; " + pause("working")))
			})
			args := []string{"bench", "--tasks", "tasks", "--out", "out", "--sandbox", "off"}
			for _, mark := range []string{"working", "grading"} {
				run := user.Start(dir, args...)
				waitForFile(t, filepath.Join(marks, mark))
				user.Run(dir, args...).Expect(1, "another twa bench is using")
				if err := run.Cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
				if run.Wait(); signal == syscall.SIGINT {
					run.Expect(130, "run the same command")
				}
			}
			user.Run(dir, args...).Expect(0, allPass(3), "$4.20")
			if n := len(server.Requests()); n != 4 {
				t.Errorf("%d calls, where an unbroken run makes 4", n)
			}
			expectNoWorkspaces(t, user)
		})
	}
}

// BenchmarkBenchHarness reports the wall time for one trivial task: the
// harness, the agent's process and the test together. Use -benchtime 500x.
func BenchmarkBenchHarness(b *testing.B) {
	dir := trivialTasks(b, b.N, nil)
	user, _ := benchUser(b, solvingTrivial)
	b.ResetTimer()
	run := user.Run(dir, "bench", "--tasks", "tasks", "--quiet", "--out", "out", "--save", "saved.json")
	b.StopTimer()
	run.Expect(0, allPass(b.N))
	cpu := run.Cmd.ProcessState.UserTime() + run.Cmd.ProcessState.SystemTime()
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/task")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "wall-s/task")
}
