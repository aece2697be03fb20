package cli

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/model/modeltest"
)

// release describes the files that a release wrote or accepted, for a workspace at /project. Every
// later release must open them as they are: if a test here fails, mend the reader.
type release struct {
	digest string // of its folder

	run, turn           string // the ids of the run that made area.sh multiply
	input, output, cost string // of that run
	removed             map[string]string

	results    string // the folder of a benchmark's results
	resultRows []string
}

var releases = map[string]release{
	"release-0.1": {
		digest: "df30fa6efe17ce813ec5dcf6d93f3f123a47396792cdedd7145d53d86421d976",
		run:    "20261225-094440-ewmzut", turn: "20261225-094440.066479-dukf", input: "1,308", output: "88", cost: "$0.0175",
		removed: map[string]string{"TODO": "area.sh still adds the sides.\n"},
		results: ".", resultRows: []string{"$0.0024 $0.0023", "602 558", "41 41"},
	},
	"release-0.2": {
		digest: "c95e6aae9c87a3e405c4613d15185b5543e1bae588919962b2186718f4f52724",
		run:    "20261231-082303-5rajwt", turn: "20261231-082303.175860-yksc", input: "1,340", output: "95", cost: "$0.0181",
		removed: map[string]string{
			"TODO":      "area.sh still adds the sides.\n",
			"table.bin": strings.Repeat("\x00", 1100<<10), // held as an object of git
			"local.txt": "kept out of git\n",              // ignored, and so compressed
			"data/1":    "row 1\n",                        // rescued from a folder too crowded for the snapshot
		},
		results: "bench", resultRows: []string{"$0.0024 $0.0023", "589 565", "40 40"},
	},
}

func TestTheFilesOfAReleaseAreNeverRewritten(t *testing.T) {
	folders, _ := fs.Glob(os.DirFS("testdata"), "release-*") // the pattern is valid
	if known := slices.Sorted(maps.Keys(releases)); !slices.Equal(folders, known) {
		t.Errorf("the folders are %q, and the tests know %q", folders, known)
	}
	for folder, r := range releases {
		hash, files := sha256.New(), os.DirFS(filepath.Join("testdata", folder))
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, name)
			fmt.Fprintf(hash, "%s\x00%s\x00", name, data)
			return err
		})
		if got := fmt.Sprintf("%x", hash.Sum(nil)); err != nil || got != r.digest {
			t.Errorf("%s has changed to %s (%v): restore it, and give new formats a folder of their own", folder, got, err)
		}
	}
}

// upgraded is a user of a release who now has this twa.
type upgraded struct {
	*clitest.User
	release

	project, files string
}

func forEachRelease(t *testing.T, test func(*testing.T, upgraded)) {
	t.Parallel()
	for folder := range releases {
		t.Run(folder, func(t *testing.T) { test(t, upgrade(t, folder)) })
	}
}

// upgrade moves the files into a home folder. Trust and snapshots are filed under
// the workspace's path, so they are renamed by the rules of those releases.
func upgrade(t *testing.T, folder string) upgraded {
	t.Helper()
	t.Parallel()
	u := upgraded{clitest.NewUser(t), releases[folder], testenv.Dir(t, nil), testenv.Dir(t, nil)}
	state, key := filepath.Join(u.Home, ".local/state/twa"), sha256.Sum256([]byte(u.project))
	store := filepath.Join(state, fmt.Sprintf("snapshots/%x", key[:8]))
	for from, to := range map[string]string{
		".": u.files, "project": u.project, "config": u.Config(""), "runs": filepath.Join(state, "runs"), "snapshots": store,
	} {
		if err := os.CopyFS(to, os.DirFS(filepath.Join("testdata", folder, from))); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(filepath.Join(store, "git")); err == nil {
		testenv.Write(t, filepath.Join(store, "git/refs/.keep"), "") // git needs this empty folder, and cannot store it
	}
	testenv.Write(t, filepath.Join(state, "snapshots/pruned"), "") // or the tests would depend on today's date

	records, _ := filepath.Glob(u.Config("trusted/*")) // the pattern is valid
	for _, record := range records {
		text := strings.Replace(testenv.Read(t, record), "/project", u.project, 1)
		_, path, _ := strings.Cut(strings.TrimSpace(text), "  ")
		testenv.Write(t, u.Config(fmt.Sprintf("trusted/%x", sha256.Sum256([]byte(path)))), text)
	}
	return u
}

// settings are those of the user's chat.
func (u upgraded) settings(t *testing.T) config.Settings {
	t.Helper()
	getenv := func(name string) string { return map[string]string{"HOME": u.Home}[name] }
	settings, err := config.Load(config.Chat, config.Flags{}, u.project, getenv)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func expectFields(t *testing.T, document string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := gjson.Get(document, path).String(); got != value {
			t.Errorf("%s is %q, want %q, in:\n%s", path, got, value, document)
		}
	}
}

func TestARunLogOfAReleaseIsReportedReplayedAndExported(t *testing.T) {
	forEachRelease(t, func(t *testing.T, u upgraded) {
		u.Run(u.project, "runs", "--all").Expect(exit.Done, u.run, "submitted", u.cost)
		u.Run(u.project, "report", u.run).
			Expect(exit.Done, "submitted, passed", "2 to the model, 4 to tools", u.input+" in", u.output+" out", u.cost)
		u.Run(u.project, "replay", u.run).
			Expect(exit.Done, "I will read it first.", "+echo $(($1 * $2))", "Verification: passed", "Multiply the sides.")
		expectFields(t, u.Run(u.project, "export", u.run, "--verified").Expect(exit.Done).Stdout, map[string]string{
			"messages.#.role":                       `["system","user","assistant","tool","assistant"]`,
			"messages.4.tool_calls.#.function.name": `["smart_editor","bash","submit"]`,
			"messages.3.content":                    "area.sh:1-2 is unchanged since you were shown it.",
		})
	})
}

func TestARunLogOfAReleaseResumes(t *testing.T) {
	forEachRelease(t, func(t *testing.T, u upgraded) {
		edit := modeltest.Use("smart_editor", map[string]string{"path": "CHANGES", "old": "multiplies", "new": "is right"})
		server := modeltest.Serve(t, edit.And("submit", map[string]string{"explanation": "Reworded."}))
		u.Run(u.project, "--resume", u.run, "--working-dir", ".", "--base-url", server.URL, "Reword CHANGES").
			Expect(exit.Done, "Verification: passed", "Reworded.")

		request := server.Requests()[0]
		expectFields(t, request.Body, map[string]string{
			"model":                            "claude-sonnet-4-6",
			"messages.1.content.0.text":        "I will read it first.",
			"messages.3.content.#.id":          `["toolu_2_0","toolu_2_1","toolu_2_2"]`,
			"messages.3.content.0.input.new":   "$1 * $2",
			"messages.4.content.0.tool_use_id": "toolu_2_0",
		})
		if !strings.HasPrefix(request.System, "Resolve the issue correctly") ||
			!strings.Contains(request.Last(), "Reword CHANGES") {
			t.Errorf("the request does not go on from the log:\n%s", request.Body)
		}
		u.Run(u.project, "report", u.run).Expect(exit.Done, "3 to the model, 6 to tools")
	})
}

func TestASnapshotOfAReleaseUndoes(t *testing.T) {
	forEachRelease(t, func(t *testing.T, u upgraded) {
		u.Run(u.project, "undo", "--list").Expect(exit.Done, u.turn, "area.sh adds the sides")
		u.Run(u.project, "undo").Expect(exit.Done)
		files := map[string]string{"area.sh": "#!/bin/sh\necho $(($1 + $2))\n"}
		maps.Copy(files, u.removed)
		for name, want := range files {
			if got := testenv.Read(t, filepath.Join(u.project, name)); got != want {
				t.Errorf("%s is %.80q, want %.80q", name, got, want)
			}
		}
		if _, err := os.Stat(filepath.Join(u.project, "CHANGES")); err == nil {
			t.Error("the file that the run created is still there")
		}
	})
}

func TestAConfigFolderOfAReleaseApplies(t *testing.T) {
	forEachRelease(t, func(t *testing.T, u upgraded) {
		note := modeltest.Use("bash", map[string]string{"command": `echo "$GREETING" | tee NOTE`})
		server := modeltest.Serve(t, note.And("submit", nil))
		p := u.Run(u.project, "--base-url", server.URL, "Leave a note").
			Expect(exit.Done, "hello there", `test "$(sh area.sh 3 4)" = 12`)
		if strings.Contains(p.Stdout+p.Stderr, "twa trust") {
			t.Errorf("trust was forgotten:\n%s%s", p.Stdout, p.Stderr)
		}
		request := server.Requests()[0]
		expectFields(t, request.Body, map[string]string{"model": "claude-sonnet-4-6", "max_tokens": "2000"})
		key, team := request.Header.Get("X-Api-Key"), request.Header.Get("X-Team")
		if key != "not-a-real-key" || team != "billing" {
			t.Errorf("the key is %q and the extra header %q", key, team)
		}

		s := u.settings(t)
		got := fmt.Sprintln(s.StepLimit, s.CostLimit, s.TimeLimit, s.Timeouts, s.RequireVerified,
			s.Savings.Outlines, s.Prices["anthropic/claude-sonnet-4-6"].Output, s.MCPServers, s.Warnings)
		want := "12 0.5 15m0s {20s 10m0s 2m0s} true false 50 [] []\n"
		if got != want || s.AgentFile != u.Config("agent_config_user.yaml") {
			t.Errorf("a chat has %q from %s, want %q", got, s.AgentFile, want)
		}
	})
}

func TestAJobFileOfAReleaseRuns(t *testing.T) {
	forEachRelease(t, func(t *testing.T, u upgraded) {
		repo := testenv.Repo(t, map[string]string{"area.sh": "echo $(($1 * $2))\n", "CHANGES": "(\n"})
		edit := modeltest.Use("smart_editor", map[string]string{"path": "perimeter.sh", "new": "echo $((2 * ($1 + $2)))\n"})
		server := modeltest.Serve(t, edit.And("submit", nil))
		out := t.TempDir()
		p := u.Run(repo, "batch", filepath.Join(u.files, "jobs.yaml"), "--base-url", server.URL, "--output-dir", out, "--json").
			Expect(exit.Done)
		expectFields(t, p.Stdout, map[string]string{
			"..#.id":     `["perimeter","syntax-area-sh","lint-area-sh"]`,
			"..#.status": `["validated","unchanged","unchanged"]`,
			"..0.files":  `["perimeter.sh"]`,
			"..0.patch":  "perimeter.patch",
		})
	})
}

func TestResultsOfAReleaseAreCompared(t *testing.T) {
	forEachRelease(t, func(t *testing.T, u upgraded) {
		for _, name := range []string{"results.json", "results.jsonl"} {
			p := u.Run(u.files, "bench", "compare", filepath.Join(u.results, name)).Expect(exit.Done)
			table := strings.Join(strings.Fields(p.Stdout), " ")
			for _, row := range append([]string{"twa no-brief", "1 of 1 0 of 1"}, u.resultRows...) {
				if !strings.Contains(table, row) {
					t.Errorf("%s: no row has %q:\n%s", name, row, table)
				}
			}
		}
	})
}

func TestTheNewSettingsOfRelease02Apply(t *testing.T) {
	u := upgrade(t, "release-0.2")
	s := u.settings(t)
	got := fmt.Sprintln(s.TestBudget, s.CheapSummaries, s.KeepCacheAlive, s.Sandbox.AllowRead)
	if want := fmt.Sprintf("2m0s true false [%s]\n", u.Config("pricing.yaml")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAChatOfRelease02KeepsItsImageAndEvidence(t *testing.T) {
	const chat = "20261231-082306-m3kvzr"
	u := upgrade(t, "release-0.2")
	u.Run(u.project, "replay", chat, "--full").Expect(exit.Done,
		"Witness: test_shapes.py::Area::test_oblong fails before", "Reached: shapes.py::area", "Held: 1 existing test passes",
		"changed expectation: test_shapes.py::Area::test_oblong")

	server := modeltest.Serve(t, modeltest.Say("A black dot."))
	u.Stdin = "What did the picture show?\n"
	u.Run(u.project, "--resume", chat, "-i", "--working-dir", ".", "--base-url", server.URL).Expect(exit.Done, "A black dot.")
	expectFields(t, server.Requests()[0].Body, map[string]string{
		`messages.0.content.#(type=="image").source.media_type`: "image/png",
		"messages.1.content.1.input.command":                    "after",
	})
}

func TestABatchFolderOfRelease02GoesOnAndReusesItsSteps(t *testing.T) {
	u := upgrade(t, "release-0.2")
	repo, jobs := filepath.Join(u.files, "notes.git"), filepath.Join(u.files, "notes.yaml")
	testenv.Git(t, u.files, "clone", "--quiet", "--bare", "notes.bundle", repo)
	testenv.Git(t, u.Home, "config", "--file", ".gitconfig", "url."+repo+".insteadOf", "file:///notes.git")
	testenv.Write(t, jobs, strings.Replace(testenv.Read(t, jobs), "b.txt", "b.txt, c.txt", 1))
	server := modeltest.Serve(t)
	p := u.Run(u.files, "batch", jobs, "--base-url", server.URL, "--output-dir", "batch", "--combine", "--json").Expect(exit.Done)
	expectFields(t, p.Stdout, map[string]string{
		"..#.llm_calls": "[1,0,0]",
		"..0.cost_usd":  "0.002607",
		"..2.origin":    "the steps of spelling-a-txt",
	})
	wantIn(t, testenv.Read(t, filepath.Join(u.files, "batch/combined.patch")), "+The colour of a.", "+The colour of c.")
	if n := len(server.Requests()); n != 0 {
		t.Errorf("%d calls were paid for again", n)
	}
}

func TestABenchFolderOfRelease02GoesOn(t *testing.T) {
	u := upgrade(t, "release-0.2")
	if err := os.Remove(u.Config("config.yaml")); err != nil { // the arms ran without it
		t.Fatal(err)
	}
	server := modeltest.Serve(t)
	u.Env = append(u.Env, "ANTHROPIC_BASE_URL="+server.URL)
	p := u.Run(u.files, "bench", "--tasks", "tasks", "--arm", "twa=", "--arm", "no-brief=--no-brief", "--output-dir", "bench")
	p.Expect(exit.Done, "PASS", "FAIL", "589 in", "565 in")
	if n := len(server.Requests()); n != 0 {
		t.Errorf("%d calls were paid for again", n)
	}
	u.Run(u.files, "report", "bench").Expect(exit.Done, "$0.0047")
}
