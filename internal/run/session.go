// Package run wires the layers below it into one run: settings in, result out.
// Solve is a run of one turn, and a Chat is a run of many. Both open a session,
// build a turn.Turn for each request, and hand it down.
package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"twa/internal/agent/meter"
	"twa/internal/agent/tools"
	"twa/internal/code/embedding"
	"twa/internal/config"
	"twa/internal/model/connect"
	"twa/internal/run/turn"
	"twa/internal/runlog"
)

// SetupError is a fault of the command line or the configuration, found before
// anything was spent.
type SetupError struct{ error }

func (e SetupError) Unwrap() error { return e.error }

// NewSetupError marks err as such a fault.
func NewSetupError(err error) error { return SetupError{err} }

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

	// Fix makes a Job one with no input, which mends whatever fails. It may need no model, and writes no results.
	Fix bool

	// Endpoint, if set, takes the place of the model that Settings name. The caller closes it.
	Endpoint *connect.Endpoint
}

// session is an open run: its environment, its models, its log and its budget.
type session struct {
	settings config.Settings
	env      *Environment
	mendAll  bool

	log     *runlog.Log
	logPath string
	summary runlog.Summary
	meter   *meter.Meter

	endpoint      *connect.Endpoint
	model         turn.Model            // the endpoint, metered
	others        map[string]turn.Model // those that a strategy needs besides
	embeddings    *embedding.Ranker     // nil unless it is configured
	closeEndpoint func()
	noModel       error            // why the endpoint is only a stand-in
	keepAlive     *meter.KeepAlive // nil outside a chat, or if it is switched off

	main   *turn.Thread
	turns  []string // the ids of the run's turns, oldest first
	undone []string // those that the model knows to be undone

	committed int // how many of the turns are in a commit that a chat has made
}

// open prepares a run and starts its log. Of start it needs the task or the mark of a chat.
func open(ctx context.Context, options Options, start runlog.Start) (*session, error) {
	s, err := assemble(ctx, options, start)
	if err != nil {
		return nil, err
	}
	if err := s.startLog(options, start); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// assemble returns a run whose log is not yet started. ownPaths are the files that the caller will write.
func assemble(ctx context.Context, options Options, start runlog.Start, ownPaths ...string) (_ *session, err error) {
	settings := options.Settings
	if err := tools.CheckNames(settings.Tools); err != nil {
		return nil, SetupError{fmt.Errorf("%s: %w", settings.AgentFile, err)}
	}
	secrets := Secrets(settings, options.Dir)
	s := &session{mendAll: options.Fix, settings: settings, endpoint: options.Endpoint, log: runlog.New(secrets), closeEndpoint: func() {}}
	if s.env, err = openEnvironment(options, secrets, s.log.Notice, ownPaths); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close() // the first error is the one to tell
		}
	}()
	s.log.Listen(s.summary.Apply)
	s.meter = meter.New(s.log, s.budget())
	if start.Chat && settings.KeepCacheAlive {
		s.keepAlive = &meter.KeepAlive{}
	}
	var past []runlog.Event
	if options.Resume != nil {
		s.logPath = options.Resume.Path
		if past, err = s.log.Reopen(s.logPath); err != nil {
			return nil, SetupError{err}
		}
	}
	if options.Listener != nil {
		s.log.Listen(options.Listener)
	}
	if err := s.connect(ctx, start.Strategy == summarizing && settings.CheapSummaries); err != nil && !options.Fix {
		return nil, err
	} else if err != nil {
		s.noModel, s.endpoint = err, &connect.Endpoint{}
	}
	system, err := settings.System.Render(s.endpoint.ID)
	if err != nil {
		return nil, SetupError{err}
	}
	if s.main, err = s.newMainThread(system, past); err != nil {
		return nil, err
	}
	s.recall(past, options.Recall)
	return s, nil
}

// connect opens the run's model, unless the caller gave one, and the embeddings. Cheap puts its provider's cheap model in its place.
func (s *session) connect(ctx context.Context, cheap bool) (err error) {
	if s.endpoint == nil {
		if s.endpoint, err = Connect(ctx, s.settings, s.log.Waiting); err != nil {
			return err
		}
		s.closeEndpoint = s.endpoint.Close
	}
	if cheap && s.endpoint.CheapModel != "" {
		if s.endpoint, err = s.connectOther(ctx, s.endpoint.CheapModel); err != nil {
			return err
		}
	}
	s.model = s.modelAt(s.endpoint)
	s.embeddings, err = OpenEmbeddings(ctx, s.settings, s.meter)
	return err
}

// recall takes in the events from before a resume, and shows them to listener, if there is one.
func (s *session) recall(past []runlog.Event, listener runlog.Listener) {
	s.turns, s.undone = texts(past, runlog.TypeTurn), announcedUndos(past)
	s.committed = committedTurns(past)
	if open := s.turns[s.committed:]; len(open) > 0 {
		base, _ := s.env.Workspace.Snapshots().Open(open[0]) // if it was pruned, the next turn's will do
		s.env.Workspace.SetBase(base, open...)
	}
	for _, event := range past {
		if event.Message != nil && event.Type != runlog.TypeReply {
			s.env.Secrets.Recall(event.Message.Text)
		}
		if listener != nil {
			listener(event)
		}
	}
}

func (s *session) budget() meter.Budget {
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
func (s *session) discard(options Options) error {
	if options.Resume != nil {
		return s.Close()
	}
	return errors.Join(s.Close(), os.Remove(s.logPath))
}

// Close ends the run's processes and flushes its log.
func (s *session) Close() error {
	s.keepAlive.Stop()
	s.closeEndpoint()
	return errors.Join(s.env.Close(), s.log.Close())
}
