package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.temporal.io/sdk/activity"

	"twa/internal/jobs"
	"twa/internal/jobs/batch"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/model/retry"
)

// exitBudget is the status of a twa that its --budget has stopped.
const exitBudget = 3

// try is one go at a job on this machine.
type try struct {
	*runner
	report
	order  order
	folder string
	shared string // a folder of all the jobs of its batch on this machine
	place  isolate.Place

	final    bool // another try would end in the same error
	withheld bool // some files stay here
}

func (t *try) output() string { return filepath.Join(t.folder, "out") }

// run has twa do the job, or go on with it, and reads the outcome. A budget of zero is none.
func (t *try) run(ctx context.Context, budgetUSD float64) error {
	if err := cmp.Or(bench.CheckName(t.order.ID), os.MkdirAll(t.place.Aside(), 0o755)); err != nil {
		return err
	}
	t.place.AwaitIdle(ctx)
	input, results := filepath.Join(t.place.Dir, t.order.ID), filepath.Join(t.output(), batch.ResultsFile)
	content, err := unpack(t.order.Files)
	backOff := filepath.Join(t.Dir, "backoff")
	if err = cmp.Or(err, content.write(input), os.RemoveAll(results), os.MkdirAll(backOff, 0o755)); err != nil {
		return err
	}
	command, known := map[Kind][]string{
		JobFile: {
			"batch", filepath.Join(input, inputFile), "--output-dir", t.output(), "--reuse-dir", t.shared,
			"--retry-failed=" + fmt.Sprint(t.Try == 1),
		},
		TaskFolders: {"bench", "--tasks", input, "--output-dir", t.output(), "--quiet"},
		Instances:   {"bench", "--instances", filepath.Join(input, inputFile), "--output-dir", t.output(), "--quiet"},
	}[t.order.Kind]
	if !known {
		return fmt.Errorf("this worker is too old for a job of the kind %q", t.order.Kind)
	}
	args := slices.Concat([]string{string(t.Twa)}, command, t.Flags, t.KindFlags[t.order.Kind], t.order.Flags)
	if budgetUSD > 0 {
		args = append(args, fmt.Sprint("--budget=", budgetUSD))
	}
	var stderr jobs.Tail
	exit, err := t.place.Run(ctx, isolate.Process{
		Args: args, Dir: ".", Env: []string{retry.FolderVariable + "=" + backOff}, DropEnv: []string{KeyVariable}, Stderr: &stderr,
	})
	if err != nil {
		return err
	}
	read := t.readAttempts
	if t.order.Kind == JobFile {
		read = t.readResult
	}
	if data, err := os.ReadFile(results); err != nil || !read(data, exit) {
		if exit.Code == exitBudget {
			return jobs.ErrBudget
		}
		return errors.New(cmp.Or(strings.TrimPrefix(stderr.Cause(), "twa: "), fmt.Sprint("twa exited with ", exit.Code)))
	}
	return nil
}

// readResult reports whether twa batch came to an end with the job.
func (t *try) readResult(data []byte, _ isolate.Exit) bool {
	var results []batch.Result
	if json.Unmarshal(data, &results) != nil || len(results) != 1 {
		return false
	}
	t.Status, t.Reason, t.Bill = results[0].Status, results[0].Reason, results[0].Bill
	return t.Status != batch.Unfinished
}

// readAttempts reports whether twa bench came to an end with the task.
func (t *try) readAttempts(data []byte, exit isolate.Exit) bool {
	var attempts []bench.Result
	if json.Unmarshal(data, &attempts) != nil || len(attempts) == 0 {
		return false
	}
	var verdicts []string
	var fault *bench.Result
	t.Bill, t.final = jobs.Bill{}, false
	for _, attempt := range attempts {
		verdicts = append(verdicts, attempt.Arm+" "+string(attempt.Status))
		t.Bill = t.Plus(attempt.Bill())
		if attempt.Status == bench.Errored || attempt.Status == bench.Environment {
			fault = &attempt
		}
	}
	t.Status, t.Reason = Measured, strings.Join(verdicts, ", ")
	if fault != nil {
		t.Status, t.Reason, t.final = Errored, fmt.Sprintf("%s: %.500s", fault.Status, fault.Error), fault.Status == bench.Environment
	}
	return exit.OK()
}

// send puts the job's files in its workflow's history, in parts that Temporal accepts.
func (t *try) send(ctx context.Context) error {
	packed, err := t.packOutput()
	if err != nil {
		t.final = true
		return err
	}
	execution, digest := activity.GetInfo(ctx).WorkflowExecution, digestOf(packed)
	for i, data := range slices.Collect(slices.Chunk(packed, partBytes)) {
		if err := t.temporal.SignalWorkflow(ctx, execution.ID, execution.RunID, partSignal, part{digest, i, data}); err != nil {
			return err
		}
	}
	t.Archive = digest
	return nil
}

// packOutput masks this machine's keys, and leaves out the logs if all would be too much.
func (t *try) packOutput() ([]byte, error) {
	content := files{}
	if err := cmp.Or(os.MkdirAll(t.output(), 0o755), readFiles(os.DirFS(t.output()), ".", content)); err != nil {
		return nil, err
	}
	// Files that speak of the whole folder would be overwritten by the next job's.
	maps.DeleteFunc(content, func(name string, _ file) bool { return strings.Count(name, "/") < 2 && !t.isEssential(name) })
	for name, original := range content {
		masked := t.secrets.Mask(string(original.data))
		if t.isPatch(name) && masked != string(original.data) {
			return nil, errors.New("the patch holds one of the worker's keys")
		}
		content[name] = file{[]byte(masked), original.mode}
	}
	packed := content.pack()
	if len(packed) > maxOutputBytes {
		maps.DeleteFunc(content, func(name string, _ file) bool { return !t.isEssential(name) })
		packed, t.withheld = content.pack(), true
		t.Reason = strings.TrimPrefix(fmt.Sprintf("%s; its logs are too large for Temporal, and stay in %s on %s", t.Reason, t.output(), t.identity), "; ")
	}
	if len(packed) > maxOutputBytes {
		return nil, fmt.Errorf("the patch packs to %s", excess(len(packed), maxOutputBytes))
	}
	return packed, nil
}

func (t *try) isPatch(name string) bool {
	return name == t.order.ID+batch.PatchSuffix || path.Base(name) == bench.PatchFile
}

func (t *try) isEssential(name string) bool {
	return t.isPatch(name) || name == t.order.ID+batch.DescriptionSuffix || name == batch.ResultsFile
}
