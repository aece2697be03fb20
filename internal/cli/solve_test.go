package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

const (
	areaTask  = "area() adds the sides; it should multiply them"
	areaCheck = `. ./shapes.sh && test "$(area 3 4)" = 12`
)

// areaRepo is a project that needs no toolchain.
func areaRepo(t testing.TB) string {
	return testenv.Repo(t, map[string]string{"shapes.sh": "area() {\n  echo $(($1 + $2))\n}\n", "notes.txt": "notes\n"})
}

func replacing(old, with string) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]string{"path": "shapes.sh", "old": old, "new": with})
}

func running(command string) modeltest.Reply {
	return modeltest.Use("bash", map[string]string{"command": command})
}

func submitting(reply modeltest.Reply) modeltest.Reply {
	return reply.And("submit", map[string]string{"explanation": "Multiply the sides"})
}

// userOf returns a user whose model gives the replies.
func userOf(t *testing.T, replies ...modeltest.Reply) (*clitest.User, *modeltest.Server) {
	server := modeltest.Serve(t, replies...)
	return clitest.NewUser(t, server.Env(modeltest.Completions)...), server
}

// jsonHas checks the values at gjson paths.
func jsonHas(t *testing.T, text string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := gjson.Get(text, path).String(); got != value {
			t.Errorf("%s = %q, want %q", path, got, value)
		}
	}
}

func lastLine(text string) string {
	return text[strings.LastIndexByte(strings.TrimSpace(text), '\n')+1:]
}

func TestSolvingInOneCall(t *testing.T) {
	for _, protocol := range modeltest.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			reply := submitting(replacing("+", "*"))
			reply.Text, reply.Usage = "It adds.", &model.Usage{Fresh: 1000, CacheRead: 2000, Output: 100}
			server := modeltest.Serve(t, reply)
			user, dir := clitest.NewUser(t, server.Env(protocol)...), areaRepo(t)
			testenv.Write(t, user.Config("pricing.yaml"), string(protocol)+": {input: 10, output: 100, cache_read: 1}\n")

			out := user.Run(dir, areaTask, "--verify", areaCheck).Expect(0, "It adds.", "+  echo $(($1 * $2))", "3,000", "$0.0220")
			if strings.Contains(out.Stdout, "\x1b") {
				t.Error("escape codes went to a pipe")
			}
			if first := server.Requests()[0].Text(); !strings.Contains(first, areaTask) || !strings.Contains(first, "echo $(($1 + $2))") {
				t.Errorf("the first message lacks the task or the code:\n%s", first)
			}
			jsonHas(t, testenv.Read(t, filepath.Join(dir, "METRICS.json")), map[string]string{
				"llm_calls": "1", "total_input_tokens": "3000", "total_cost_usd": "0.022", "total_tool_calls": "2", "verdict": "passed",
			})
			jsonHas(t, testenv.Read(t, filepath.Join(dir, "SUBMISSION.json")), map[string]string{"explanation": "Multiply the sides"})
			jsonHas(t, testenv.Read(t, user.Config("last_twa_run.traj.json")), map[string]string{
				"info.exit_status": "submitted", "info.task_id": "task", "messages.3.tool_name": "smart_editor",
			})
		})
	}
}

func TestAFailedCheckGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, submitting(replacing("+", "-")), modeltest.Say("Done."), submitting(replacing("-", "*")))
	out := user.Run(areaRepo(t), "--json", "--verify", "true", "--verify", areaCheck+" || { echo wrong area; false; }", areaTask).Expect(0)

	for _, request := range server.Requests()[1:] {
		if !strings.Contains(request.Last(), "wrong area") {
			t.Errorf("request %d ends in %q", request.N, request.Last())
		}
	}
	for line := range strings.Lines(out.Stdout) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	jsonHas(t, lastLine(out.Stdout), map[string]string{
		"type": "result", "stop": "submitted", "verdict": "passed", "exit_code": "0", "llm_calls": "3", "log": user.Logs()[0],
	})
}

func TestEachEndingHasItsExitCode(t *testing.T) {
	counting := func(r modeltest.Request) modeltest.Reply {
		reply := running("echo " + strings.Repeat("x", r.N))
		reply.Usage = &model.Usage{Fresh: 10_000, Output: 1000}
		return reply
	}
	always := func(reply modeltest.Reply) func(modeltest.Request) modeltest.Reply {
		return func(modeltest.Request) modeltest.Reply { return reply }
	}
	submit := always(submitting(modeltest.Reply{}))
	for name, test := range map[string]struct {
		answer func(modeltest.Request) modeltest.Reply
		flags  []string
		code   int
		status string
		calls  int
	}{
		"an answer":        {always(modeltest.Say("It is fine.")), nil, 0, "answered", 1},
		"not verified":     {submit, nil, 0, "submitted", 1},
		"must be verified": {submit, []string{"--require-verified"}, 4, "submitted", 1},
		"still failing":    {submit, []string{"--verify", "false"}, 4, "verification_failed", 4},
		"steps":            {counting, []string{"--max-steps", "2"}, 3, "max_steps", 2},
		"cost":             {counting, []string{"--max-cost", "0.1"}, 3, "cost_limit", 3},
		"time":             {always(running("sleep 600")), []string{"--timeout", "2"}, 3, "timeout", -1},
		"stuck":            {always(running("false")), nil, 3, "stuck", 4},
		"a refused key":    {always(modeltest.Reply{Status: 401, Error: "bad key"}), nil, 1, "error", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, dir := modeltest.ServeFunc(t, test.answer), areaRepo(t)
			stale := filepath.Join(dir, "SUBMISSION.json")
			testenv.Write(t, stale, "left by an earlier run")
			user := clitest.NewUser(t, server.Env(modeltest.Completions)...)
			user.Run(dir, append(test.flags, "--quiet", areaTask)...).Expect(test.code)

			jsonHas(t, testenv.Read(t, user.Config("last_twa_run.traj.json")), map[string]string{"info.exit_status": test.status})
			if got := len(server.Requests()); test.calls >= 0 && got != test.calls {
				t.Errorf("%d model calls, want %d", got, test.calls)
			}
			if _, err := os.Stat(stale); (err == nil) != (test.status == "submitted") {
				t.Errorf("SUBMISSION.json: %v", err)
			}
		})
	}
}

func TestASignalLosesNothingThatWasPaidFor(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			user, _ := userOf(t, running("touch begun; sleep 20").And("bash", map[string]string{"command": "touch queued"}))
			dir := areaRepo(t)
			twa := user.Start(dir, areaTask)
			waitForFile(t, filepath.Join(dir, "begun"))
			if err := twa.Cmd.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			twa.Wait()

			if log := testenv.Read(t, user.Logs()[0]); !strings.Contains(log, `"type":"spend"`) || !strings.Contains(log, "touch queued") {
				t.Errorf("the log lacks the reply or its bill:\n%s", log)
			}
			if _, err := os.Stat(filepath.Join(dir, "queued")); err == nil {
				t.Error("a queued call ran")
			}
			if signal != syscall.SIGKILL {
				twa.Expect(130)
				jsonHas(t, testenv.Read(t, filepath.Join(dir, "METRICS.json")), map[string]string{"llm_calls": "1"})
				jsonHas(t, testenv.Read(t, user.Config("last_twa_run.traj.json")), map[string]string{"info.exit_status": "interrupted", "messages.#": "5"})
			}
		})
	}
}

func waitForFile(t *testing.T, path string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
	t.Fatalf("%s never appeared", path)
}

func TestCommittingOnlyTwasChange(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, submitting(replacing("+", "*").And("bash", map[string]string{"command": "echo new > made.txt"})))
	dir, output := areaRepo(t), filepath.Join(t.TempDir(), "new", "out")
	testenv.Write(t, filepath.Join(dir, "notes.txt"), "the user's work\n")
	user.Run(dir, areaTask, "--commit", "--output-dir", output).Expect(0, "Commit")

	if got := testenv.Git(t, dir, "show", "--format=%s", "--name-only"); got != "Multiply the sides\n\nmade.txt\nshapes.sh" {
		t.Errorf("the commit is %q", got)
	}
	if got := testenv.Git(t, dir, "status", "--porcelain"); got != "M notes.txt" {
		t.Errorf("status = %q", got)
	}
	jsonHas(t, testenv.Read(t, filepath.Join(output, "SUBMISSION.json")), map[string]string{"submitted": "true"})
}

func TestAResumedRunCommitsNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile, said, committed string
		code                       int
	}{
		"another file":  {"echo mine >mine.txt; rm notes.txt", "Left out of the commit: mine.txt, notes.txt", "made.txt\nshapes.sh", 0},
		"the same file": {"echo '# mine' >>shapes.sh", "Commit", "made.txt\nshapes.sh", 0},
		"the same line": {"sed 's/[*]/-/' shapes.sh >new; cat new >shapes.sh; rm new", "shapes.sh: twa's change cannot be separated", "", 1},
		"an undo":       {"git checkout shapes.sh", "Commit", "made.txt", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user, _ := userOf(t, replacing("+", "*"), submitting(modeltest.Use("bash", map[string]string{"command": "echo new >made.txt"})))
			dir := areaRepo(t)
			start := testenv.Git(t, dir, "rev-parse", "HEAD")
			user.Run(dir, areaTask, "--max-steps", "1").Expect(3)
			workspacetest.Sh(t, dir, c.meanwhile)
			user.Run(dir, "--continue", "--commit").Expect(c.code, c.said)
			if got := testenv.Git(t, dir, "diff", "--name-only", start, "HEAD"); got != c.committed {
				t.Errorf("committed %q", got)
			}
			if got := testenv.Git(t, dir, "diff", start, "HEAD"); strings.Contains(got, "mine") {
				t.Errorf("committed %q", got)
			}
		})
	}
}

func TestUnfinishedWorkIsNotCommitted(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, replacing("+", "*"))
	dir := areaRepo(t)
	user.Run(dir, areaTask, "--commit", "--max-steps", "1").Expect(3)
	if got := testenv.Git(t, dir, "log", "--format=%s"); got != "start" {
		t.Errorf("log = %q", got)
	}
}

func TestAFailingHookKeepsTheChangeAndShowsNoKey(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, submitting(replacing("+", "*")))
	user.Env = append(user.Env, "AGENT_API_KEY=sk-test-0123456789")
	dir := areaRepo(t)
	hook := filepath.Join(dir, ".git", "hooks", "pre-commit")
	testenv.Write(t, hook, "#!/bin/sh\necho \"refused $AGENT_API_KEY\"; exit 1\n")
	if err := os.Chmod(hook, 0o755); err != nil {
		t.Fatal(err)
	}
	user.Run(dir, areaTask, "--commit").Expect(1, "was not committed", "refused [secret]")
	if got := testenv.Git(t, dir, "diff", "--name-only"); got != "shapes.sh" {
		t.Errorf("changed: %q", got)
	}
}

func TestKeysReachNeitherTheModelNorAnyRecord(t *testing.T) {
	t.Parallel()
	const key, token = "sk-test-0123456789abcdefghijkl", "token-0123-of-another-program"
	user, server := userOf(t, running("env; cat leaked"), modeltest.Reply{Status: 401, Error: "wrong key " + key})
	user.Env = append(user.Env, "AGENT_API_KEY="+key, "GITHUB_TOKEN="+token)
	dir := testenv.Dir(t, map[string]string{"leaked": key, ".env": "AGENT_BASE_URL=http://127.0.0.1:1\n", "AGENTS.md": "Use " + key})
	out := user.Run(dir, "is "+key+" right?").Expect(1, "wrong key")

	for name, text := range map[string]string{
		"request":    server.Requests()[1].Body,
		"screen":     out.Stdout + out.Stderr,
		"log":        testenv.Read(t, user.Logs()[0]),
		"trajectory": testenv.Read(t, user.Config("last_twa_run.traj.json")),
		"metrics":    testenv.Read(t, filepath.Join(dir, "METRICS.json")),
	} {
		if strings.Contains(text, key) || strings.Contains(text, token) || strings.Contains(text, "AGENT_API_KEY=") {
			t.Errorf("the %s holds the key", name)
		}
	}
}

func TestAUsersOwnMetricsFileIsKept(t *testing.T) {
	t.Parallel()
	const own = `{"accuracy": 0.9}`
	user, _ := userOf(t, modeltest.Say("Hello."), modeltest.Say("Again."))
	dir := testenv.Dir(t, map[string]string{"METRICS.json": own})
	user.Run(dir, "say hello").Expect(0, "METRICS.json is not twa's")
	user.Run(dir, "say it again").Expect(0)
	kept, _ := filepath.Glob(filepath.Join(user.Home, ".local/state/twa/replaced/*"))
	if len(kept) != 1 || testenv.Read(t, kept[0]) != own {
		t.Errorf("kept %v", kept)
	}
}

func TestAFileInTheTrajectorysPlaceIsKept(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, modeltest.Say("Hello."), modeltest.Say("Again."))
	dir := testenv.Dir(t, map[string]string{"a.py": "mine"})
	user.Run(dir, "say hello", "--traj-output", "a.py").Expect(0, "a.py is not twa's")
	user.Run(dir, "say it again", "--traj-output", "a.py").Expect(0)
	kept, _ := filepath.Glob(filepath.Join(user.Home, ".local/state/twa/replaced/*"))
	if len(kept) != 1 || testenv.Read(t, kept[0]) != "mine" {
		t.Errorf("kept %v", kept)
	}
}

func TestTheFileToolsDoNotShowTheConfigFolder(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	testenv.Write(t, user.Config(".env"), "PIN=4711\n")
	dir := testenv.Dir(t, map[string]string{"notes": "PIN=none\n"})
	if err := os.Symlink(user.Config(".env"), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	user.Run(dir, "tool", "smart_reader", `{"path": "~/.config/token-wise-agent/.env"}`).Expect(1, "may hold keys")
	user.Run(dir, "tool", "smart_reader", `{"path": "link"}`).Expect(1, "may hold keys")
	user.Run(dir, "tool", "smart_reader", `{"path": "notes"}`).Expect(0, "PIN=none")
	if found := user.Run(user.Home, "tool", "grep", `{"pattern": "PIN", "path": ".config"}`); strings.Contains(found.Stdout, "4711") {
		t.Errorf("grep shows the file: %s", found.Stdout)
	}
}

func TestInstructionsOfTheUserTheRepositoryAndAFolder(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Use("smart_reader", map[string]string{"path": "web/a.txt"}), modeltest.Say("Read."))
	testenv.Write(t, user.Config("AGENTS.md"), "the user's rule")
	dir := testenv.Dir(t, map[string]string{"AGENTS.md": "the repository's rule", "web/CLAUDE.md": "the folder's rule", "web/a.txt": "a"})
	user.Run(dir, "--no-brief", "look around").Expect(0)

	first, second := server.Requests()[0], server.Requests()[1]
	if !strings.Contains(first.System, "the user's rule") || !strings.Contains(first.System, "the repository's rule") ||
		strings.Contains(first.Body, "the folder's rule") || !strings.Contains(second.Last(), "the folder's rule") {
		t.Errorf("first: %s\nthen: %s", first.Body, second.Last())
	}
}

func TestDemoSpendsNoKeyThatItFinds(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "go")
	server := modeltest.Serve(t)
	user := clitest.NewUser(t, "AGENT_API_KEY=dummy", "OPENAI_API_KEY=dummy", "AGENT_BASE_URL="+server.URL, "OPENAI_BASE_URL="+server.URL)
	testenv.Write(t, user.Config("config.yaml"), "strategy: pipeline\nescalate: openai/gpt-4o\nembeddings: {model: openai/text-embedding-3-small}\n")
	user.Run(t.TempDir(), "demo").Expect(0, "replies come from a file", "Verification: passed")

	named, server := userOf(t, modeltest.Reply{Status: 401, Error: "bad key"})
	named.Run(t.TempDir(), "demo").Expect(1, "bad key")
	if first := server.Requests()[0].Text(); !strings.Contains(first, "TestCount") {
		t.Errorf("the brief lacks the failing test:\n%s", first)
	}
}

// The model is too small to fix anything: this tests the protocol against a real server.
func TestARunAgainstLlamaServer(t *testing.T) {
	testenv.Program(t, "llama-server")
	weights := os.Getenv("TWA_TEST_GGUF")
	if weights == "" {
		testenv.Skip(t, "needs a model in TWA_TEST_GGUF")
	}
	user := clitest.NewUser(t, "LLAMA_ARG_THREADS=1")
	testenv.Write(t, user.Config("brief.yaml"), "agent:\n  llm_params: {temperature: 0, max_output_tokens: 200}\n  step_limit: 2\n")
	out := user.Run(t.TempDir(), "--json", "--model", "local/"+weights, "--agent-config", user.Config("brief.yaml"),
		"Say hello.").Expect(0, `"type":"delta"`)

	result := lastLine(out.Stdout)
	jsonHas(t, result, map[string]string{"stop": "answered", "total_cost_usd": "0", "usage_estimated": ""})
	if gjson.Get(result, "total_input_tokens").Int() == 0 || gjson.Get(result, "total_output_tokens").Int() == 0 {
		t.Errorf("no usage in %s", result)
	}
}
