package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/runlog"
)

func TestFind(t *testing.T) {
	log := func(runID string) string {
		return `{"type":"start","start":{"run_id":"` + runID + `"}}` + "\n" + `{"type":"message","message":{}}`
	}
	dir := testenv.Dir(t, map[string]string{
		"logs/0101-aaa.jsonl": log("nightly"), "logs/0102-bbb.jsonl": log("nightly"), "logs/0103-ccc.jsonl": log("other"),
		"old/last_twa_run.traj.json": "{}", "old/run_1/a.traj.json": "{}", "old/run_1/.git/HEAD": "", "old/.lock": "",
		"logs/0104-idle.jsonl": `{"type":"start","start":{}}`,
	})
	t.Chdir(dir)
	for i, path := range []string{"logs/0102-bbb.jsonl", "logs/0104-idle.jsonl"} {
		resumed := time.Now().Add(time.Duration(i+1) * time.Hour)
		if err := os.Chtimes(path, resumed, resumed); err != nil {
			t.Fatal(err)
		}
	}
	check := func(names, want string) {
		t.Helper()
		files, err := Finder{Logs: "logs", Trajectories: "old"}.Find(strings.Fields(names)...)
		got := filepath.ToSlash(strings.Join(files, " "))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", names, got, want)
		}
	}
	check("", "logs/0102-bbb.jsonl")
	check("nightly", "logs/0101-aaa.jsonl logs/0102-bbb.jsonl")
	check("ccc 0103-ccc ./logs/0103-ccc.jsonl", "logs/0103-ccc.jsonl")
	check("run_1", "old/run_1/a.traj.json")
	check("old/", "old/last_twa_run.traj.json old/run_1/a.traj.json")
	check("010", `010 is no file or folder, and "010" fits 4 runs, such as 0101-aaa and 0104-idle`)
	check("zzz", "zzz is no file or folder, and no run has the id \"zzz\"; `twa runs` lists them")
	if path, err := runlog.Folder("logs").FindOne("nightly"); err == nil {
		t.Errorf("a run id of two logs gave %s", path)
	}

	for _, step := range [][2]string{
		{"logs", "old/last_twa_run.traj.json"},
		{"old/last_twa_run.traj.json", "old/run_1/a.traj.json"},
		{"old", "there is no run in logs yet: name a file or a folder"},
	} {
		if err := os.RemoveAll(step[0]); err != nil {
			t.Fatal(err)
		}
		check("", step[1])
	}
}
