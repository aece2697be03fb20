package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

// Each command line is started before any is waited for, since a pipe is given some seconds.
func TestAFolderAPipeOrAHugeFileInAFilesPlaceIsRefused(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t)
	dir := testenv.Repo(t, map[string]string{"folder.yaml/a": ""})
	testenv.Write(t, filepath.Join(dir, "huge.yaml"), "")
	if err := os.Truncate(filepath.Join(dir, "huge.yaml"), 1<<30+1); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(syscall.Mkfifo(filepath.Join(dir, "pipe.yaml"), 0o600), syscall.Mkfifo(filepath.Join(dir, "unread"), 0o600)); err != nil {
		t.Fatal(err)
	}
	type refusal struct {
		process *clitest.Process
		code    int
		want    string
	}
	var refusals []refusal
	expect := func(line string, code int, want string) {
		refusals = append(refusals, refusal{user.Start(dir, strings.Fields(line)...), code, want})
	}
	for name, want := range map[string]string{"folder.yaml": "is a folder", "pipe.yaml": "is a pipe that nothing writes to", "huge.yaml": "is too large"} {
		for _, line := range []string{
			"mend --agent-config", "mend --plan", "batch --dry-run", "bench --instances", "bench --predictions", "bench make --environments",
		} {
			expect(line+" "+name, 2, name+": "+want)
		}
	}
	expect("--task-file pipe.yaml", 2, "nothing writes to")
	expect("report pipe.yaml", 1, "nothing writes to")
	expect("bench compare pipe.yaml", 2, "nothing writes to")
	expect("bench compare huge.yaml", 2, "the limit is 1024 MiB")
	expect("bench make -o unread", 2, "a pipe that nothing reads")
	expect("busy --list --config pipe.yaml", 0, "nothing writes to; using the defaults")
	for _, r := range refusals {
		r.process.Wait().Expect(r.code, r.want)
	}
}

func TestAJobFileMayComeThroughAPipe(t *testing.T) {
	t.Parallel()
	user, dir := clitest.NewUser(t), testenv.Repo(t, nil)
	user.Stdin = "jobs: {id: piped, task: Mend it, verify: make}"
	user.Run(dir, "batch", "/dev/stdin", "--dry-run").Expect(0, "piped: Mend it")
	user.Stdin = strings.Repeat("#\n", 4<<20) + "#"
	user.Run(dir, "batch", "/dev/stdin", "--dry-run").Expect(2, "is too large (the limit is 8 MiB)")
}

func TestACommandOfAMillionBracketsDoesNotCrashTwa(t *testing.T) {
	t.Parallel()
	command := strings.Repeat("(", 1<<20)
	user, dir := clitest.NewUser(t), testenv.Repo(t, map[string]string{"jobs.yaml": "jobs: {for_each: {items: a}, task: Mend it, verify: '" + command + "{item}'}"})
	user.Run(dir, "batch", "jobs.yaml", "--dry-run").Expect(2, "brackets are nested over 10,000 deep")
	user.Stdin = `{"command": ": '` + command + `'; echo ran"}`
	user.Run(dir, "tool", "bash", "-").Expect(0, "ran")
}

func TestAPipeInThePlaceOfGitIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, modeltest.Say("Done."))
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, ".git"), 0o600); err != nil {
		t.Fatal(err)
	}
	user.Run(dir, "look at it").Expect(0, "Done.")
}

func TestATaskWhoseIssueIsAPipeIsSkipped(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, map[string]string{"piped/gold_tests/run.sh": "", "huge/gold_tests/run.sh": "", "huge/issue.md": strings.Repeat("a", 4<<20+1)})
	if err := syscall.Mkfifo(filepath.Join(dir, "piped/issue.md"), 0o600); err != nil {
		t.Fatal(err)
	}
	clitest.NewUser(t).Run(dir, "bench", "--tasks", ".", "--predictions", "empty").Expect(1, "piped: issue.md is not a file", "huge: issue.md is too large")
}
