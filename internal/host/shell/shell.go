// Package shell is the only way to run a command. Approval, the sandbox, timeouts,
// secret masking and the end of stray processes all live behind it.
package shell

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"twa/internal/host/sandbox"
	"twa/internal/text/secret"
)

// DefaultTimeout applies to a command that sets none.
const DefaultTimeout = 120 * time.Second

// ErrClosed is returned for work that meets a closed Shell.
var ErrClosed = errors.New("the shell is closed")

// Options describe a Shell. Only Dir is required.
type Options struct {
	// Dir is the workspace, in which commands start.
	Dir string
	// DropEnv names variables of twa's environment that commands must not inherit.
	DropEnv []string
	// Env holds further variables for every command, as NAME=value.
	Env []string
	// Secrets are masked in all output.
	Secrets *secret.Masker
	// OutputDir keeps the full output of commands. If it is empty, a temporary
	// folder does until Close.
	OutputDir string
	// Sandbox confines every command. Nil confines nothing.
	Sandbox *sandbox.Sandbox
	// Approve is asked before anything runs. Its error stops the command and is
	// returned unchanged.
	Approve func(context.Context, Command) error
	// Track, if set, is told of every command.
	Track Tracker
}

// Shell runs commands in one workspace. It is safe for concurrent use.
type Shell struct {
	opts    Options
	program string // bash, or sh where there is none
	mark    string // starts an environment entry of every process that this Shell starts
	outputs *outputFolder
	reaper  reaper
	agents  keyAgents

	closing context.Context
	cancel  context.CancelCauseFunc
	active  sync.WaitGroup

	mu sync.Mutex

	started   int
	lingering []*job // ended, but left processes behind
}

// New returns a Shell. It starts nothing and creates no files.
func New(opts Options) (*Shell, error) {
	var err error
	if opts.Dir, err = filepath.Abs(opts.Dir); err != nil {
		return nil, err
	}
	if err := checkDir(opts.Dir); err != nil {
		return nil, err
	}
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	s := &Shell{opts: opts, program: program, mark: "TWA_JOB_" + rand.Text()[:10] + "=", outputs: &outputFolder{path: opts.OutputDir}}
	s.closing, s.cancel = context.WithCancelCause(context.Background())
	return s, nil
}

// Dir returns the workspace.
func (s *Shell) Dir() string { return s.opts.Dir }

// Close ends running commands, sessions and whatever they left in the background.
func (s *Shell) Close() error {
	s.mu.Lock()
	s.cancel(ErrClosed)
	s.mu.Unlock()
	s.active.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	var stopping sync.WaitGroup
	for _, j := range s.lingering {
		stopping.Go(j.stop)
	}
	stopping.Wait()
	s.lingering = nil
	if s.agents.stop != nil {
		s.agents.stop()
	}
	s.reaper.dismiss()
	sweepScratch()
	return s.outputs.close()
}

// enter registers work that Close must wait for, and returns the mark for its
// processes. The caller ends it with s.active.Done.
func (s *Shell) enter() (mark string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		return "", ErrClosed
	}
	s.active.Add(1)
	s.started++
	return fmt.Sprint(s.mark, s.started), nil
}

// admit checks a command and asks for its approval.
func (s *Shell) admit(ctx context.Context, c Command) error {
	if strings.ContainsRune(c.Text, 0) {
		return errors.New("the command holds a NUL byte, which no shell can read")
	}
	if c.Sandbox == nil {
		if err := s.opts.Sandbox.CheckGit(ctx, s.resolve(c.Dir), c.Text); err != nil {
			return err
		}
	}
	if s.opts.Approve != nil && !c.Approved {
		if err := s.opts.Approve(ctx, c); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// Approve asks whether a command may run, for a caller that runs variants of it as Approved.
func (s *Shell) Approve(ctx context.Context, text string) error {
	return s.admit(ctx, Command{Text: text})
}

// Sandbox returns what confines the commands, or nil.
func (s *Shell) Sandbox() *sandbox.Sandbox { return s.opts.Sandbox }

// resolve returns the folder in which a command starts.
func (s *Shell) resolve(dir string) string {
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(s.opts.Dir, dir)
}

func (s *Shell) hasBash() bool { return filepath.Base(s.program) == "bash" }

func findProgram() (string, error) {
	for _, name := range []string{"bash", "/bin/bash", "sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither bash nor sh is installed")
}

func checkDir(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return fmt.Errorf("cannot run commands in %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	if !info.IsDir() {
		return fmt.Errorf("cannot run commands in %s: not a folder", dir)
	}
	return nil
}
