package shell

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"twa/internal/base/testenv"
)

func send(t *testing.T, s *Session, in Input) Reply {
	t.Helper()
	reply, err := s.Send(t.Context(), in)
	if err != nil {
		t.Fatalf("%+v: %v", in, err)
	}
	return reply
}

// sendUntil starts a command that does not end, and collects output up to want.
func sendUntil(t *testing.T, s *Session, in Input, want string) {
	t.Helper()
	in.Timeout = 50 * time.Millisecond
	for output := ""; !strings.Contains(output, want); in = (Input{Timeout: in.Timeout}) {
		reply := send(t, s, in)
		if output += reply.Output; reply.ExitCode != StillRunning || reply.Failed() {
			t.Fatalf("ended with %d before printing %q: %q", reply.ExitCode, want, output)
		}
	}
}

func TestSessionEndsCommandsWithoutAPrompt(t *testing.T) {
	t.Setenv("BASH_ENV", filepath.Join(testenv.Dir(t, map[string]string{"rc": "FROM_RC=yes"}), "rc"))
	s := newShell(t, Options{}).Session()
	for _, c := range []struct {
		text, output string
		status       int
		failed       bool
	}{
		{"mkdir sub; cd sub; x=1; f() { echo f$x; }", "", 0, false},
		{"basename $PWD; f; echo $FROM_RC", "sub\nf1\nyes\n", 0, false},
		{"PS1='$ '; PROMPT_COMMAND='true'; printf 'no newline!!'", "no newline!!", 0, false},
		{"echo a # comment", "a\n", 0, false},
		{"cat <<E\n\tb\nE", "\tb\n", 0, false},
		{"echo done 7; echo err >&2; (exit 3)", "done 7\nerr\n", 3, true},
		{"false | cat", "", 1, true},
		{"yes | head -1", "y\n", 0, false},
		{"grep x ../a.txt", "", 1, false},
		{"test -t 0 && test -t 1", "", 0, false},
		{"wc -c <<E | tr -d ' '\n" + strings.Repeat("x", 99_999) + "\nE", "100000\n", 0, false},
	} {
		got := send(t, s, Input{Text: c.text})
		if got.Output != c.output || got.ExitCode != c.status || got.Failed() != c.failed || got.StateLost {
			t.Errorf("%.60s: got %+v", c.text, got)
		}
	}
	for text, want := range map[string]string{"echo 'open": "matching", "cat <<E\nopen": "here-document", "if true; then": "syntax error"} {
		if got := send(t, s, Input{Text: text}); got.ExitCode == StillRunning || got.StateLost || !strings.Contains(got.Output, want) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestSessionReplacesADeadShell(t *testing.T) {
	s := newShell(t, Options{}).Session()
	for text, status := range map[string]int{"exit 3": 3, "set -euo pipefail; false": 1, "kill -9 $$": 137} {
		send(t, s, Input{Text: "x=1"})
		if got := send(t, s, Input{Text: text}); !got.StateLost || got.ExitCode != status {
			t.Errorf("%s: got %+v", text, got)
		}
		if got := send(t, s, Input{Text: "echo x=$x"}); got.Output != "x=\n" || got.StateLost {
			t.Errorf("after %s: got %+v", text, got)
		}
	}
}

func TestSessionTalksToARunningCommand(t *testing.T) {
	s := newShell(t, Options{}).Session()
	sendUntil(t, s, Input{Text: `read -p 'name? ' name; echo "hello $name"`}, "name? ")
	if _, err := s.Send(t.Context(), Input{Text: "ls"}); !errors.Is(err, ErrBusy) {
		t.Errorf("a second command gave %v", err)
	}
	if got := send(t, s, Input{Text: "you\nleft over", IsInput: true}); got.Output != "hello you\n" || got.ExitCode != 0 {
		t.Errorf("got %+v", got)
	}
	if _, err := s.Send(t.Context(), Input{Text: "more", IsInput: true}); !errors.Is(err, ErrIdle) {
		t.Errorf("input for nothing gave %v", err)
	}
	for key, status := range map[string]int{"C-c": 130, "C-d": 0, "C-z": 128 + int(syscall.SIGTSTP)} {
		sendUntil(t, s, Input{Text: "sh -c 'echo ready; exec cat'"}, "ready")
		if got := send(t, s, Input{Text: key, IsInput: true}); got.ExitCode != status || got.StateLost || strings.Contains(got.Output, "left over") {
			t.Errorf("%s: got %+v", key, got)
		}
	}
	sendUntil(t, s, Input{Text: "echo ready; while :; do :; done"}, "ready")
	send(t, s, Input{Text: "C-c"})
	if got := send(t, s, Input{Text: "echo $name"}); got.Output != "you\n" {
		t.Errorf("got %+v", got)
	}
}

func TestSessionReturnsAfterSilenceAndResets(t *testing.T) {
	s := newShell(t, Options{}).Session()
	send(t, s, Input{Text: "x=1"})
	s.silence = 50 * time.Millisecond
	if got := send(t, s, Input{Text: "sleep 600"}); got.ExitCode != StillRunning {
		t.Errorf("got %+v", got)
	}
	if _, err := s.Send(t.Context(), Input{Reset: true, IsInput: true}); err == nil {
		t.Error("reset with is_input was accepted")
	}
	old := s.terminal.job
	if got := send(t, s, Input{Text: "echo x=$x", Reset: true, Timeout: time.Minute}); got.Output != "x=\n" {
		t.Errorf("got %+v", got)
	}
	if left := old.processes(); len(left) > 0 {
		t.Errorf("the old shell left %v", left)
	}
}

func TestCancellingInterruptsASessionsCommand(t *testing.T) {
	s := newShell(t, Options{}).Session()
	sendUntil(t, s, Input{Text: "x=1; sh -c 'echo ready; exec sleep 600'"}, "ready")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Send(ctx, Input{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	send(t, s, Input{})
	if got := send(t, s, Input{Text: "echo $x"}); got.Output != "1\n" {
		t.Errorf("got %+v", got)
	}
}
