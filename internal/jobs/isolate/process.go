package isolate

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// grace is how long a process has between the request to stop and its death.
const grace = 10 * time.Second

// Process is a program to run in a Place, with an empty stdin.
type Process struct {
	Args []string
	// Dir is where it starts on this machine, if not in the workspace.
	Dir string
	// Env holds further variables, as NAME=value. Values never reach a command line.
	Env []string
	// DropEnv names variables that the process must not inherit.
	DropEnv        []string
	Stdout, Stderr io.Writer
	// Timeout is no limit if it is zero.
	Timeout time.Duration

	// Network and Mounts apply in a container, which inherits no variables either.
	Network Network
	Mounts  []Mount
}

// Mount shows a file or folder of this machine to a container.
type Mount struct {
	Path     string
	At       string // Path if it is empty
	Writable bool
}

// Script is the Process that runs text in bash.
func Script(text string) Process { return Process{Args: []string{"bash", "-c", text}} }

// Exit is how a Process ended.
type Exit struct {
	Code     int // 128+n after signal n
	TimedOut bool
}

// OK reports whether the process succeeded.
func (e Exit) OK() bool { return e == Exit{} }

// Run runs a process in the workspace and ends whatever it leaves running. A
// timeout or a cancellation first asks it to stop. An error means that it did
// not start, or that ctx was cancelled.
func (p Place) Run(ctx context.Context, process Process) (Exit, error) {
	limited := ctx
	if process.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, process.Timeout)
		defer cancel()
	}
	run := p.runHere
	if p.Container != nil {
		run = p.runContained
	}
	code, err := run(limited, process)
	if limited.Err() != nil {
		return Exit{Code: code, TimedOut: ctx.Err() == nil}, ctx.Err()
	}
	return Exit{Code: code}, err
}

// AwaitIdle gives processes that outlived a killed twa the time to stop. They
// hold a lock that they inherited.
func (p Place) AwaitIdle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*grace)
	defer cancel()
	lock := flock.New(p.Aside(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond) // what still runs by then ignores signals
}

func (p Place) runHere(ctx context.Context, process Process) (code int, err error) {
	process.Env = slices.Concat(p.Env, process.Env)
	return p.runGroup(ctx, process, nil)
}

// runGroup gives the process a session of its own, so that Ctrl+C reaches it
// only through ctx and its children can be ended together.
func (p Place) runGroup(ctx context.Context, process Process, stdin io.Reader) (code int, err error) {
	busy, err := os.Open(p.Aside())
	if err != nil {
		return 0, err
	}
	defer busy.Close()
	_ = syscall.Flock(int(busy.Fd()), syscall.LOCK_SH) // where locks do not work, AwaitIdle does not wait

	cmd := exec.CommandContext(ctx, process.Args[0], process.Args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = cmp.Or(process.Dir, p.Dir), stdin, process.Stdout, process.Stderr
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(process.DropEnv, name)
	}), process.Env...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{busy}, attributes()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
	// The signal of a parent's death comes when the starting thread ends, as one does after starting a traced command.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	err = cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually nothing is left
	if cmd.ProcessState == nil {
		return 0, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
