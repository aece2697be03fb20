// Package run wires the layers below it into one run: settings in, result out.
// A Session is what stays open for a run, a turn is the work on one request,
// Solve is the run of a single turn, and a Chat is a run of many.
package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"twa/internal/agent/brief"
	"twa/internal/agent/meter"
	"twa/internal/agent/tools"
	"twa/internal/code/embedding"
	"twa/internal/config"
	"twa/internal/host/snapshot"
	"twa/internal/model/connect"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
)

// SetupError is a fault of the command line or the configuration, found before
// anything was spent.
type SetupError struct{ error }

func (e SetupError) Unwrap() error { return e.error }

// Options describe a run. Settings and Dir are required.
type Options struct {
	Settings config.Settings
	Dir      string

	// RunID and TaskID label the run, as they did in token-wise-agent.
	RunID, TaskID string

	// Listener is shown every event.
	Listener runlog.Listener

	Approval Approval

	// Resume, if set, is the earlier run to go on with. Recall is shown its events.
	Resume *Past
	Recall runlog.Listener

	// Endpoint, if set, takes the place of the model that Settings name. The caller closes it.
	Endpoint *connect.Endpoint
}

// Session is an open run: its doors, its model, its log and its budget.
type Session struct {
	*Doors

	settings   config.Settings
	log        *runlog.Log
	logPath    string
	summary    runlog.Summary
	meter      *meter.Meter
	endpoint   *connect.Endpoint
	embeddings *embedding.Ranker // nil unless it is configured
	snapshots  *snapshot.Store
	system     string
	guidance   *brief.Instructions

	past []runlog.Event     // from before a resume, until the main thread has them
	main *strategy.Thread   // nil until it is needed
	base *snapshot.Snapshot // the files as the run found them; nil before its first turn

	turns  []string // the ids of the run's turns, oldest first
	undone []string // those that the model knows to be undone

	closeEndpoint func()
}

// open prepares a run and starts its log. Of start it needs the task or the mark
// of a chat. ownPaths are the files that the caller will write.
func open(ctx context.Context, options Options, start runlog.Start, ownPaths ...string) (_ *Session, err error) {
	settings := options.Settings
	if err := tools.CheckNames(settings.Tools); err != nil {
		return nil, SetupError{fmt.Errorf("%s: %w", settings.AgentFile, err)}
	}
	s := &Session{settings: settings, endpoint: options.Endpoint, log: &runlog.Log{}, closeEndpoint: func() {}}
	if s.Doors, err = OpenDoors(settings, options.Dir, options.Approval); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one to tell
		}
	}()
	s.Code.Notice = s.notice
	s.log.Listen(s.summary.Apply)
	s.meter = meter.New(s.log, s.budget())
	if options.Resume != nil {
		s.logPath = options.Resume.Path
		if s.past, err = s.log.Reopen(s.logPath); err != nil {
			return nil, SetupError{err}
		}
	}
	if options.Listener != nil {
		s.log.Listen(options.Listener)
	}

	if s.endpoint == nil {
		if s.endpoint, err = Connect(ctx, settings, s.waiting); err != nil {
			return nil, err
		}
		s.closeEndpoint = s.endpoint.Close
	}
	if s.embeddings, err = OpenEmbeddings(ctx, settings, s.meter); err != nil {
		return nil, err
	}
	if s.system, err = settings.System.Render(s.endpoint.ID); err != nil {
		return nil, SetupError{err}
	}

	folders := settings.Folders
	s.guidance = s.newInstructions()
	s.snapshots = Snapshots(folders, s.Workspace.Root(), ownPaths...)
	s.turns, s.undone = texts(s.past, runlog.TypeTurn), texts(s.past, runlog.TypeUndo)
	if len(s.turns) > 0 {
		s.base, _ = s.snapshots.Open(s.turns[0]) // if it was pruned, the next turn's will do
	}
	if options.Recall != nil {
		for _, event := range s.past {
			options.Recall(event)
		}
	}
	return s, s.startLog(options, start)
}

// Snapshots returns the store that undoes what runs did in the workspace at root.
func Snapshots(folders config.Folders, root string, ownPaths ...string) *snapshot.Store {
	return snapshot.NewStore(folders.Snapshots(), root, append(ownPaths, folders.State, folders.Cache)...)
}

func (s *Session) budget() meter.Budget {
	return meter.Budget{Steps: s.settings.StepLimit, CostUSD: s.settings.CostLimit}
}

// withinTimeLimit returns a context that ends with the time limit, if there is one.
func withinTimeLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, limit, &meter.LimitError{
		Stop: runlog.TimeLimit, Reason: fmt.Sprintf("reached the time limit of %s (--timeout)", limit),
	})
}

// discard closes a run in which nothing happened. A log of nothing else goes too.
func (s *Session) discard(options Options) error {
	if options.Resume != nil {
		return s.Close()
	}
	return errors.Join(s.Close(), os.Remove(s.logPath))
}

// Close ends the run's processes and flushes its log.
func (s *Session) Close() error {
	s.closeEndpoint()
	return errors.Join(s.Doors.Close(), s.log.Close())
}
