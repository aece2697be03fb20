package shell

import (
	"bufio"
	"context"
	_ "embed" // for session.bash
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"twa/internal/host/trace"
	"twa/internal/text/script"
)

//go:embed session.bash
var sessionSetup string

const (
	interruptKey = "\x03"
	writeTimeout = 10 * time.Second
)

// terminal is the bash behind a Session. Commands and their statuses travel on
// pipes of their own, so nothing that a command prints or reads can disturb them.
type terminal struct {
	job      *job
	keyboard *os.File // the master side
	commands *os.File
	output   *collector
	outcomes chan outcome
	number   int      // of commands sent
	current  *outcome // the command that has not been reported as ended
	close    func()
}

type outcome struct {
	status   int
	answered bool
}

func (s *Shell) openTerminal(writes *trace.Trace) (*terminal, error) {
	if !s.hasBash() {
		return nil, errors.New("a persistent shell needs bash, which is not installed")
	}
	mark, err := s.enter()
	if err != nil {
		return nil, err
	}
	t, err := s.startTerminal(mark, writes)
	if err != nil {
		s.active.Done()
		return nil, err
	}
	t.close = sync.OnceFunc(func() {
		t.commands.Close()
		t.job.signal(syscall.SIGHUP) // an interactive shell ignores SIGTERM
		t.job.stop()
		t.keyboard.Close()
		s.active.Done()
	})
	context.AfterFunc(s.closing, t.close)
	return t, nil
}

func (s *Shell) startTerminal(mark string, writes *trace.Trace) (_ *terminal, err error) {
	var ours, theirs []*os.File
	defer func() {
		if err != nil {
			theirs = append(theirs, ours...)
		}
		for _, file := range theirs {
			file.Close()
		}
	}()
	master, slave, err := openPTY()
	if err != nil {
		return nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	ours, theirs = append(ours, master), append(theirs, slave)
	stdin, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ours, theirs = append(ours, commands), append(theirs, stdin)
	notes, notesEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ours, theirs = append(ours, notes), append(theirs, notesEnd)

	cmd, err := s.command(Command{Env: []string{"PS1=", "PS2=", "PROMPT_COMMAND=", "HISTFILE="}}, mark, "--norc", "--noediting", "-i")
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdin, slave, slave, []*os.File{notesEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setctty: true, Ctty: 1}
	if _, err := commands.WriteString(sessionSetup); err != nil {
		return nil, err
	}
	j, err := s.startJob(cmd, mark, nil, writes)
	if err != nil {
		return nil, err
	}
	t := &terminal{job: j, keyboard: master, commands: commands, outcomes: make(chan outcome, 1)}
	t.output = collect(master, s.newCapture, true)
	go t.readNotes(notes)
	return t, nil
}

// openPTY returns a master that honours deadlines and Close, unlike the
// library's own.
func openPTY() (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	_ = pty.Setsize(blocking, &pty.Winsize{Rows: 50, Cols: 160}) // programs cope without a size
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		slave.Close()
		return nil, nil, err
	}
	return os.NewFile(uintptr(fd), "terminal"), slave, nil
}

// readNotes passes on the start and the first reported end of each command.
func (t *terminal) readNotes(notes *os.File) {
	defer notes.Close()
	previous, ended := "", 0
	for lines := bufio.NewScanner(notes); lines.Scan(); previous = lines.Text() {
		var number int
		next := outcome{status: StillRunning}
		if _, err := fmt.Sscanf(lines.Text(), "done %d %d", &number, &next.status); err == nil && number > ended {
			ended, next.answered = number, script.Answered(strings.NewReader(previous), next.status)
		} else if lines.Text() != "started" {
			continue
		}
		select {
		case t.outcomes <- next:
		case <-t.job.exited:
		}
	}
}

// run quotes the command whole, so that bad syntax is an error of eval's and
// never a wait for more lines. The report has a line of its own, because an
// interrupt abandons the rest of a line.
func (t *terminal) run(text string) error {
	t.number++
	t.current = &outcome{status: StillRunning}
	line := "builtin echo started >&199; builtin eval " + script.Quote(script.Instrument(text)) + " <&198 2>&198\n"
	if err := write(t.commands, line+t.reportLine()); err != nil {
		return err
	}
	// Interrupted while it reads, bash would run the rest of the text unquoted.
	t.wait(context.Background(), writeTimeout)
	return nil
}

func (t *terminal) reportLine() string { return fmt.Sprintf("__twa_done %d\n", t.number) }

// press asks for the report again after an interrupt, which may have come just
// too late for the command and hit the report.
func (t *terminal) press(keys string) error {
	if err := write(t.keyboard, keys); err != nil || !strings.Contains(keys, interruptKey) {
		return err
	}
	return write(t.commands, t.reportLine())
}

func write(file *os.File, text string) error {
	_ = file.SetWriteDeadline(time.Now().Add(writeTimeout)) // a closed file fails below
	if _, err := file.WriteString(text); err != nil {
		return fmt.Errorf("the shell does not take input, so reset it: %w", err)
	}
	return nil
}

// busy reports whether the current command is still running.
func (t *terminal) busy() bool {
	if t.current == nil || t.current.status != StillRunning {
		return false
	}
	select {
	case *t.current = <-t.outcomes:
	case <-t.job.exited:
		t.current.status = t.job.exitCode()
	default:
	}
	return t.current.status == StillRunning
}

// wait returns when the current command has started or ended, or after limit.
func (t *terminal) wait(ctx context.Context, limit time.Duration) {
	select {
	case *t.current = <-t.outcomes:
	case <-t.job.exited:
	case <-ctx.Done():
	case <-time.After(limit):
	}
}

// report moves the new output and the state of the current command into result.
func (t *terminal) report(result *Result) {
	busy := t.busy()
	t.output.take(result)
	if t.current != nil {
		result.ExitCode, result.Answered = t.current.status, t.current.answered
	}
	if !busy {
		t.current = nil
	}
}
