package shell

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"twa/internal/host/trace"
)

const (
	// defaultSilence is how long Send waits on a quiet command, unless told.
	defaultSilence = 30 * time.Second
	// maxTypedLine is the longest line that a terminal delivers whole.
	maxTypedLine = 4000
)

// Mistakes in the use of a Session, worded for the model.
var (
	ErrBusy = errors.New("a command is still running: send an empty command for more output, is_input text, or C-c")
	ErrIdle = errors.New("no command is running to take input")
)

// Input is one step in a Session.
type Input struct {
	// Text is a command. Empty text collects more output, and C-c, C-d and C-z
	// press those keys.
	Text string
	// IsInput types Text and Enter into the running command.
	IsInput bool
	// Reset starts a new shell first.
	Reset bool
	// Timeout is how long to wait for the command, which runs on afterwards. If it
	// is zero, Send returns after 30 seconds of silence or DefaultTimeout in all.
	Timeout time.Duration
}

// Reply is what happened since the previous one. Its ExitCode is StillRunning
// until the command has ended.
type Reply struct {
	Result
	// StateLost says that the shell exited. Its folder, variables and background
	// jobs are gone, and the next command gets a new one.
	StateLost bool
}

// Session is a shell on a terminal of its own, whose folder and variables last
// from one command to the next. It starts on first use and ends with its Shell.
type Session struct {
	shell   *Shell
	silence time.Duration

	mu       sync.Mutex
	terminal *terminal
	writes   *trace.Trace              // of all its terminals
	ended    func(lingers func() bool) // from the Tracker, during a Send
	busy     atomic.Bool               // the last Send left its command running
}

// Session returns a new Session.
func (s *Shell) Session() *Session {
	writes := s.newTrace()
	writes.SetGuard(func(string, trace.Effect) error { return nil }) // the first command may be one that is not tracked
	return &Session{shell: s, silence: defaultSilence, writes: writes}
}

// Send runs a command, or talks to the one that is running. Cancelling ctx
// interrupts the command and keeps the shell.
func (s *Session) Send(ctx context.Context, in Input) (Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in.Reset && in.IsInput {
		return Reply{}, errors.New("reset cannot be combined with is_input")
	}
	if s.shell.closing.Err() != nil {
		return Reply{}, ErrClosed
	}
	if in.Reset {
		s.end()
	}
	began := time.Now()
	var reply Reply
	var err error
	defer func() { s.endTracking(reply.Result) }()
	switch key := controlKey(in.Text); {
	case key != "":
		err = s.typeIn(key)
	case in.IsInput && in.Text != "":
		err = s.typeLine(ctx, in.Text)
	case strings.TrimSpace(in.Text) != "":
		reply.StateLost, err = s.start(ctx, in.Text)
	}
	if err == nil && s.terminal != nil {
		err = s.track(ctx, "")
	}
	if err != nil || s.terminal == nil {
		return reply, err
	}
	err = s.await(ctx, in.Timeout)
	s.terminal.report(&reply.Result)
	reply.Duration = time.Since(began)
	reply.Denial = s.shell.denial(reply.Result, s.shell.opts.Dir, s.writes)
	if s.terminal.job.hasExited() {
		reply.StateLost = true
		s.end()
	}
	return reply, err
}

func controlKey(text string) string {
	return map[string]string{"C-c": interruptKey, "C-d": "\x04", "C-z": "\x1a"}[strings.TrimSpace(text)]
}

func (s *Session) typeLine(ctx context.Context, text string) error {
	for line := range strings.Lines(text) {
		if len(line) > maxTypedLine {
			return errors.New("the line is too long for a terminal: put it in a file")
		}
	}
	if err := s.shell.admit(ctx, Command{Text: text, Typed: true}); err != nil {
		return err
	}
	if err := s.track(ctx, ""); err != nil {
		return err
	}
	return s.typeIn(strings.TrimSuffix(text, "\n") + "\n")
}

// typeIn drops input for a command that has ended unreported, so that the reply
// gives its end.
func (s *Session) typeIn(keys string) error {
	if s.terminal == nil || s.terminal.current == nil {
		return ErrIdle
	}
	if !s.terminal.busy() {
		return nil
	}
	return s.terminal.press(keys)
}

// start sends a command, to a new shell if the old one has died in the meantime.
func (s *Session) start(ctx context.Context, text string) (stateLost bool, err error) {
	if s.terminal != nil && s.terminal.busy() {
		return false, ErrBusy
	}
	text = s.shell.mapTestbed(text)
	if err := s.shell.admit(ctx, Command{Text: text}); err != nil {
		return false, err
	}
	if err := s.track(ctx, text); err != nil {
		return false, err
	}
	if stateLost = s.terminal != nil && s.terminal.job.hasExited(); stateLost {
		s.end()
	}
	if s.terminal == nil {
		if s.terminal, err = s.shell.openTerminal(s.writes); err != nil {
			return stateLost, err
		}
	}
	return stateLost, s.terminal.run(text)
}

func (s *Session) await(ctx context.Context, timeout time.Duration) error {
	t, began, silence := s.terminal, time.Now(), timeout
	if timeout <= 0 {
		timeout, silence = DefaultTimeout, s.silence
	}
	for t.busy() {
		quiet := min(time.Since(began), time.Since(t.output.lastHeard()))
		left := min(timeout-time.Since(began), silence-quiet)
		if left <= 0 {
			break
		}
		if t.wait(ctx, left); ctx.Err() != nil {
			_ = t.press(interruptKey) // the command may have ended by itself
			t.wait(context.WithoutCancel(ctx), grace)
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *Session) end() {
	if s.terminal != nil {
		s.terminal.close()
		s.terminal = nil
	}
}
