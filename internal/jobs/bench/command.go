package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"twa/internal/agent/meter"
	"twa/internal/config"
	"twa/internal/jobs"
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
func (c Command) Solve(ctx context.Context, job jobs.Job) error {
	allowed := &allowance{Budget: c.Budget, pool: job.Pool}
	if err := allowed.reserve(); err != nil {
		return err
	}
	defer allowed.release()
	start := &runlog.Start{Format: runlog.Format, Agent: "command", RunID: job.RunID, TaskID: job.TaskID, Workspace: job.Place.Workspace()}
	if c.Upstream != nil {
		start.Model = c.Upstream.Model
	}
	job.Record(runlog.Event{Type: runlog.TypeStart, Time: time.Now(), Start: start})

	var output jobs.Tail
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	allowed.stop = stop
	exit, outage, err := c.run(limited, job, allowed, io.MultiWriter(job.Output, &output))
	answered := allowed.spent.Calls > 0

	const cannotExecute, notFound = 126, 127
	switch limit, reached := errors.AsType[*meter.LimitError](context.Cause(limited)); {
	// Some agents exit with 0 even if their model never answered.
	case err == nil && exit.OK() && limited.Err() == nil && (answered || outage == ""):
		job.End(runlog.Submitted, "")
	case ctx.Err() != nil || job.Pool.IsHalt(context.Cause(limited)):
		job.End(runlog.Interrupted, "")
		return context.Cause(limited)
	case reached:
		job.End(limit.Stop, limit.Reason)
	case err != nil:
		return jobs.InEnvironment(fmt.Errorf("%w: %s", err, output.Cause()))
	case outage != "":
		job.End(runlog.Errored, outage)
	case exit.TimedOut:
		job.End(runlog.TimeLimit, fmt.Sprintf("killed after %s", c.Timeout))
	case !answered && (exit.Code == cannotExecute || exit.Code == notFound):
		return fmt.Errorf("the command did not start in the task's workspace: %s", output.Cause())
	default:
		job.End(jobs.Crashed, fmt.Sprintf("status %d: %s", exit.Code, output.Cause()))
	}
	return nil
}

func (c Command) run(ctx context.Context, job jobs.Job, allowed *allowance, output io.Writer) (exit isolate.Exit, outage string, err error) {
	values := map[string]string{
		"{workspace}":  job.Place.Workspace(),
		"{task_file}":  job.Place.Aside(jobs.TaskFile),
		"{task_id}":    job.TaskID,
		"{task}":       job.Place.Aside(jobs.TaskFile),
		"{trajectory}": job.Place.Aside(jobs.TrajectoryFile),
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

// allowance stops an agent that asks for a call beyond its own limits or the pool's budget.
// What another agent's call will cost is not known beforehand, so its last can pass them.
type allowance struct {
	meter.Budget
	pool *jobs.Pool
	stop context.CancelCauseFunc

	mu       sync.Mutex
	spent    runlog.Summary
	upToUSD  float64 // the bill at which the reservation is used up
	reserved bool
	unpriced error
}

func (a *allowance) reserve() error {
	usd, err := a.pool.Reserve(cmp.Or(a.CostUSD, math.Inf(1))-a.spent.CostUSD, 0)
	a.upToUSD, a.reserved = a.spent.CostUSD+usd, err == nil
	return err
}

func (a *allowance) release() {
	if a.reserved {
		a.pool.Release(a.upToUSD - a.spent.CostUSD)
	}
}

// record also keeps the events of parallel calls from reaching next at once.
func (a *allowance) record(event runlog.Event, next runlog.Listener) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent.Apply(event)
	a.unpriced = cmp.Or(a.unpriced, a.pool.CheckPrice(event))
	next(event)
}

func (a *allowance) admit() (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.unpriced != nil:
		err = a.unpriced
	case a.Steps > 0 && a.spent.Calls >= a.Steps:
		err = meter.OutOfSteps(a.Steps)
	case a.CostUSD > 0 && a.spent.CostUSD >= a.CostUSD:
		err = &meter.LimitError{Stop: runlog.CostLimit, Reason: fmt.Sprintf("reached the limit of $%g (--max-cost)", a.CostUSD)}
	case !a.reserved || a.spent.CostUSD >= a.upToUSD:
		a.release()
		err = a.reserve()
	}
	if err != nil {
		a.stop(err)
	}
	return err
}
