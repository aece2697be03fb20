package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
)

// alive asks ps about the process whose id a command wrote to a file.
func alive(t *testing.T, s *Shell, file string) bool {
	t.Helper()
	pid := strings.TrimSpace(testenv.Read(t, filepath.Join(s.Dir(), file)))
	state, _ := exec.Command(testenv.Program(t, "ps"), "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

// whenWritten calls f once a command has written to a file.
func whenWritten(t *testing.T, s *Shell, file string, f func()) {
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(pollInterval) {
			if info, err := os.Stat(filepath.Join(s.Dir(), file)); err == nil && info.Size() > 0 {
				f()
				return
			}
		}
	}()
}

func TestCommandsThatWantAPersonEnd(t *testing.T) {
	for _, name := range []string{"PAGER", "GIT_PAGER", "EDITOR", "GIT_EDITOR", "GIT_ASKPASS"} {
		t.Setenv(name, "sleep 600 #")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	s := newShell(t, Options{Dir: testenv.Repo(t, map[string]string{"a": "a"})})
	for text, want := range map[string]string{
		"cat; echo ended":                    "ended",
		"read -s password </dev/tty":         "/dev/tty",
		"git --paginate log":                 "start",
		"echo b >a; git commit -a":           "empty commit message",
		"git commit --amend --allow-empty":   "start",
		`git credential fill <<<url=x://y/z`: "prompts disabled",
	} {
		if got := run(t, s, text); got.TimedOut || !strings.Contains(got.Output, want) {
			t.Errorf("%s: got %+v", text, got)
		}
	}
	if got := send(t, s.Session(), Input{Text: "git log"}); got.ExitCode != 0 {
		t.Errorf("on a terminal: got %+v", got)
	}
}

func TestBackgroundProcessesAreReportedAndEndWithTheShell(t *testing.T) {
	for _, start := range []string{"sleep 600", "setsid sleep 600", "setsid sleep 600 >/dev/null 2>&1", "env -i sleep 600"} {
		t.Run(start, func(t *testing.T) {
			testenv.Program(t, strings.Fields(start)[0])
			s := newShell(t, Options{})
			got := run(t, s, start+" & echo $! >pid; echo ok; exit 3")
			if got.Output != "ok\n" || got.ExitCode != 3 || got.TimedOut || len(got.Running) != 1 {
				t.Errorf("got %+v", got)
			}
			if next := run(t, s, "true"); len(next.Running) > 0 || !alive(t, s, "pid") {
				t.Errorf("the next command gave %+v, or ended the process", next)
			}
			if s.Close(); alive(t, s, "pid") {
				t.Error("the process outlived Close")
			}
		})
	}
}

func TestBackgroundProcessMayGoOnPrinting(t *testing.T) {
	s := newShell(t, Options{})
	run(t, s, "mkfifo go done; (read <go; seq 100000 && echo survived >done) &")
	if got := run(t, s, "echo >go; cat done"); got.Output != "survived\n" {
		t.Errorf("got %+v", got)
	}
}

const stubborn = `echo so far; sh -c 'trap "" TERM HUP; echo $$ >pid; exec sleep 600' | cat`

func TestTimeoutKillsAGrandchildThatIgnoresSignals(t *testing.T) {
	s := newShell(t, Options{})
	for timeout := 200 * time.Millisecond; ; timeout *= 4 { // a busy machine may not get as far as the trap
		got, err := s.Run(t.Context(), Command{Text: stubborn, Timeout: timeout})
		if err != nil || !got.TimedOut || !got.Failed() || len(got.Running) > 0 {
			t.Fatalf("got %+v, %v", got, err)
		}
		if pid, _ := os.ReadFile(filepath.Join(s.Dir(), "pid")); len(pid) > 0 {
			if !strings.HasPrefix(got.Output, "so far\n") || alive(t, s, "pid") {
				t.Errorf("got %+v, or the grandchild lives", got)
			}
			return
		}
	}
}

func TestCancelAndCloseEndARunningCommand(t *testing.T) {
	for _, want := range []error{context.Canceled, ErrClosed} {
		s := newShell(t, Options{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if errors.Is(want, ErrClosed) {
			whenWritten(t, s, "pid", func() { s.Close() })
		} else {
			whenWritten(t, s, "pid", cancel)
		}
		got, err := s.Run(ctx, Command{Text: stubborn})
		if !errors.Is(err, want) || !strings.HasPrefix(got.Output, "so far\n") || alive(t, s, "pid") {
			t.Errorf("got %+v, %v; want %v and no process left", got, err, want)
		}
		if _, err := s.Run(ctx, Command{Text: "true"}); !errors.Is(err, want) {
			t.Errorf("a later command gave %v, want %v", err, want)
		}
	}
}

func TestAStoppedCommandCanCleanUpButNotGoOn(t *testing.T) {
	s := newShell(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	whenWritten(t, s, "pid", cancel)
	got, _ := s.Run(ctx, Command{Text: `sh -c 'trap "echo cleaned; exit" TERM; sleep 600 & echo $! >pid; wait'; echo next`})
	if got.Output != "cleaned\n" {
		t.Errorf("got %+v", got)
	}
}

func TestCloseEndsASession(t *testing.T) {
	s := newShell(t, Options{})
	session := s.Session()
	send(t, session, Input{Text: "sleep 600 & echo $! >pid"})
	sendUntil(t, session, Input{Text: "sh -c 'echo ready; exec sleep 600'; echo went on >a.txt"}, "ready")
	if s.Close(); alive(t, s, "pid") || testenv.Read(t, filepath.Join(s.Dir(), "a.txt")) != "one\n" {
		t.Error("the job outlived Close, or the command went on")
	}
	if _, err := session.Send(t.Context(), Input{Text: "true"}); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestEveryCommandNeedsApproval(t *testing.T) {
	refused := errors.New("refused")
	var asked []string
	s := newShell(t, Options{Approve: func(_ context.Context, c Command) error {
		if asked = append(asked, c.Text); c.Typed || strings.Contains(c.Text, "rm") {
			return refused
		}
		return nil
	}})
	session := s.Session()
	_, fromRun := s.Run(t.Context(), Command{Text: "rm a.txt"})
	_, fromSession := session.Send(t.Context(), Input{Text: "rm b.txt"})
	sendUntil(t, session, Input{Text: "cat a.txt b.txt -"}, "one\ntwo\n")
	_, fromInput := session.Send(t.Context(), Input{Text: "typed", IsInput: true})
	for _, err := range []error{fromRun, fromSession, fromInput} {
		if !errors.Is(err, refused) {
			t.Errorf("got %v", err)
		}
	}
	if want := []string{"rm a.txt", "rm b.txt", "cat a.txt b.txt -", "typed"}; !slices.Equal(asked, want) {
		t.Errorf("asked about %q", asked)
	}
}

func BenchmarkRun(b *testing.B) {
	s := newShell(b, Options{})
	for b.Loop() {
		run(b, s, "true")
	}
}
