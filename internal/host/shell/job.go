package shell

import (
	"cmp"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"twa/internal/host/sandbox"
	"twa/internal/host/trace"
)

const (
	// grace is how long a process has between SIGTERM and SIGKILL.
	grace        = time.Second
	pollInterval = 20 * time.Millisecond
)

// job is a shell and every process that descends from it.
type job struct {
	cmd    *exec.Cmd
	mark   string        // an environment entry that descendants inherit
	exited chan struct{} // closed when the shell itself has exited
}

// startJob starts cmd in a session of its own, away from the user's terminal,
// and in box or else the Shell's sandbox.
func (s *Shell) startJob(cmd *exec.Cmd, mark string, box *sandbox.Sandbox, writes *trace.Trace) (*job, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	err := s.reaper.start(s.mark)
	if err == nil {
		err = writes.Start(func() error { return cmp.Or(box, s.opts.Sandbox).Start(cmd) })
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the shell: %w", err)
	}
	forget := s.reaper.watch(cmd.Process.Pid)
	j := &job{cmd: cmd, mark: mark, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // exitCode reads the outcome
		forget()
		close(j.exited)
	}()
	return j, nil
}

func (j *job) hasExited() bool {
	select {
	case <-j.exited:
		return true
	default:
		return false
	}
}

// exitCode returns the shell's status as another shell would report it.
func (j *job) exitCode() int {
	if !j.hasExited() { // killed, but stuck in the kernel
		return 128 + int(syscall.SIGKILL)
	}
	if status, ok := j.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return j.cmd.ProcessState.ExitCode()
}

// stop asks every process to end, and kills those that do not.
func (j *job) stop() {
	j.signal(syscall.SIGTERM)
	j.signal(syscall.SIGCONT)
	for began := time.Now(); time.Since(began) < 5*grace; time.Sleep(pollInterval) {
		if j.hasExited() && len(j.processes()) == 0 {
			return
		}
		if time.Since(began) > grace {
			j.signal(syscall.SIGKILL)
		}
	}
}

// signal reaches each process once, and the shell's group in one step, so that
// the shell cannot go on to its next command. It ignores errors: a process may
// have ended since it was listed.
func (j *job) signal(sig syscall.Signal) {
	signalled := 0
	if !j.hasExited() {
		signalled = j.cmd.Process.Pid
		_ = syscall.Kill(-signalled, sig)
	}
	for _, p := range j.processes() {
		if group, err := syscall.Getpgid(p.PID); err != nil || group != signalled {
			_ = syscall.Kill(p.PID, sig)
		}
	}
}
