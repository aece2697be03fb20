// Package isolate gives a job a place of its own to run in: a scratch folder,
// a checkout without history, and a process or container that ends with it.
package isolate

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// grace is how long a process has between the request to stop and its death.
const grace = 10 * time.Second

// Place is a workspace and the way in which commands run there. It is plain
// data, so that a job can be taken up by another process.
type Place struct {
	// Dir is the workspace on this machine.
	Dir string `json:"dir"`
	// Env holds variables for every command, as NAME=value.
	Env []string `json:"env,omitempty"`
}

// New makes an empty workspace with the given name in a new temporary folder.
func New(name string) (Place, error) {
	root, err := os.MkdirTemp("", "twa-job-")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return Place{}, err
	}
	p := Place{Dir: filepath.Join(root, name)}
	return p, errors.Join(os.Mkdir(p.Dir, 0o755), os.Mkdir(p.Aside(), 0o755))
}

// Aside names a path that commands can reach but that is no part of the workspace.
func (p Place) Aside(names ...string) string {
	return filepath.Join(filepath.Dir(p.Dir), ".aside", filepath.Join(names...))
}

// Workspace is the path of the workspace as commands see it.
func (p Place) Workspace() string { return p.Dir }

// Remove deletes the workspace and what lies aside.
func (p Place) Remove() error {
	root := filepath.Dir(p.Dir)
	if !strings.HasPrefix(filepath.Base(root), "twa-job-") {
		return errors.New(root + " is not a job's folder")
	}
	if os.RemoveAll(root) == nil {
		return nil
	}
	// Tests and Go's module cache leave folders that forbid deleting their files.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // if this fails, so does the removal
		}
		return nil
	})
	return os.RemoveAll(root)
}

// Process is a program to run in a Place, with an empty stdin.
type Process struct {
	Args []string
	// Env holds further variables, as NAME=value. Values never reach a command line.
	Env []string
	// DropEnv names variables that the process must not inherit.
	DropEnv        []string
	Stdout, Stderr io.Writer
	// Timeout is no limit if it is zero.
	Timeout time.Duration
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
	process.Env = slices.Concat(p.Env, process.Env)
	code, err := runGroup(limited, p.Dir, process)
	if limited.Err() != nil {
		return Exit{Code: code, TimedOut: ctx.Err() == nil}, ctx.Err()
	}
	return Exit{Code: code}, err
}

// runGroup gives the process a session of its own, so that Ctrl+C reaches it
// only through ctx and its children can be ended together.
func runGroup(ctx context.Context, dir string, process Process) (code int, err error) {
	cmd := exec.CommandContext(ctx, process.Args[0], process.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, process.Stdout, process.Stderr
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(process.DropEnv, name)
	}), process.Env...)
	cmd.SysProcAttr = attributes()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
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
