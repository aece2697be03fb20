package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lists"
)

// tryFree finishes the job, if it can, with the project's fixers or the solutions of others: each alone, and then all in turn.
func (w *worker) tryFree(ctx context.Context) error {
	s := w.series[w.job.Series]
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
		if err := w.replay(ctx, sources, tried); err != nil {
			return err
		}
		if w.Result.Status.Finished() {
			s.promote(sources[0])
			return nil
		}
	}
	return ctx.Err()
}

// replay runs the steps of solutions, and accepts their change or takes it back. Tried has the patches that have been checked.
func (w *worker) replay(ctx context.Context, sources []*solution, tried map[string]bool) error {
	var steps []step
	var ids, explanations []string
	for _, s := range sources {
		steps, ids = append(steps, s.stepsFor(w.job.Item, w.Site.Place.Workspace())...), append(ids, s.ID)
		explanations = append(explanations, s.Explanation)
	}
	origin := "the steps of " + strings.Join(ids, " and ")
	c, whole, err := w.runSteps(ctx, origin, steps)
	if err != nil {
		return err
	}
	if whole && !tried[c.Patch] && !overwrites(c.Patch, steps, sources) && !missesItem(c.Files, w.job.Item, sources) {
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
		// An edit must match exactly, since nobody is there to read what was forgiven.
		passed := w.Agent(w.job).RunCommand(ctx, w.Site.Site, w.log, w.log, "tool", s.Tool, string(s.call().Args), "--no-tolerant-edits")
		if !passed && !s.MayFail {
			return c, false, ctx.Err()
		}
		c.steps = append(c.steps, shown)
	}
	changes, _, err := w.start.Source(ctx)
	if err != nil || halfRenamed(changes, steps) {
		return c, false, err
	}
	for _, changed := range changes {
		c.Files = append(c.Files, changed.Path)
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
