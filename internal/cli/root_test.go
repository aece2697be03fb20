package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

func TestASlipCostsNothing(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t)
	dir := testenv.Dir(t, map[string]string{
		"empty.md": "\n", "legacy.md": "ok\ncaf\xe9\n", "broken.yaml": "agent:\n  step_limit: many\n", "tools.yaml": "agent:\n  tools: [bsh]\n",
	})
	for line, want := range map[string]string{
		"dmeo":                             "did you mean `twa demo`",
		"locat area":                       "did you mean `twa locate`",
		"version":                          "twa --version",
		"resume":                           "twa --resume ID",
		"run it":                           "`twa \"TASK\"`",
		"undo nope":                        "twa undo --list",
		"undo --list x":                    "not both",
		"bench cmopare a b --max-steps -1": "`twa bench compare`",
		"completion tcsh":                  "bash, fish, powershell, zsh",
		"Login":                            "`twa edit`",
		"fix the bug":                      `twa "fix the bug"`,
		"mend --frobnicate":                "unknown flag",
		"mend --mdoel m":                   "did you mean --model?",
		"mend -model m":                    "did you mean --model?",
		"batch":                            "FILE is missing",
		"demo now":                         `unexpected argument "now"`,
		"runs -n -1":                       "0 or more",
		"mend --no-d":                      "could be",
		"mend --max-steps many":            "--max-steps: want a whole number",
		"bnech --instances x":              "did you mean `twa bench`",
		"--task-file=":                     "the name is empty",
		"mend --max-steps -1":              "max-steps",
		"mend --max-cost cheap":            "want dollars",
		"mend --timeout soon":              "timeout",
		"mend --effort extreme":            "effort",
		"mend --working-dir absent":        "absent",
		"mend --commit":                    "--commit",
		"mend --output-dir empty.md":       "--output-dir",
		"mend --output-dir /proc":          "cannot write in /proc",
		"mend --traj-output /proc/t":       "cannot write in /proc",
		"mend --traj-output .":             "is a folder",
		"--task-file absent.md":            "absent.md",
		"--task-file empty.md":             "is empty",
		"--task-file legacy.md":            "legacy.md:2",
		"mend --agent-config no.yaml":      "no.yaml",
		"mend --agent broken.yaml":         "broken.yaml:2",
		"mend --agent tools.yaml":          `"bsh"`,

		"mend --no-save --run-id ../out": "--run-id",
	} {
		user.Run(dir, strings.Fields(line)...).Expect(2, want)
	}
	if logs := user.Logs(); len(logs) > 0 {
		t.Errorf("runs were recorded: %v", logs)
	}
}

func TestWithNothingConfigured(t *testing.T) {
	t.Parallel()
	user, dir := clitest.NewUser(t), t.TempDir()
	user.Run(dir, "fix it").Expect(2, "ANTHROPIC_API_KEY")
	user.Run(dir, "--version").Expect(0, "twa version 0.")
	if out := user.Run(dir, "--list-tools", "-i").Expect(0); out.Stdout != "bash\ngrep\nsmart_reader\nsmart_editor\nsubmit\n" {
		t.Errorf("tools: %q", out.Stdout)
	}
	if info, err := os.Stat(user.Config(".env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf(".env: %v, %v", info, err)
	}
}

func TestWaysToGiveATask(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"windows.md": "\xff\xfeo\x00n\x00e\x00\r\x00\n\x002\x00"})
	for want, args := range map[string][]string{
		"one\n2":              {"--task-file", "windows.md"},
		"first\n\nfrom stdin": {"first", "--task-file=-"},
		"shortened":           {"--work", dir, "shortened", "--max=3"},
		"- a list item":       {"- a list item", "--quiet"},
		"--quiet":             {"--", "--quiet"},
		"demo":                {"--", "demo"},
		"edit the readme":     {"edit the readme"},
	} {
		user, server := userOf(t, modeltest.Say("Done."))
		if strings.Contains(want, "stdin") {
			user.Stdin = "from stdin\n"
		}
		user.Run(dir, append([]string{"--no-brief"}, args...)...).Expect(0, "Done.")
		if got := server.Requests()[0].Last(); got != "<issue>\n"+want+"\n</issue>" {
			t.Errorf("%q sent %q", args, got)
		}
	}
}

func TestAnExistingUsersFiles(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t, modeltest.Use("think", map[string]string{"thought": "hm"}), modeltest.Say("Done."))
	user, dir := clitest.NewUser(t), areaRepo(t)
	testenv.Write(t, user.Config(".env"), "\uFEFFAGENT_API_KEY=ab$CD  # mine\r\nexport AGENT_MODEL=\"openai/acme/qwen\"\r\nAGENT_BASE_URL="+server.URL+"\r\n")
	testenv.Write(t, user.Config("mine.j2"), "You are {{ model_family }}.")
	testenv.Write(t, user.Config("mine.yaml"), "agent:\n  system_template: "+user.Config("mine.j2")+
		"\n  instance_template: 'Do: {{task}}'\n  llm_params: {temperature: 0.25}\n  tools: [think, bash]\n")
	user.Run(dir, "it", "--agent-config", user.Config("mine.yaml"), "--tree", "--no-save-only-last-traj", "--run-id", "r", "--task-id", "t").Expect(0)

	first := server.Requests()[0]
	jsonHas(t, first.Body, map[string]string{"model": "acme/qwen", "temperature": "0.25", "tools.#.function.name": `["think","bash"]`})
	const opening = "<repository_structure>\n.\n├── notes.txt\n└── shapes.sh\n</repository_structure>\n\nDo: it"
	if first.System != "You are alibaba_qwen." || first.Last() != opening || first.Header.Get("Authorization") != "Bearer ab$CD" {
		t.Errorf("system %q, message %q, header %q", first.System, first.Last(), first.Header.Get("Authorization"))
	}
	jsonHas(t, testenv.Read(t, user.Config("r/t.traj.json")), map[string]string{"info.run_id": "r", "info.model_stats.api_calls": "2"})
}

func TestRunningOneTool(t *testing.T) {
	t.Parallel()
	user, dir := clitest.NewUser(t), areaRepo(t)
	user.Run(t.TempDir(), "tool", "read_file", `{"path":"notes.txt"}`, "--working-dir", dir).Expect(0, "notes.txt:1-1\nnotes\n")
	user.Run(dir, "tool", "bash", `{"command":"exit 3"}`).Expect(1, "exit status 3")
	user.Run(dir, "tool", "bash", `{"command":`).Expect(1, "not a JSON object")
	user.Run(dir, "tool", "bsh", `{}`).Expect(1, "There are: bash")
	user.Run(dir, "tool", "mcp", `{}`).Expect(2, "no MCP server is configured")
	user.Run(dir, "tool", "bash").Expect(2, "NAME JSON")

	user.Stdin = `{"path":"notes.txt","new":"rewritten\n"}`
	user.Run(dir, "tool", "smart_editor", "-").Expect(0)
	if got := testenv.Read(t, filepath.Join(dir, "notes.txt")); got != "rewritten\n" {
		t.Errorf("notes.txt holds %q", got)
	}
}

func TestAProxyInDotenvCarriesTheRequests(t *testing.T) {
	t.Parallel()
	proxy, user := modeltest.Serve(t, modeltest.Say("Through the proxy.")), clitest.NewUser(t)
	// Requests to 127.0.0.1 go through no proxy. This is the same machine by another name.
	direct := strings.Replace(modeltest.Serve(t).URL, "127.0.0.1", "0.0.0.0", 1)
	testenv.Write(t, user.Config(".env"), "AGENT_MODEL=openai/m\nAGENT_BASE_URL="+direct+"\nHTTP_PROXY="+proxy.URL+"\n")
	user.Run(t.TempDir(), "say something").Expect(0, "Through the proxy.")
}

func TestATildeAfterAnEqualsSignIsTheHomeFolder(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, modeltest.Say("Done."))
	user.Run(t.TempDir(), "say done", "--output-dir=~/out").Expect(0)
	jsonHas(t, testenv.Read(t, filepath.Join(user.Home, "out", "METRICS.json")), map[string]string{"llm_calls": "1"})
}

func TestARetryShowsInEveryDisplay(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--no-brief", "--quiet", "--json"} {
		user, _ := userOf(t, modeltest.Reply{Status: 429, Error: "slow down", Headers: map[string]string{"Retry-After-Ms": "1"}}, modeltest.Say("Done."))
		user.Run(t.TempDir(), "say done", flag).Expect(0, "Retry 1 of 5", "slow down")
	}
}
