package batch

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/verify"
)

// maxSolutions bounds the checks that are run for a job before a model gets it.
const maxSolutions = 4

// series is the unfinished jobs of one for_each, and the solutions that may serve them.
type series struct {
	open int

	mu        sync.Mutex
	solutions []*solution   // the latest to have served comes first
	first     chan struct{} // made when a job is the first to need a model, and closed when it has had its turn
}

// findSeries groups the jobs that may be done without a model. Passing proves nothing of a guard, and little of a flaky test.
func (b *batch) findSeries(records []*record) {
	b.series = map[int]*series{}
	for _, r := range records {
		if b.NoReuse || r.job.Item == "" || r.job.Guard || r.job.Flaky {
			continue
		}
		s := cmp.Or(b.series[r.job.Entry], &series{})
		if b.series[r.job.Entry] = s; !r.Result.Status.Finished() {
			s.open++
		}
		s.learn(r)
	}
}

// learn keeps the solution of a job that has ended. A nil series keeps none.
func (s *series) learn(r *record) {
	if s != nil && r.Result.Status == Validated {
		if found := solutionOf(r); found != nil {
			s.promote(found)
		}
	}
}

func (s *series) promote(served *solution) {
	s.mu.Lock()
	defer s.mu.Unlock()
	others := lists.Keep(s.solutions, func(other *solution) bool { return other != served })
	s.solutions = append([]*solution{served}, others[:min(len(others), maxSolutions-1)]...)
}

func (s *series) known() []*solution {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.solutions
}

// awaitFirst holds a job back while the first of its series is with the model, whose solution may make the rest free.
// That is not worth the delay if all can run at once, or if a reply may take hours.
func (w *worker) awaitFirst(ctx context.Context, s *series) {
	if s.open <= w.Parallel || w.Machine.Settings.HalfPrice || s.known() != nil {
		return
	}
	s.mu.Lock()
	if s.first == nil {
		s.first = make(chan struct{})
		w.letOthersGo = sync.OnceFunc(func() { close(s.first) })
		s.mu.Unlock()
		return
	}
	s.mu.Unlock()
	w.say("waiting for the first job's change")
	w.yield()
	select {
	case <-s.first:
	case <-ctx.Done():
	}
}

// tryFree finishes the job, if it can, with the project's fixers or the solutions of others: each alone, and then all in turn.
func (w *worker) tryFree(ctx context.Context) error {
	s := w.series[w.job.Entry]
	if s == nil || w.Result.Calls > 0 {
		return nil
	}
	if err := w.tryFixers(ctx); err != nil || w.Result.Status.Finished() {
		return err
	}
	w.awaitFirst(ctx, s)
	known, tried := s.known(), map[string]bool{"": true}
	tries := slices.Collect(slices.Chunk(known, 1))
	if len(known) > 1 {
		tries = append(tries, known)
	}
	for _, sources := range tries {
		if err := w.replay(ctx, sources, tried); err != nil || w.Result.Status.Finished() {
			s.promote(sources[0])
			return err
		}
	}
	return ctx.Err()
}

// tryFixers accepts the work of the project's fixers alone, or takes it back.
func (w *worker) tryFixers(ctx context.Context) error {
	by, err := w.runFixers(ctx)
	if err != nil || by == "" {
		return err
	}
	if err := w.offer(ctx, change{origin: by}, "No model was called: this is the work of "+by+"."); err != nil || w.Result.Status.Finished() {
		return err
	}
	return revert(ctx, w.start)
}

// runFixers runs the project's formatters and safe lint fixes on the job's item, and names those that changed it.
// They run in the sandbox, so not for a container's job.
func (w *worker) runFixers(ctx context.Context) (by string, err error) {
	if w.Site.Place.Container != nil || !filepath.IsLocal(w.job.Item) {
		return "", nil
	}
	if w.console == nil { // a check has closed it
		if w.console, err = w.Machine.open(w.Site.Place, w.job, w.log); err != nil {
			return "", err
		}
	}
	w.say("trying the project's fixers")
	env := w.console.local
	gate := verify.New(verify.Options{
		Shell: env.Shell, Index: env.Index, Cache: w.Machine.Settings.Folders.Cache, Changes: verify.Since(w.start),
	})
	fixes := gate.Fix(ctx, path.Clean(w.job.Item))
	for _, fixed := range fixes.Changes {
		if err := disk.Put(filepath.Join(w.Site.Place.Dir, fixed.Path), fixed.After); err != nil {
			return "", err
		}
	}
	return strings.Join(fixes.By, " and "), ctx.Err()
}

// replay runs the steps of solutions, and accepts their change or takes it back. Tried has the patches that have been checked.
func (w *worker) replay(ctx context.Context, sources []*solution, tried map[string]bool) error {
	var steps []step
	var ids, explanations []string
	for _, s := range sources {
		steps, ids = append(steps, s.stepsFor(w.job.Item, w.Site.Place.Workspace())...), append(ids, s.id)
		explanations = append(explanations, s.explanation)
	}
	origin := "the steps of " + strings.Join(ids, " and ")
	c, whole, err := w.runSteps(ctx, origin, steps)
	if err != nil {
		return err
	}
	if whole && !tried[c.Patch] && !overwrites(c.Patch, steps, sources) {
		tried[c.Patch] = true
		if err := w.offerSteps(ctx, c, lists.Distinct(explanations)); err != nil || w.Result.Status.Finished() {
			return err
		}
	}
	return revert(ctx, w.start)
}

// offerSteps offers what steps have made as it is, and then after the fixers: a longer name may need a line broken.
func (w *worker) offerSteps(ctx context.Context, c change, reasons []string) error {
	explain := func() string {
		return fmt.Sprintf("No model was called: this repeats %s on %s. The reason given there:\n\n%s",
			c.origin, w.job.Item, strings.Join(reasons, "\n\n"))
	}
	if err := w.offer(ctx, c, explain()); err != nil || w.Result.Status.Finished() {
		return err
	}
	by, err := w.runFixers(ctx)
	if err != nil || by == "" {
		return err
	}
	c.origin += ", and then " + by
	return w.offer(ctx, c, explain())
}

// runSteps returns the change that steps make, and whether they left no part of it undone.
func (w *worker) runSteps(ctx context.Context, origin string, steps []step) (c change, whole bool, err error) {
	w.say("trying %s", origin)
	c.origin = origin
	for _, s := range steps {
		shown := w.Machine.mask(strings.ReplaceAll(s.String(), w.Site.Place.Workspace(), "."))
		fmt.Fprintf(w.log, "Trying %s: %s\n", origin, shown)
		if passed := w.Agent(w.job).RunTool(ctx, w.Site.Site, s.tool, string(s.call().Args), w.log); !passed && !s.mayFail {
			return c, false, ctx.Err()
		}
		c.steps = append(c.steps, shown)
	}
	changes, _, err := w.start.Source(ctx)
	if err != nil || halfRenamed(changes, steps) {
		return c, false, err
	}
	c.Patch, _, err = w.start.Patch(ctx)
	return c, true, err
}

// offer accepts what has been changed for nothing, if it passes. Its failure uses up none of the job's attempts.
func (w *worker) offer(ctx context.Context, c change, explanation string) (err error) {
	if c.Patch, c.omitted, err = w.start.Patch(ctx); err != nil {
		return err
	}
	refused, err := w.validate(ctx, &c, "checking "+c.origin)
	if err != nil || refused.problem != "" {
		return err
	}
	return w.accept(c, []Attempt{{Explanation: explanation}})
}
