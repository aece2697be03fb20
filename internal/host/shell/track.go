package shell

import (
	"context"

	"twa/internal/host/disk"
	"twa/internal/host/trace"
)

// Tracker is told of each command after its approval, just before it starts in dir. Its
// error stops the command. The function that it returns is called when the command has
// ended, with a test of whether what it left behind is still running, or nil.
// The command is traced if the Tracker gives writes a guard.
type Tracker func(ctx context.Context, dir, text string, writes *trace.Trace) (ended func(lingers func() bool), err error)

func (s *Shell) track(ctx context.Context, c Command, writes *trace.Trace) (ended func(lingers func() bool), err error) {
	if s.opts.Track == nil {
		return func(func() bool) {}, nil
	}
	return s.opts.Track(ctx, s.resolve(c.Dir), c.Text, writes)
}

// newTrace returns nil where commands may gain privileges, as through sudo, which a trace would forbid.
func (s *Shell) newTrace() *trace.Trace {
	if s.opts.Track == nil || !s.opts.Sandbox.NeedsNoPrivileges() {
		return nil
	}
	return trace.New(disk.WithoutLinks(s.opts.Dir))
}

// track begins the tracking of this Send, unless it has begun. Text is empty for a command that is already running.
func (s *Session) track(ctx context.Context, text string) (err error) {
	if s.ended == nil {
		s.ended, err = s.shell.track(ctx, Command{Text: text}, s.writes)
	}
	return err
}

func (s *Session) endTracking(result Result) {
	if s.ended != nil {
		s.busy.Store(result.ExitCode == StillRunning)
		s.ended(s.busy.Load)
		s.ended = nil
	}
}
