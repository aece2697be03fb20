package verify

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestCommandsMustPassOutright(t *testing.T) {
	const command = "grep -q right answer.txt || { echo wrong answer; exit 1; }"
	b := newFixture(t, files{"answer.txt": "wrong\n"}, Options{Commands: []string{"true", command}, NoDetect: true, MaxFailures: 2})
	if got := b.prepare().Failures; !strings.HasSuffix(got, "(exit 1):\nwrong answer") {
		t.Errorf("briefing: %q", got)
	}
	b.edit(files{"answer.txt": "still wrong\n"})
	if b.expect(failed, "wrong answer").Final {
		t.Error("the first failure is final")
	}
	if !b.expect(failed).Final {
		t.Error("the last failure is not final")
	}
	b.edit(files{"answer.txt": "right\n"})
	b.expect(passed)
}

func TestTheUserIsToldWhatRuns(t *testing.T) {
	b := newFixture(t, files{
		"go.mod":    "module a\n",
		"a.go":      "package a\n\nconst one = 1\n",
		"a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {\n\tif one != 1 {\n\t\tt.Fail()\n\t}\n}\n",
	}, Options{})
	b.edit(files{"a.go": "package a\n\nconst one = 2\n"})
	checks := b.expect(failed).Verification.Checks
	want := []string{"running go vet on the new code", "running go test ./... on the new code", "running go test ./... on the old code"}
	if !slices.Equal(b.waits[:3], want) || !slices.Equal(b.ran, []string{"go vet", "go test ./..."}) {
		t.Errorf("the user was told %q, and asked about %q", b.waits, b.ran)
	}
	if got := checks[len(checks)-1].Label; got != "go test ./..." {
		t.Errorf("label: %q", got)
	}
}

func TestTestsWithNoRunnerPointToVerify(t *testing.T) {
	b := newFixture(t, files{"a.zig": "const a = 1;\n", "a_test.zig": "test {}\n"}, Options{})
	b.edit(files{"a.zig": "const a = 2;\n"})
	b.expect(notVerified, "no installed runner for tests such as a_test.zig", "--verify CMD")
}

func TestCommandThatCannotStartFails(t *testing.T) {
	b := newFixture(t, files{"a.txt": "a"}, Options{Commands: []string{"no-such-program"}})
	b.edit(files{"a.txt": "b"})
	b.expect(failed, "not found")
}

func TestPassingCommandRunsOncePerState(t *testing.T) {
	const command = "test -s a.txt"
	b := newFixture(t, files{"a.txt": "a"}, Options{Commands: []string{command}})
	for i, step := range []struct {
		do   func()
		runs int
	}{
		{func() { b.edit(files{"a.txt": "b"}) }, 1},
		{func() {}, 1},
		{func() { b.edit(files{"a.txt": "c"}); b.modelRuns(command) }, 2},
		{func() { b.modelRuns(command); b.edit(files{"a.txt": "d"}) }, 4},
	} {
		step.do()
		b.expect(passed)
		if got := b.count(command); got != step.runs {
			t.Fatalf("step %d: %d runs, want %d", i, got, step.runs)
		}
	}
}

func TestAChangeBeyondTheSnapshotsLimitsIsStillAChange(t *testing.T) {
	const command = "test $(wc -c <large.bin) -eq 40000000"
	b := newFixture(t, nil, Options{Commands: []string{command}})
	b.modelRuns("truncate -s 40000000 large.bin")
	b.modelRuns(command)
	b.expect(passed, "!nothing changed")
	b.modelRuns("echo >>large.bin")
	b.expect(failed)

	b = newFixture(t, nil, Options{})
	b.modelRuns("truncate -s 40000000 large.bin")
	b.expect(notVerified, "cannot test large.bin", "!nothing changed")
}

func TestSwitchedOff(t *testing.T) {
	b := newFixture(t, calcProject, Options{Task: "Fix the failing tests", NoDetect: true})
	b.prepare()
	b.edit(brokenAdd)
	b.expect(notVerified, "switched off")
	if len(b.ran) > 0 {
		t.Errorf("ran %q", b.ran)
	}
}

func TestCancelling(t *testing.T) {
	b := newFixture(t, files{"a.txt": "a"}, Options{Commands: []string{"sleep 600"}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := b.Check(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v", err)
	}
}

func BenchmarkPrepare(b *testing.B) {
	gate := newFixture(b, calcProject, Options{Task: "Add a constant and a test for it"})
	for b.Loop() {
		gate.prepare()
	}
}

func TestACommandOutdatesWhatHasPassed(t *testing.T) {
	const check = "sh check.sh"
	for name, commands := range map[string][]string{
		"seen by the model": {check, "rm -r build"},
		"seen by the gate":  {"rm -r build"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newFixture(t, files{".gitignore": "build\n", "check.sh": "test -e build/app"}, Options{Commands: []string{check}})
			b.edit(files{"a.txt": "a", "build/app": "app"})
			b.expect(passed)
			b.modelRuns("cat a.txt")
			if b.expect(passed); b.count(check) != 1 {
				t.Errorf("a lookup made it run again: %q", b.ran)
			}
			for _, command := range commands {
				b.modelRuns(command)
			}
			b.expect(failed)
		})
	}
}

func TestEveryLineOfACommandMustPass(t *testing.T) {
	const check = "test -s b.txt\ntrue"
	b := newFixture(t, files{"a.txt": "a"}, Options{Commands: []string{check}})
	b.edit(files{"a.txt": "b"})
	b.modelRuns(check)
	if checks := b.expect(failed).Verification.Checks; checks[0].Command != check {
		t.Errorf("the check is shown as %q", checks[0].Command)
	}
	b.edit(files{"b.txt": "b"})
	b.expect(passed)
}

func TestWhatTheUserSavesOutdatesWhatHasPassed(t *testing.T) {
	b := newFixture(t, files{"a.txt": "a", "mine.txt": "good"}, Options{Commands: []string{"grep -q good mine.txt"}})
	b.edit(files{"a.txt": "b"})
	b.expect(passed)
	b.edit(files{"mine.txt": "poor"})
	testenv.Git(t, b.root, "commit", "-qm", "no part of the change", "mine.txt")
	b.expect(failed)
}
