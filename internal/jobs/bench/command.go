package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"twa/internal/agent/meter"
	"twa/internal/config"
	"twa/internal/jobs/bench/proxy"
	"twa/internal/jobs/isolate"
	"twa/internal/runlog"
)

// Command is any other agent, as a bash script that runs in the workspace. It
// has submitted if it exits with status 0.
type Command struct {
	Script  string
	Timeout time.Duration
	// Upstream is the model that a proxy meters. If it is nil, the agent is on its own.
	Upstream *proxy.Upstream
	// Budget is kept by the proxy.
	Budget meter.Budget
}

// Solve implements Agent.
func (c Command) Solve(ctx context.Context, job Job) error {
	start := &runlog.Start{Format: runlog.Format, Agent: "command", RunID: job.RunID, TaskID: job.TaskID, Workspace: job.Place.Workspace()}
	if c.Upstream != nil {
		start.Model = c.Upstream.Model
	}
	job.Record(runlog.Event{Type: runlog.TypeStart, Time: time.Now(), Start: start})

	var output Tail
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	allowed := &allowance{Budget: c.Budget, overBudget: job.OverBudget, stop: stop}
	exit, outage, err := c.run(limited, job, allowed, io.MultiWriter(job.Output, &output))
	answered := allowed.spent.Calls > 0

	const cannotExecute, notFound = 126, 127
	switch limit, reached := errors.AsType[*meter.LimitError](context.Cause(limited)); {
	// Some agents exit with 0 even if their model never answered.
	case err == nil && exit.OK() && !reached && (answered || outage == ""):
		job.end(runlog.Submitted, "")
	case ctx.Err() != nil:
		job.end(runlog.Interrupted, "")
	case reached:
		job.end(limit.Stop, limit.Reason)
	case err != nil:
		return environmentError{fmt.Errorf("%w: %s", err, output.Cause())}
	case outage != "":
		job.end(runlog.Errored, outage)
	case exit.TimedOut:
		job.end(runlog.TimeLimit, fmt.Sprintf("killed after %s", c.Timeout))
	case !answered && (exit.Code == cannotExecute || exit.Code == notFound):
		return fmt.Errorf("the command did not start in the task's workspace: %s", output.Cause())
	default:
		job.end(crashed, fmt.Sprintf("status %d: %s", exit.Code, output.Cause()))
	}
	return nil
}

func (c Command) run(ctx context.Context, job Job, allowed *allowance, output io.Writer) (exit isolate.Exit, outage string, err error) {
	values := map[string]string{
		"{workspace}":  job.Place.Workspace(),
		"{task_file}":  job.TaskFile,
		"{task_id}":    job.TaskID,
		"{task}":       job.TaskFile,
		"{trajectory}": job.Place.Aside(trajectoryFile),
	}
	process := isolate.Process{Stdout: output, Stderr: output, Timeout: c.Timeout}
	if c.Upstream != nil {
		server, err := proxy.Start(*c.Upstream, allowed.admit, func(event runlog.Event) {
			allowed.record(event, job.Record)
		})
		if err != nil {
			return exit, "", err
		}
		defer func() {
			server.Close()
			outage = server.Outage()
		}()
		process.Env, process.DropEnv, process.Network = server.Env(), config.KeyVariables(), isolate.HostNetwork
		values["{base_url}"], values["{model}"] = server.URL, c.Upstream.Model
	}
	text, err := fill(c.Script, values)
	if err != nil {
		return exit, "", err
	}
	process.Args = isolate.Script(text).Args
	exit, err = job.Place.Run(ctx, process)
	return exit, "", err
}

// allowance stops an agent that asks for a call beyond its budget.
type allowance struct {
	meter.Budget
	overBudget func() bool
	stop       context.CancelCauseFunc

	mu    sync.Mutex
	spent runlog.Summary
}

// record also keeps the events of parallel calls from reaching next at once.
func (a *allowance) record(event runlog.Event, next runlog.Listener) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent.Apply(event)
	next(event)
}

func (a *allowance) admit() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var limit *meter.LimitError
	switch {
	case a.Steps > 0 && a.spent.Calls >= a.Steps:
		limit = meter.OutOfSteps(a.Steps)
	case a.CostUSD > 0 && a.spent.CostUSD >= a.CostUSD:
		limit = &meter.LimitError{Stop: runlog.CostLimit, Reason: fmt.Sprintf("reached the limit of $%g (--max-cost)", a.CostUSD)}
	case a.overBudget():
		limit = &meter.LimitError{Stop: runlog.Interrupted, Reason: ErrBudget.Error()}
	default:
		return nil
	}
	a.stop(limit)
	return limit
}
