package chat_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"twa/internal/base/testenv"
	"twa/internal/cli"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

const (
	wrongArea = "def area(w, h):\n    return w + h\n"
	rightArea = "def area(w, h):\n    return w * h\n"

	patience = time.Minute
)

var (
	say = modeltest.Say
	fix = edit("shapes.py", "w + h", "w * h")
)

func edit(path, from, to string) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]any{"path": path, "old": from, "new": to})
}

func command(text string) map[string]any { return map[string]any{"command": text} }

func bash(text string) modeltest.Reply { return modeltest.Use("bash", command(text)) }

// world is a user, their project and their model.
type world struct {
	*clitest.User

	t     testing.TB
	dir   string
	model *modeltest.Server
}

func newWorld(t *testing.T, replies ...modeltest.Reply) *world {
	t.Parallel()
	model := modeltest.Serve(t, replies...)
	user := clitest.NewUser(t, append(model.Env(modeltest.Anthropic), "TERM=xterm")...)
	return &world{User: user, t: t, model: model, dir: testenv.Repo(t, map[string]string{"shapes.py": wrongArea, "docs/notes.txt": "first note\n"})}
}

// pipe chats in plain lines.
func (w *world) pipe(lines string, args ...string) *clitest.Process {
	w.t.Helper()
	user := *w.User
	user.Stdin = lines
	return user.Run(w.dir, append(args, "-i")...)
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

// wantFile checks a file's text; "" means that it must not exist.
func (w *world) wantFile(name, want string) {
	w.t.Helper()
	if got, err := os.ReadFile(w.path(name)); string(got) != want || want == "" && err == nil {
		w.t.Fatalf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// request waits for the model's nth request, counted from 0.
func (w *world) request(n int) modeltest.Request {
	w.t.Helper()
	if !eventually(func() bool { return len(w.model.Requests()) > n }) {
		w.t.Fatalf("request %d never came", n)
	}
	return w.model.Requests()[n]
}

// wantSent checks that the nth request holds each text.
func (w *world) wantSent(n int, texts ...string) {
	w.t.Helper()
	wantText(w.t, w.request(n).Text(), texts...)
}

// wantOnePrefix checks that every request starts with the bytes of the one before, cache markers aside.
func (w *world) wantOnePrefix() {
	w.t.Helper()
	bare := strings.NewReplacer(`,"cache_control":{"type":"ephemeral"}`, "")
	requests := w.model.Requests()
	for n := 1; n < len(requests); n++ {
		for _, part := range []string{"system", "tools", "messages", "instructions", "input"} {
			before, after := bare.Replace(requests[n-1].Get(part).Raw), bare.Replace(requests[n].Get(part).Raw)
			if !strings.HasPrefix(after, strings.TrimRight(before, "]}")) {
				w.t.Fatalf("request %d does not extend the last in %s:\n%s\n%s", n, part, before, after)
			}
		}
	}
}

// wantText checks that got holds each text, and none of those that start with "not ".
func wantText(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "not "); strings.Contains(got, text) == absent {
			t.Fatalf("want %q to be there: %t, in:\n%s", text, !absent, got)
		}
	}
}

func eventually(happened func() bool) bool {
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// session is twa in a pseudo-terminal.
type session struct {
	t      testing.TB
	cmd    *exec.Cmd
	master *os.File
	tty    *os.File

	mu     sync.Mutex
	screen screen
}

func (w *world) start(args ...string) *session {
	w.t.Helper()
	return startIn(w.t, w.Command(w.dir, args...))
}

// chat starts twa and waits for its prompt.
func (w *world) chat(args ...string) *session {
	w.t.Helper()
	s := w.start(args...)
	s.idle()
	return s
}

func startIn(t testing.TB, cmd *exec.Cmd) *session {
	t.Helper()
	s := newTerminal(t)
	s.cmd, cmd.Stdin, cmd.Stdout, cmd.Stderr = cmd, s.tty, s.tty, s.tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return s
}

func newTerminal(t testing.TB) *session {
	t.Helper()
	s := &session{t: t, screen: screen{width: 80, height: 24}}
	blocking, tty, err := pty.Open()
	s.must(err)
	s.must(pty.Setsize(blocking, &pty.Winsize{Cols: 80, Rows: 24}))
	// Only a descriptor that does not block can be closed while it is being read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	s.must(err)
	s.must(syscall.SetNonblock(fd, true))
	s.must(blocking.Close())
	s.master, s.tty = os.NewFile(uintptr(fd), "pty"), tty

	go s.watch()
	t.Cleanup(func() {
		s.master.Close()
		tty.Close()
		s.look(func(screen *screen) {
			if len(screen.unknown) > 0 {
				t.Errorf("the terminal was sent %q", screen.unknown)
			}
		})
	})
	return s
}

func (s *session) watch() {
	buffer := make([]byte, 1<<16)
	for {
		n, err := s.master.Read(buffer)
		if err != nil {
			return
		}
		s.look(func(screen *screen) { screen.write(string(buffer[:n])) })
	}
}

func (s *session) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) look(at func(*screen)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at(&s.screen)
}

func (s *session) text() (text string) {
	s.look(func(screen *screen) { text = screen.String() })
	return text
}

func (s *session) until(what string, holds func(*screen) bool) {
	s.t.Helper()
	if !eventually(func() (ok bool) { s.look(func(screen *screen) { ok = holds(screen) }); return ok }) {
		s.t.Fatalf("waited in vain for %s:\n%s", what, s.text())
	}
}

// see waits until the screen holds each text.
func (s *session) see(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.until(text, func(screen *screen) bool { return strings.Contains(screen.String(), text) })
	}
}

// at waits until the cursor's line ends with text.
func (s *session) at(text string) {
	s.t.Helper()
	s.until("the cursor at "+text, func(screen *screen) bool { return strings.HasSuffix(screen.line(screen.row), text) })
}

// idle waits for an empty prompt below a blank line, with nothing running.
func (s *session) idle() {
	s.t.Helper()
	s.until("the prompt", func(screen *screen) bool {
		return strings.HasSuffix(screen.line(screen.row), " ›") && screen.line(max(screen.row-1, 0)) == "" &&
			strings.Contains(screen.line(screen.row+1), "cached") && !strings.Contains(screen.String(), "Esc stops")
	})
}

func (s *session) press(keys string) {
	s.t.Helper()
	_, err := s.master.WriteString(keys)
	s.must(err)
}

// do sends a line, waits for the texts, and then for the prompt.
func (s *session) do(line string, texts ...string) {
	s.t.Helper()
	s.press(line + "\r")
	s.see(texts...)
	s.idle()
}

// wantExit also checks that the terminal is as twa found it.
func (s *session) wantExit(code int) {
	s.t.Helper()
	killer := time.AfterFunc(patience, func() { _ = s.cmd.Process.Kill() })
	defer killer.Stop()
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("twa ended with %v, want %d:\n%s", s.cmd.ProcessState, code, s.text())
	}
	s.wantRestored()
}

func (s *session) wantRestored() {
	s.t.Helper()
	stty := exec.Command("stty", "-a")
	stty.Stdin = s.tty
	if modes, err := stty.Output(); err == nil { // else the terminal is gone
		wantText(s.t, string(modes), "not -icanon", "not -echo ", "not -isig")
		s.until("pastes to be unmarked", func(screen *screen) bool { return !screen.marksPastes })
	}
}
