package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"twa/internal/config"
	"twa/internal/jobs/isolate"
	"twa/internal/runlog"
)

// timeoutMargin lets twa end a run itself before it is killed.
const timeoutMargin = 30 * time.Second

const stateFolder = "state"

// Twa is the Agent that runs twa as a child process, so that a crash costs one attempt.
type Twa struct {
	Binary string
	Args   []string
	Env    []string
	// Timeout is the limit that Args set, or zero for none.
	Timeout time.Duration

	// Mounts and Network are what twa needs in a container, its binary among them.
	Mounts  []isolate.Mount
	Network isolate.Network
}

// Solve implements Agent.
func (t Twa) Solve(ctx context.Context, job Job) error {
	var stderr Tail
	events, stdout := io.Pipe()
	task := "--task-file=" + job.TaskFile
	if job.Resume != "" {
		task = "--resume=" + job.Resume
	}
	process := isolate.Process{
		Args: slices.Concat([]string{
			t.Binary, "--json", task, "--working-dir=" + job.Place.Workspace(), "--run-id=" + job.RunID, "--task-id=" + job.TaskID,
			"--output-dir=" + job.Place.Aside("output"), "--traj-output=" + job.Place.Aside(trajectoryFile),
		}, t.Args),
		// The user's own list of runs and undo history stay clear of benchmarks.
		Env:    append([]string{"XDG_STATE_HOME=" + job.Place.Aside(stateFolder)}, t.Env...),
		Stdout: stdout, Stderr: io.MultiWriter(job.Output, &stderr),
		Mounts: t.Mounts, Network: t.Network,
	}
	if t.Timeout > 0 {
		process.Timeout = t.Timeout + timeoutMargin
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	followed := make(chan runlog.Summary)
	go func() { followed <- follow(events, budgetListener(job, stop)) }()
	exit, err := job.Place.Run(ctx, process)
	stdout.Close()
	switch run := <-followed; {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return environmentError{fmt.Errorf("%w: %s", err, stderr.Cause())}
	case exit.TimedOut:
		job.end(runlog.TimeLimit, fmt.Sprintf("killed after %s", process.Timeout))
	case run.Began.IsZero():
		return fmt.Errorf("twa %w (status %d):\n%s%s", errNoStart, exit.Code, stderr.String(), staticHint(job.Place, exit))
	case run.End.Stop == "":
		job.end(crashed, fmt.Sprintf("status %d: %s", exit.Code, stderr.Cause()))
	}
	return nil
}

// Folders are those in which twa keeps the state of its runs in a place.
func (Twa) Folders(place isolate.Place) config.Folders {
	return config.FindFolders(func(name string) string { return map[string]string{"XDG_STATE_HOME": place.Aside(stateFolder)}[name] })
}

func (t Twa) logPath(place isolate.Place, id string) string {
	return runlog.Folder(t.Folders(place).Runs()).Path(id)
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

// budgetListener records events, and calls stop between two steps once the budget is spent.
func budgetListener(job Job, stop func()) runlog.Listener {
	if job.OverBudget == nil {
		return job.Record
	}
	var running string
	var unanswered, overdrawn int
	return func(event runlog.Event) {
		job.Record(event)
		switch event.Type {
		case runlog.TypeReply:
			unanswered = len(event.Message.Calls)
		case runlog.TypeCall:
			running = event.Call.Name
		case runlog.TypeResult:
			finished := running == "submit" && !event.Message.IsError
			if unanswered--; unanswered == 0 && !finished && job.OverBudget() {
				stop()
			}
		case runlog.TypeSpend:
			// Some strategies make one call after another with no tool between.
			if job.OverBudget() {
				overdrawn++
			}
			if overdrawn > 1 {
				stop()
			}
		}
	}
}

// follow passes on events until the stream ends.
func follow(events io.Reader, record runlog.Listener) (run runlog.Summary) {
	for event, err := range runlog.Read(events) {
		if err != nil {
			break // the closing line is no event, and repeats what the events said
		}
		run.Apply(event)
		record(event)
	}
	_, _ = io.Copy(io.Discard, events) // a pipe in memory fails only by closing
	return run
}
