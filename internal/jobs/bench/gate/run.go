package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"twa/internal/base/lists"
	"twa/internal/jobs"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/runlog"
	"twa/internal/verify/testlog"
)

// The files of Plan.Dir. In both, a case's last line stands.
const (
	ResultsFile = "results.jsonl"
	kindsFile   = "kinds.jsonl" // which wrong patches break a test, whatever the gate says
)

// overrun is how long the gate may take beyond its budget before it counts as hung.
const overrun = 20 * time.Minute

// Plan says what to measure.
type Plan struct {
	Cases []Case
	// Sample holds the most cases of each kind to judge. If it is nil, all are judged.
	Sample map[Kind]int
	Seed   int

	Twa        string // the program
	TestBudget time.Duration
	Parallel   int
	Dir        string
	Screen     *jobs.Screen
}

// Result is what the gate said of a Case, or why it could not be asked.
type Result struct {
	Case
	runlog.Verification
	Failures []string `json:"failures,omitempty"`
	// Unexplained are the Failures of a right patch that the reference fix and its tests do not account for.
	Unexplained []string `json:"unexplained,omitempty"`
	Seconds     float64  `json:"seconds,omitempty"`
	TestBudget  float64  `json:"test_budget,omitempty"`
	Error       string   `json:"error,omitempty"`
}

// Run judges the cases that Dir holds no verdict for. It returns the results so far even if it is stopped.
func Run(ctx context.Context, p Plan) ([]Result, error) {
	if err := checkConfinement(ctx); err != nil {
		return nil, err
	}
	unlock, err := jobs.Lock(p.Dir, "bench gate")
	if err != nil {
		return nil, err
	}
	defer unlock()

	wrong, cases := lists.Split(p.Cases, func(c Case) bool { return c.Kind == Wrong })
	_, wantsBreaking := p.Sample[Breaking]
	if p.Sample == nil || wantsBreaking || p.Sample[Wrong] > 0 {
		classified, err := p.each(ctx, kindsFile, wrong, func(Result) bool { return true }, classifier)
		if err != nil {
			return nil, err
		}
		for _, r := range classified {
			if r.Error == "" || p.Sample == nil { // a sample is of patches that apply
				cases = append(cases, r.Case)
			}
		}
	}
	if p.Sample != nil {
		cases = sample(cases, p.Sample, p.Seed)
	}
	return p.each(ctx, ResultsFile, cases, func(r Result) bool { return r.TestBudget == p.TestBudget.Seconds() }, p.judge)
}

// worker works on the cases of one instance in turn. They share the checkout, since making it takes longer than many a test.
type worker func(context.Context, *checkout) func(Case) (Result, error)

// each returns a result for each case: the file's if that has no error and is current, or else a new one, which it adds.
func (p Plan) each(ctx context.Context, file string, cases []Case, current func(Result) bool, work worker) ([]Result, error) {
	known, lines, err := openResults(filepath.Join(p.Dir, file))
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	pending, left := map[string][]Case{}, 0
	for _, c := range cases {
		if r, ok := known[c.ID]; !ok || r.Error != "" || !current(r) {
			delete(known, c.ID)
			pending[c.Instance], left = append(pending[c.Instance], c), left+1
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	save := func(r Result) {
		mu.Lock()
		defer mu.Unlock()
		if err := lines.Append(r); err != nil {
			stop(err)
		}
		known[r.ID] = r
		left--
		p.Screen.Print(r.progress(left))
	}
	instances := slices.Sorted(maps.Keys(pending))
	jobs.NewPool(ctx, jobs.Limits{Parallel: p.Parallel}, len(instances), 0).Run(func(i int, _ func()) {
		workOn(ctx, pending[instances[i]], work, save)
	})

	var results []Result
	for _, c := range cases {
		if r, ok := known[c.ID]; ok {
			r.task, r.patches = c.task, c.patches
			results = append(results, r)
		}
	}
	return results, context.Cause(ctx)
}

func workOn(ctx context.Context, cases []Case, work worker, save func(Result)) {
	if ctx.Err() != nil {
		return
	}
	place, err := checkOut(ctx, cases[0].task)
	do := func(Case) (Result, error) { return Result{}, err }
	if err == nil {
		defer place.Discard()
		do = work(ctx, place)
	}
	for _, c := range cases {
		r, err := do(c)
		if ctx.Err() != nil {
			return
		} else if err != nil {
			r = Result{Case: c, Error: err.Error()}
		}
		save(r)
	}
}

func openResults(path string) (map[string]Result, *bench.LineFile, error) {
	if err := jobs.CheckOutput(path, jobs.HasKeys("id", "kind")); err != nil {
		return nil, nil, err
	}
	lines, err := bench.OpenLines(path)
	if err != nil {
		return nil, nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, errors.Join(err, lines.Close())
	}
	known := map[string]Result{}
	for line := range bytes.Lines(data) {
		if r := (Result{}); json.Unmarshal(line, &r) == nil { // the case of a damaged line is done again
			known[r.ID] = r
		}
	}
	return known, lines, nil
}

func classifier(ctx context.Context, place *checkout) func(Case) (Result, error) {
	base := sync.OnceValues(func() (testlog.Log, error) {
		log, _, err := place.oldTests(ctx, "", place.task.TestFiles())
		return log, err
	})
	return func(c Case) (Result, error) {
		breaks, err := place.broken(ctx, c.patches[0], base)
		return Result{Case: c.wrong(breaks)}, err
	}
}

func (p Plan) judge(ctx context.Context, grader *checkout) func(Case) (Result, error) {
	unusable := grader.checkRuns(ctx)
	return func(c Case) (Result, error) {
		if unusable != nil {
			return Result{}, unusable
		}
		r, err := p.verify(ctx, c)
		if err == nil && c.Kind == Right && r.Verdict == runlog.Failed {
			r.Unexplained, err = grader.unexplained(ctx, r.Failures)
		}
		return r, err
	}
}

// verify runs the gate in a checkout of its own, where no earlier run has left a cache.
func (p Plan) verify(ctx context.Context, c Case) (Result, error) {
	r := Result{Case: c, TestBudget: p.TestBudget.Seconds()}
	place, err := checkOut(ctx, c.task)
	if err != nil {
		return r, err
	}
	defer place.Discard()
	if err := place.load(ctx, c.patches...); err != nil {
		return r, err
	}
	var stdout bytes.Buffer
	var stderr jobs.Tail
	start := time.Now()
	exit, err := place.Run(ctx, isolate.Process{
		Args:   place.confined(p.Twa, "verify", "--json", "--test-budget="+p.TestBudget.String()),
		Stdout: &stdout, Stderr: &stderr, Timeout: p.TestBudget + overrun,
	})
	r.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	if err != nil || json.Unmarshal(stdout.Bytes(), &r.Verification) != nil {
		return r, cmp.Or(err, fmt.Errorf("twa verify gave no verdict in %.0f s (status %d): %s", r.Seconds, exit.Code, stderr.Cause()))
	}
	for _, check := range r.Checks {
		r.Failures = append(r.Failures, check.Failures...)
	}
	return r, nil
}
