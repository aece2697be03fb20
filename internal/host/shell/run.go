package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"twa/internal/host/disk"
	"twa/internal/host/trace"
	"twa/internal/text/script"
)

// The shell reads the script from descriptor 3. As an argument it would be
// limited in size, and `pkill -f` would find its own pattern there.
const (
	bashLoader = `IFS= read -r -d '' __twa_script <&3; exec 3<&- ` + script.NotesFD + `>&4 4>&-; eval "$__twa_script"`
	shLoader   = `__twa_script=$(cat <&3); exec 3<&- 4>&-; eval "$__twa_script"`
)

// drainTime bounds the wait for output that a finished command's background
// processes are still writing, as `> >(tee log)` does.
const drainTime = 100 * time.Millisecond

// Run runs a command in a new shell with an empty stdin and no terminal. A
// failure or a timeout is a Result. An error means that the command did not
// start or was cancelled; in the second case the Result holds the output so far.
func (s *Shell) Run(ctx context.Context, c Command) (Result, error) {
	c.Text = s.mapTestbed(c.Text)
	if err := s.admit(ctx, c); err != nil {
		return Result{}, err
	}
	mark, err := s.enter()
	if err != nil {
		return Result{}, err
	}
	defer s.active.Done()
	writes := s.newTrace()
	ended, err := s.track(ctx, c, writes)
	if err != nil {
		return Result{}, err
	}
	var lingers func() bool
	defer func() { ended(lingers) }()

	notes, err := unnamedFile("")
	if err != nil {
		return Result{}, err
	}
	defer notes.Close()
	began := time.Now()
	j, output, err := s.start(c, mark, notes, writes)
	if err != nil {
		return Result{}, err
	}
	var result Result
	if result.TimedOut, err = s.await(ctx, j, c.Timeout); result.TimedOut || err != nil {
		j.stop()
	}
	output.settle(drainTime)
	output.take(&result)
	result.Duration = time.Since(began)
	result.ExitCode = j.exitCode()
	result.Answered = script.Answered(io.NewSectionReader(notes, 0, 1<<20), result.ExitCode)
	result.Denial = s.denial(result, s.resolve(c.Dir), writes)
	if result.Running = j.processes(); len(result.Running) > 0 {
		lingers = func() bool { return len(j.processes()) > 0 }
		s.mu.Lock()
		s.lingering = append(s.lingering, j)
		s.mu.Unlock()
	}
	return result, err
}

func (s *Shell) start(c Command, mark string, notes *os.File, writes *trace.Trace) (*job, *collector, error) {
	text, loader := c.Text, shLoader
	if s.hasBash() {
		text, loader = script.Instrument(text), bashLoader
	}
	source, err := unnamedFile(text)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	cmd, err := s.command(c, mark, "-c", loader)
	if err != nil {
		return nil, nil, err
	}
	// One pipe for both streams keeps their order.
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer w.Close()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = w, w, []*os.File{source, notes}
	j, err := s.startJob(cmd, mark, c.Sandbox, writes)
	if err != nil {
		r.Close()
		return nil, nil, err
	}
	secrets := s.opts.Secrets
	if !c.Shown && c.Watch == nil {
		secrets = secrets.Known()
	}
	watched := s.captureHiding(secrets)
	watched.watch = c.Watch
	return j, collect(r, func() *capture { return watched }, false), nil
}

// command prepares the shell's process.
func (s *Shell) command(c Command, mark string, args ...string) (*exec.Cmd, error) {
	dir := s.resolve(c.Dir)
	if err := checkDir(dir); err != nil {
		return nil, err
	}
	cmd := exec.Command(s.program, args...)
	cmd.Args[0] = filepath.Base(s.program) // the shell's messages start with it
	cmd.Dir = dir
	if cmd.Env = append(s.environment(dir, c), mark); c.Sandbox == nil { // tests in a copy get no credentials
		cmd.Env = append(cmd.Env, s.agentEnvironment()...)
	}
	return cmd, nil
}

// await waits until the shell exits, time is up or the caller gives up.
func (s *Shell) await(ctx context.Context, j *job, timeout time.Duration) (timedOut bool, err error) {
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	select {
	case <-j.exited:
		return false, nil
	case <-time.After(timeout):
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	case <-s.closing.Done():
		return false, ErrClosed
	}
}

// denial explains a refusal by the sandbox. Status 126 has the same message, but
// is about a file that is not executable.
func (s *Shell) denial(result Result, dir string, writes *trace.Trace) string {
	if err := writes.TakeRefusal(); err != nil {
		return fmt.Sprintf("The sandbox refused to %v. The user can do that, or give --sandbox off.", err)
	}
	if result.ExitCode == 126 {
		return ""
	}
	return s.opts.Sandbox.Explain(result.Output, dir, result.ExitCode != 0)
}

// mapTestbed points a command's uses of /testbed at the workspace.
func (s *Shell) mapTestbed(text string) string {
	if !disk.TestbedIsAlias() {
		return text
	}
	return script.MapPath(text, disk.Testbed, s.opts.Dir)
}

// unnamedFile returns an open file that holds text and leaves nothing behind.
func unnamedFile(text string) (*os.File, error) {
	file, err := os.CreateTemp("", "twa-")
	if err != nil {
		return nil, fmt.Errorf("cannot pass the command to the shell: %w", err)
	}
	os.Remove(file.Name())
	if _, err := file.WriteAt([]byte(text), 0); err != nil {
		file.Close()
		return nil, fmt.Errorf("cannot pass the command to the shell: %w", err)
	}
	return file, nil
}
