package verify

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestCommandsMustPassOutright(t *testing.T) {
	const command = "grep -q right answer.txt || { echo wrong answer; exit 1; }"
	b := newBench(t, files{"answer.txt": "wrong\n"}, Options{Commands: []string{"true", command}, NoDetect: true, MaxFailures: 2})
	if got := b.prepare().Failures; !strings.HasSuffix(got, "(exit 1):\nwrong answer") {
		t.Errorf("briefing: %q", got)
	}
	b.edit(files{"answer.txt": "still wrong\n"})
	if b.expect("", failed, "wrong answer").Final {
		t.Error("the first failure is final")
	}
	if !b.expect("outdated: "+command, failed).Final {
		t.Error("the last failure is not final")
	}
	b.edit(files{"answer.txt": "right\n"})
	b.expect("", passed)
}

func TestCommandThatCannotStartFails(t *testing.T) {
	b := newBench(t, files{"a.txt": "a"}, Options{Commands: []string{"no-such-program"}})
	b.edit(files{"a.txt": "b"})
	b.expect("", failed, "not found")
}

func TestPassingCommandRunsOncePerState(t *testing.T) {
	const command = "test -s a.txt"
	b := newBench(t, files{"a.txt": "a"}, Options{Commands: []string{command}})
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
		b.expect("", passed)
		if got := b.count(command); got != step.runs {
			t.Fatalf("step %d: %d runs, want %d", i, got, step.runs)
		}
	}
}

func TestSwitchedOff(t *testing.T) {
	b := newBench(t, calcProject, Options{Task: "Fix the failing tests", NoDetect: true})
	b.prepare()
	b.edit(brokenAdd)
	b.expect("", notVerified, "switched off")
	if len(b.ran) > 0 {
		t.Errorf("ran %q", b.ran)
	}
}

func TestCancelling(t *testing.T) {
	b := newBench(t, files{"a.txt": "a"}, Options{Commands: []string{"sleep 600"}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := b.Check(ctx, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("error is %v", err)
	}
}

func BenchmarkPrepare(b *testing.B) {
	gate := newBench(b, calcProject, Options{Task: "Add a constant and a test for it"})
	for b.Loop() {
		gate.prepare()
	}
}
