// Package run wires the layers below it into one run: settings in, result out.
// A Session is what stays open for a run, a turn is the work on one request,
// and Solve is the run of a single turn.
package run

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"twa/internal/brief"
	"twa/internal/config"
	"twa/internal/meter"
	"twa/internal/model/connect"
	"twa/internal/runlog"
	"twa/internal/version"
	"twa/internal/workspace/snapshot"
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

	// Endpoint, if set, takes the place of the model that Settings name. The caller closes it.
	Endpoint *connect.Endpoint
}

// Session is an open run: its doors, its model, its log and its budget.
type Session struct {
	*Doors

	settings  config.Settings
	log       *runlog.Log
	logPath   string
	summary   runlog.Summary
	meter     *meter.Meter
	endpoint  *connect.Endpoint
	snapshots *snapshot.Store
	system    string
	guidance  *brief.Instructions

	closeEndpoint func()
}

// open prepares a run and starts its log. ownPaths are the files that the caller will write.
func open(ctx context.Context, options Options, task string, ownPaths ...string) (_ *Session, err error) {
	settings := options.Settings
	s := &Session{settings: settings, endpoint: options.Endpoint, log: &runlog.Log{}, closeEndpoint: func() {}}
	if s.Doors, err = OpenDoors(settings, options.Dir, options.Approval); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one to tell
		}
	}()
	s.log.Listen(s.summary.Apply)
	if options.Listener != nil {
		s.log.Listen(options.Listener)
	}
	s.meter = meter.New(s.log, meter.Budget{Steps: settings.StepLimit, CostUSD: settings.CostLimit})

	if s.endpoint == nil {
		if s.endpoint, err = Connect(ctx, settings, s.waiting); err != nil {
			return nil, err
		}
		s.closeEndpoint = s.endpoint.Close
	}
	if s.system, err = settings.System.Render(s.endpoint.ID); err != nil {
		return nil, SetupError{err}
	}

	folders := settings.Folders
	s.guidance = brief.NewInstructions(folders.Config, s.Workspace.Root())
	s.snapshots = snapshot.NewStore(folders.Snapshots(), s.Workspace.Root(), append(ownPaths, folders.State, folders.Cache)...)
	return s, s.startLog(options, task)
}

func (s *Session) startLog(options Options, task string) error {
	now := time.Now()
	id := now.Format("20060102-150405-") + shortID()
	s.logPath = filepath.Join(s.settings.Folders.Runs(), id+".jsonl")
	if err := s.log.Create(s.logPath); err != nil {
		return err
	}
	s.log.Append(runlog.Event{Type: runlog.TypeStart, Start: &runlog.Start{
		Format:           runlog.Format,
		Agent:            "twa",
		Version:          version.String(),
		ID:               id,
		RunID:            cmp.Or(options.RunID, DefaultRunID(now)),
		TaskID:           cmp.Or(options.TaskID, DefaultTaskID),
		Task:             s.Secrets.Mask(task),
		Workspace:        s.Workspace.Root(),
		Model:            s.endpoint.ID,
		BaseURL:          s.Secrets.Mask(s.endpoint.BaseURL),
		SystemTemplate:   s.Secrets.Mask(s.settings.System.Text),
		InstanceTemplate: s.Secrets.Mask(s.settings.InstanceTemplate),
		ModelParams:      s.settings.LLM.Recorded,
		MaxSteps:         s.settings.StepLimit,
		MaxCostUSD:       s.settings.CostLimit,
		TimeoutSeconds:   s.settings.TimeLimit.Seconds(),
	}})
	for _, warning := range s.settings.Warnings {
		s.notice(warning)
	}
	s.notice(s.Warning)
	if err := snapshot.Prune(s.settings.Folders.Snapshots(), now); err != nil {
		s.notice("Old snapshots could not be removed: " + err.Error())
	}
	return s.log.Err()
}

// DefaultTaskID labels a task that was given no id.
const DefaultTaskID = "task"

// DefaultRunID labels a run that was given no id.
func DefaultRunID(now time.Time) string { return now.Format("run_2006-01-02_15-04-05") }

// notice tells the user something, if there is anything to tell.
func (s *Session) notice(text string) {
	if text != "" {
		s.log.Notice(s.Secrets.Mask(text))
	}
}

func (s *Session) waiting(text string) { s.log.Waiting(s.Secrets.Mask(text)) }

// Close ends the run's processes and flushes its log.
func (s *Session) Close() error {
	s.closeEndpoint()
	return errors.Join(s.Doors.Close(), s.log.Close())
}
