package cli

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/jobs"
	"twa/internal/jobs/bench"
	"twa/internal/model/modeltest"
)

const payKey = "pay9Dummy4Value7Made2For5This8Test"

// sent returns all that the model was sent.
func sent(t *testing.T, server *modeltest.Server) string {
	t.Helper()
	var all strings.Builder
	for _, request := range server.Requests() {
		all.WriteString(request.Body)
	}
	return all.String()
}

func lacks(t *testing.T, place, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%s holds %q", place, secret)
		}
	}
}

func TestTheModelEditsAnEnvFileWithoutSeeingItsValues(t *testing.T) {
	const env = "PORT=1\nPAY=" + payKey + "\nDB_PASSWORD=hunter\n"
	dir := areaRepo(t)
	testenv.Write(t, filepath.Join(dir, ".gitignore"), ".env\n")
	testenv.Write(t, filepath.Join(dir, "api", ".env"), env)
	user, server := userOf(t,
		running("grep -rn = api; cut -d= -f2 api/.env | head -2; cat ~/.netrc").And("smart_reader", map[string]string{"path": "api/.env"}),
		modeltest.Use("smart_editor", map[string]string{"path": "api/.env", "new": "DB_PASSWORD=[secret]\nPAY=[secret]\nPORT=2\n"}),
		running("echo PAY=[secret] >api/.env"),
		modeltest.Use("smart_reader", map[string]string{"path": "~/.ssh/id_rsa"}),
		submitting(replacing("+", "*")))
	testenv.Write(t, filepath.Join(user.Home, ".netrc"), "machine host login me password my-netrc-passphrase\n")
	testenv.Write(t, filepath.Join(user.Home, ".ssh", "id_rsa"), "my-ssh-key")
	done := user.Run(dir, "--no-verify", areaTask).Expect(0)

	if got := testenv.Read(t, filepath.Join(dir, "api", ".env")); got != "DB_PASSWORD=hunter\nPAY="+payKey+"\nPORT=2\n" {
		t.Errorf("the file holds %q", got)
	}
	if !strings.Contains(sent(t, server), `PORT=1\nPAY=[secret]\nDB_PASSWORD=[secret]`) {
		t.Error("the model was not shown the names")
	}
	for place, text := range map[string]string{
		"a request": sent(t, server), "the log": testenv.Read(t, user.Logs()[0]), "the screen": done.Stdout + done.Stderr,
	} {
		lacks(t, place, text, payKey, "hunter", "my-netrc-passphrase", "my-ssh-key")
	}
}

func TestTheBriefQuotesNoKeyAndNoIgnoredFile(t *testing.T) {
	body := strings.Repeat("MIIEv/Q9", 8)
	account, _ := json.Marshal(map[string]string{"email": "bot@host", "key": "-----BEGIN PRIVATE " + "KEY-----\n" + body})
	dir := testenv.Repo(t, map[string]string{
		".gitignore": ".aider*\n", ".cursorignore": "/app/data/\n*.csv\n!open.csv\n", "app/lib/.aiignore": "area.py\n",
		"app/data/area.txt": "private-1", "app/area.csv": "private-2", "app/lib/area.py": "def area_private_3(): pass\n",
		"app/area.md": "private-4", "app/account.json": string(account), "app/open.csv": "open-row", "app/shapes.py": "def area(): pass\n",
	})
	testenv.Write(t, filepath.Join(dir, "app", ".aiderignore"), "*.md\n!*.csv\n")
	user, server := userOf(t, modeltest.Reply{Text: "It is in shapes.py."})
	user.Run(filepath.Join(dir, "app"), "Where is area?").Expect(0)
	lacks(t, "the brief", sent(t, server), "private-", "private_3", body, "bot@host")
	if !strings.Contains(sent(t, server), "open-row") {
		t.Error("the brief lacks a file that is not ignored")
	}
}

func TestAReportMasksWhatAnOlderLogHolds(t *testing.T) {
	token := "ghp_" + strings.Repeat("Ab1", 12)
	dir := testenv.Dir(t, map[string]string{"old.jsonl": strings.ReplaceAll(`{"type":"start","start":{"agent":"twa","task":"use TOKEN"}}
{"type":"open","conversation":"main","open":{}}
{"type":"message","conversation":"main","message":{"role":"user","text":"here is TOKEN"}}
{"type":"reply","conversation":"main","message":{"role":"assistant","text":"I used TOKEN"}}
`, "TOKEN", token)})
	user, _ := userOf(t)
	user.Run(dir, "report", "old.jsonl", "--html", "page.html").Expect(0)
	page := testenv.Read(t, filepath.Join(dir, "page.html"))
	if lacks(t, "the report", page, token); !strings.Contains(page, "I used [secret]") {
		t.Error("the report lacks the reply")
	}
}

func TestABatchRefusesAPatchThatHoldsASecret(t *testing.T) {
	dir, out := areaRepo(t), t.TempDir()
	jobs := filepath.Join(t.TempDir(), "jobs.yaml")
	testenv.Write(t, jobs, "jobs: [{id: debug, task: Save it, verify: test -e debug.txt, max_iterations: 1}]")
	user, _ := userOf(t, submitting(running("env >debug.txt")), modeltest.Reply{Text: "Done."})
	user.Env = append(user.Env, "PAY_TOKEN="+payKey)
	user.Run(dir, "batch", jobs, "--output-dir", out).Expect(4, "put a secret into a file")
	_ = filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			lacks(t, path, testenv.Read(t, path), payKey)
		}
		return err
	})
}

func TestACommitLeavesOutCopiesOfSecrets(t *testing.T) {
	fixture, madeUp := "ghp_"+strings.Repeat("Ab1", 12), "gho_"+strings.Repeat("Ab1", 12)
	dir := testenv.Repo(t, map[string]string{".gitignore": ".env\n", "fixture.txt": fixture + "\n"})
	testenv.Git(t, dir, "config", "user.name", "test")
	testenv.Git(t, dir, "config", "user.email", "test@example.com")
	testenv.Write(t, filepath.Join(dir, ".env"), "DB_PASSWORD=hunter\n")
	user, _ := userOf(t, submitting(running("cp .env copy.txt; env >debug.txt; mv fixture.txt moved.txt; echo "+madeUp+" >new.txt")))
	user.Env = append(user.Env, "PAY_TOKEN="+payKey)
	user.Run(dir, "--commit", "--verify", "true", "Tidy up").Expect(0, "copy.txt, debug.txt (holds a secret)")
	if got := strings.Fields(testenv.Git(t, dir, "ls-tree", "--name-only", "HEAD")); strings.Join(got, " ") != ".gitignore moved.txt new.txt" {
		t.Errorf("the commit holds %q", got)
	}
}

func TestCommandsNeitherShowNorCommitWhatHasNoShape(t *testing.T) {
	body := strings.Repeat("MIIEv/Q9", 8)
	dir := areaRepo(t)
	testenv.Write(t, filepath.Join(dir, ".gitignore"), "local.yml\n")
	testenv.Write(t, filepath.Join(dir, "local.yml"), "password: Summer24!\n")
	testenv.Write(t, filepath.Join(dir, "deploy", "signer"), "-----BEGIN PRIVATE "+"KEY-----\n"+body+"\n")
	user, server := userOf(t,
		running("cat local.yml; cd deploy && tail -n 1 sig*"),
		modeltest.Use("smart_editor", map[string]string{"path": "moved.yml", "new": "password: [secret]\n"}),
		running("git add -A && git -c user.name=t -c user.email=t@example.com commit -m all"),
		submitting(replacing("+", "*")))
	user.Run(dir, "--no-verify", areaTask).Expect(0)

	lacks(t, "a request", sent(t, server), body, "Summer24!")
	lacks(t, "the history", testenv.Git(t, dir, "log", "-p"), body)
	lacks(t, "the workspace", testenv.Git(t, dir, "status", "--short"), "moved.yml")
	if !strings.Contains(sent(t, server), "may commit a secret from deploy/signer") {
		t.Error("the model was not told why its commit was refused")
	}
}

func TestABenchmarksPatchHoldsNoSecret(t *testing.T) {
	t.Parallel()
	dir := trivialTasks(t, 1, nil)
	user, _ := benchUser(t, solvingTrivial)
	user.Env = append(user.Env, "PAY_TOKEN="+payKey)
	user.Run(dir, "bench", "--tasks", "tasks", "--out", "out", "--agent", "a=: {task}; echo was $PAY_TOKEN >debug.txt").Expect(0)
	var patches string
	err := filepath.WalkDir(filepath.Join(dir, "out"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == bench.PatchFile {
			patches += testenv.Read(t, path)
		}
		return err
	})
	if err != nil || !strings.Contains(patches, "+was [secret]") {
		t.Errorf("the patch is %q (%v)", patches, err)
	}
}

func TestAnArmOfAnotherProviderGetsNoKey(t *testing.T) {
	server := modeltest.ServeFunc(t, solvingTrivial)
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "AGENT_MODEL": "deepseek/a", "AGENT_API_KEY": payKey, "AGENT_BASE_URL": "", "GROQ_API_KEY": "dummy",
	} {
		t.Setenv(name, value)
	}
	agents := &benchAgents{containers: &containerFlags{}, warn: func(string) {}}
	defer agents.close()
	for model, want := range map[string]string{"deepseek/b": payKey, "groq/b": ""} {
		arm, err := agents.twa(t.Context(), "--model "+model+" --base-url "+server.URL)
		if err != nil {
			t.Fatal(err)
		}
		if env := arm.Agent.(*jobs.Twa).Env; !slices.Contains(env, "AGENT_API_KEY="+want) {
			t.Errorf("%s gets %q", model, env)
		}
	}
}
