package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"twa/internal/base/lists"
	"twa/internal/jobs/isolate"
	"twa/internal/model/retry"
	"twa/internal/runlog"
)

// timeoutMargin lets twa end a run itself before it is killed.
const timeoutMargin = 30 * time.Second

// ErrNoStart is the error of a twa that ended before its first event.
var ErrNoStart = errors.New("did not start")

// Twa is twa as a child process, so that a crash costs one job.
type Twa struct {
	Binary string
	Args   []string
	Env    []string
	// Timeout is the limit that Args set, and MaxCostUSD that of the whole run. Zero is none.
	Timeout    time.Duration
	MaxCostUSD float64

	// Mounts and Network are what twa needs in a container, its binary among them.
	Mounts  []isolate.Mount
	Network isolate.Network
}

// Solve has twa work until it ends, or the pool halts. It goes on with the site's run if there
// is one, so that no call is paid for again and the model keeps its prompt cache.
func (t Twa) Solve(ctx context.Context, job Job) error {
	// Through this folder, a rate limit that one agent meets holds back all of them.
	backOff := cmp.Or(os.Getenv(retry.FolderVariable), filepath.Join(job.Shared, ".backoff"))
	if err := os.MkdirAll(backOff, 0o755); err != nil {
		return err
	}
	t.Env = append(slices.Clone(t.Env), retry.FolderVariable+"="+backOff)
	t.Mounts = append(slices.Clone(t.Mounts), isolate.Mount{Path: backOff, Writable: true})

	limit := cmp.Or(t.MaxCostUSD, math.Inf(1))
	for run, short := job.Run(), 0.0; ; {
		allowed := max(0, limit-run.CostUSD)
		reserved, err := job.Pool.Reserve(allowed, short)
		if err != nil {
			return err
		}
		child, ranOut := job, false
		t.MaxCostUSD = limit
		if reserved < allowed {
			t.MaxCostUSD = run.CostUSD + reserved
			child.Record = func(event runlog.Event) {
				ranOut = ranOut || EndsAtCostLimit(event)
				job.Record(AsPause(event))
			}
		}
		err = t.launch(ctx, child, run)
		before := run.CostUSD
		run = job.Run()
		unspent := reserved - max(0, run.CostUSD-before)
		if job.Pool.Release(unspent); err != nil || !ranOut {
			return err
		}
		short = max(unspent, 0)
	}
}

// EndsAtCostLimit reports whether the event ends a run for want of money.
func EndsAtCostLimit(event runlog.Event) bool {
	return event.Type == runlog.TypeEnd && event.End.Stop == runlog.CostLimit
}

// AsPause turns an ending for want of money into an interruption, after which the agent still has its chance.
func AsPause(event runlog.Event) runlog.Event {
	if EndsAtCostLimit(event) {
		event.End = &runlog.End{Stop: runlog.Interrupted, Reason: "its share of the budget is spent"}
	}
	return event
}

func (t Twa) launch(ctx context.Context, job Job, earlier Run) error {
	var stderr Tail
	events, stdout := io.Pipe()
	process := isolate.Process{
		Args:   t.commandLine(job, earlier),
		Env:    append([]string{"XDG_STATE_HOME=" + job.Place.Aside(stateFolder)}, t.Env...),
		Stdout: stdout, Stderr: io.MultiWriter(job.Output, &stderr),
		Mounts: t.Mounts, Network: t.Network,
	}
	if t.Timeout > 0 {
		process.Timeout = t.Timeout + timeoutMargin
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	followed := make(chan runlog.Summary)
	go func() { followed <- follow(events, job, stop) }()
	exit, err := job.Place.Run(ctx, process)
	stdout.Close()
	switch run := <-followed; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return InEnvironment(fmt.Errorf("%w: %s", err, stderr.Cause()))
	case exit.TimedOut:
		job.End(runlog.TimeLimit, fmt.Sprintf("killed after %s", process.Timeout))
	case run.Began.IsZero():
		return fmt.Errorf("twa %w (status %d):\n%s%s", ErrNoStart, exit.Code, stderr.String(), staticHint(job.Place, exit))
	case run.End.Stop == "":
		job.End(Crashed, fmt.Sprintf("status %d: %s", exit.Code, stderr.Cause()))
	}
	return nil
}

func (t Twa) commandLine(job Job, earlier Run) []string {
	args := slices.Concat([]string{
		t.Binary, "--json", "--working-dir=" + job.Place.Workspace(), "--run-id=" + job.RunID, "--task-id=" + job.TaskID,
		"--output-dir=" + job.Place.Aside("output"), "--traj-output=" + job.Place.Aside(TrajectoryFile),
	}, t.Args)
	if earlier.Start.ID != "" {
		args = append(args, "--resume="+earlier.Start.ID)
	}
	if earlier.needsTask() {
		args = append(args, "--task-file="+job.Place.Aside(TaskFile))
	}
	if !math.IsInf(t.MaxCostUSD, 1) {
		args = append(args, "--max-cost="+strconv.FormatFloat(t.MaxCostUSD, 'g', 9, 64))
	} else if earlier.Start.ID != "" { // or the run would keep its last share of a budget as its limit
		args = append(args, "--max-cost=0")
	}
	// The gate must find the tools that the agent's commands get from bash's start-up file. What that prints is no event.
	if slices.ContainsFunc(job.Place.Env, func(variable string) bool { return strings.HasPrefix(variable, "BASH_ENV=") }) {
		args = append([]string{"sh", "-c", `exec bash -c 'exec "$@" >&4 4>&-' bash "$@" 4>&1 >&2`, "sh"}, args...)
	}
	return args
}

// RunCommand runs a command of twa's that needs no model at a site, confined as the agent is, and reports whether it succeeded.
func (t Twa) RunCommand(ctx context.Context, site Site, stdout, stderr io.Writer, args ...string) bool {
	confining := lists.Keep(t.Args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"--sandbox", "--allow-read", "--allow-write", "--no-network", "--agent-config"}, flag)
	})
	exit, err := site.Place.Run(ctx, isolate.Process{
		Args:   slices.Concat([]string{t.Binary}, args, []string{"--working-dir=" + site.Place.Workspace()}, confining),
		Env:    append([]string{"XDG_STATE_HOME=" + site.Place.Aside(stateFolder)}, t.Env...),
		Stdout: stdout, Stderr: stderr, Timeout: t.Timeout, Mounts: t.Mounts, Network: t.Network,
	})
	return err == nil && exit.OK()
}

// follow passes on events until the stream ends. It stops a twa whose calls the budget cannot count.
func follow(events io.Reader, job Job, stop func(error)) (run runlog.Summary) {
	for event, err := range runlog.Read(events) {
		if err != nil {
			break // the closing line is no event, and repeats what the events said
		}
		run.Apply(event)
		job.Record(event)
		if err := job.Pool.CheckPrice(event); err != nil {
			stop(err)
		}
	}
	_, _ = io.Copy(io.Discard, events) // a pipe in memory fails only by closing
	return run
}

// staticHint explains the likeliest reason why a binary does not run in an image.
func staticHint(place isolate.Place, exit isolate.Exit) string {
	const usageError = 2
	if place.Container == nil || exit.Code == usageError {
		return ""
	}
	return "Only a static Linux build runs in every image. Give --docker-binary one from:\n" +
		"  go build -tags netgo,osusergo -ldflags '-linkmode external -extldflags -static' ./cmd/twa"
}
