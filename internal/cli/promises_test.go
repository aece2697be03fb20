package cli

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/model/modeltest"
)

// Release 0.1 wrote or accepted these files, for a workspace at /project. Every
// later release must open them as they are: if a test here fails, mend the reader.
const (
	release01    = "testdata/release-0.1"
	release01Run = "20261225-094440-ewmzut"
)

func TestTheFilesOfRelease01AreNeverRewritten(t *testing.T) {
	hash, files := sha256.New(), os.DirFS(release01)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		fmt.Fprintf(hash, "%s\x00%s\x00", name, data)
		return err
	})
	if err != nil || fmt.Sprintf("%x", hash.Sum(nil)) != "df30fa6efe17ce813ec5dcf6d93f3f123a47396792cdedd7145d53d86421d976" {
		t.Errorf("%s has changed (%v): restore it, and give new formats a folder of their own", release01, err)
	}
}

// upgraded is a user of release 0.1 who now has this twa.
type upgraded struct {
	*clitest.User
	project, files string
}

// upgrade moves the files into a home folder. Trust and snapshots are filed under
// the workspace's path, so they are renamed by the rules of that release.
func upgrade(t *testing.T) upgraded {
	t.Helper()
	t.Parallel()
	u := upgraded{clitest.NewUser(t), testenv.Dir(t, nil), testenv.Dir(t, nil)}
	state, key := filepath.Join(u.Home, ".local/state/twa"), sha256.Sum256([]byte(u.project))
	for from, to := range map[string]string{
		".": u.files, "project": u.project, "config": u.Config(""), "runs": filepath.Join(state, "runs"),
		"snapshots": filepath.Join(state, fmt.Sprintf("snapshots/%x", key[:8])),
	} {
		if err := os.CopyFS(to, os.DirFS(filepath.Join(release01, from))); err != nil {
			t.Fatal(err)
		}
	}
	record := func(dir string) string {
		return u.Config(fmt.Sprintf("trusted/%x", sha256.Sum256([]byte(dir+"/.twa.yaml"))))
	}
	testenv.Write(t, record(u.project), strings.Replace(testenv.Read(t, record("/project")), "/project", u.project, 1))
	return u
}

func expectFields(t *testing.T, document string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := gjson.Get(document, path).String(); got != value {
			t.Errorf("%s is %q, want %q, in:\n%s", path, got, value, document)
		}
	}
}

func TestARunLogOfRelease01IsReportedReplayedAndExported(t *testing.T) {
	u := upgrade(t)
	u.Run(u.project, "runs", "--all").Expect(exit.Done, release01Run, "submitted", "$0.0175")
	u.Run(u.project, "report", release01Run).Expect(exit.Done, "submitted, passed", "2 to the model, 4 to tools", "1,308 in", "88 out", "$0.0175")
	u.Run(u.project, "replay", release01Run).Expect(exit.Done, "I will read it first.", "+echo $(($1 * $2))", "Verification: passed", "Multiply the sides.")
	expectFields(t, u.Run(u.project, "export", release01Run, "--verified").Expect(exit.Done).Stdout, map[string]string{
		"messages.#.role":                       `["system","user","assistant","tool","assistant"]`,
		"messages.4.tool_calls.#.function.name": `["smart_editor","bash","submit"]`,
		"messages.3.content":                    "area.sh:1-2 is unchanged since you were shown it.",
	})
}

func TestARunLogOfRelease01Resumes(t *testing.T) {
	u := upgrade(t)
	server := modeltest.Serve(t, modeltest.Use("smart_editor", map[string]string{"path": "CHANGES", "old": "multiplies", "new": "is right"}).
		And("submit", map[string]string{"explanation": "Reworded."}))
	u.Run(u.project, "--resume", release01Run, "--working-dir", ".", "--base-url", server.URL, "Reword CHANGES").
		Expect(exit.Done, "Verification: passed", "Reworded.")

	request := server.Requests()[0]
	expectFields(t, request.Body, map[string]string{
		"model":                            "claude-sonnet-4-6",
		"messages.1.content.0.text":        "I will read it first.",
		"messages.3.content.#.id":          `["toolu_2_0","toolu_2_1","toolu_2_2"]`,
		"messages.3.content.0.input.new":   "$1 * $2",
		"messages.4.content.0.tool_use_id": "toolu_2_0",
	})
	if !strings.HasPrefix(request.System, "Resolve the issue correctly") || !strings.Contains(request.Last(), "Reword CHANGES") {
		t.Errorf("the request does not go on from the log:\n%s", request.Body)
	}
	u.Run(u.project, "report", release01Run).Expect(exit.Done, "3 to the model, 6 to tools")
}

func TestASnapshotOfRelease01Undoes(t *testing.T) {
	u := upgrade(t)
	u.Run(u.project, "undo", "--list").Expect(exit.Done, "20261225-094440.066479-dukf", "area.sh adds the sides")
	u.Run(u.project, "undo").Expect(exit.Done)
	for name, want := range map[string]string{"area.sh": "#!/bin/sh\necho $(($1 + $2))\n", "TODO": "area.sh still adds the sides.\n"} {
		if got := testenv.Read(t, filepath.Join(u.project, name)); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if _, err := os.Stat(filepath.Join(u.project, "CHANGES")); err == nil {
		t.Error("the file that the run created is still there")
	}
}

func TestAConfigFolderOfRelease01Applies(t *testing.T) {
	u := upgrade(t)
	server := modeltest.Serve(t, modeltest.Use("bash", map[string]string{"command": `echo "$GREETING" | tee NOTE`}).And("submit", nil))
	p := u.Run(u.project, "--base-url", server.URL, "Leave a note").Expect(exit.Done, "hello there", `test "$(sh area.sh 3 4)" = 12`)
	if strings.Contains(p.Stdout+p.Stderr, "twa trust") {
		t.Errorf("trust was forgotten:\n%s%s", p.Stdout, p.Stderr)
	}
	request := server.Requests()[0]
	expectFields(t, request.Body, map[string]string{"model": "claude-sonnet-4-6", "max_tokens": "2000"})
	if key, team := request.Header.Get("X-Api-Key"), request.Header.Get("X-Team"); key != "not-a-real-key" || team != "billing" {
		t.Errorf("the key is %q and the extra header %q", key, team)
	}

	settings, err := config.Load(config.Chat, config.Flags{}, u.project, func(name string) string { return map[string]string{"HOME": u.Home}[name] })
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(settings.StepLimit, settings.CostLimit, settings.TimeLimit, settings.Timeouts, settings.RequireVerified,
		settings.Savings.Outlines, settings.Prices["anthropic/claude-sonnet-4-6"].Output, settings.MCPServers, settings.Warnings)
	if want := "12 0.5 15m0s {20s 10m0s 2m0s} true false 50 [] []\n"; got != want || settings.AgentFile != u.Config("agent_config_user.yaml") {
		t.Errorf("a chat has %q from %s, want %q", got, settings.AgentFile, want)
	}
}

func TestAJobFileOfRelease01Runs(t *testing.T) {
	u := upgrade(t)
	repo := testenv.Repo(t, map[string]string{"area.sh": "echo $(($1 * $2))\n", "CHANGES": "(\n"})
	server := modeltest.Serve(t, modeltest.Use("smart_editor", map[string]string{"path": "perimeter.sh", "new": "echo $((2 * ($1 + $2)))\n"}).And("submit", nil))
	out := t.TempDir()
	p := u.Run(repo, "batch", filepath.Join(u.files, "jobs.yaml"), "--base-url", server.URL, "--output-dir", out, "--json").Expect(exit.Done)
	expectFields(t, p.Stdout, map[string]string{
		"..#.id":     `["perimeter","syntax-area-sh","lint-area-sh"]`,
		"..#.status": `["validated","unchanged","unchanged"]`,
		"..0.files":  `["perimeter.sh"]`,
		"..0.patch":  "perimeter.patch",
	})
}

func TestResultsOfRelease01AreCompared(t *testing.T) {
	u := upgrade(t)
	for _, name := range []string{"results.json", "results.jsonl"} {
		table := strings.Join(strings.Fields(u.Run(u.files, "bench", "compare", name).Expect(exit.Done).Stdout), " ")
		for _, row := range []string{"twa no-brief", "1 of 1 0 of 1", "$0.0024 $0.0023", "602 558", "41 41"} {
			if !strings.Contains(table, row) {
				t.Errorf("%s: no row has %q:\n%s", name, row, table)
			}
		}
	}
}
