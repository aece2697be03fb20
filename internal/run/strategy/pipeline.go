package strategy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent/meter"
	"twa/internal/agent/tools"
	"twa/internal/model"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/text/edit/blocks"
)

const (
	laterSamples     = 3
	laterTemperature = 0.8

	dropsComments = "The patch only removes comments."
)

// pipeline is after Agentless: the model calls no tools. It narrows the task to
// some lines and writes patches, which tests filter and a vote decides between.
func (a *attempt) pipeline(ctx context.Context) (runlog.End, error) {
	p := &pool{attempt: a}
	err := p.fill(ctx)
	best, _ := elect(p.candidates)
	// A limit ends the sampling, but does not spoil a patch that has passed.
	if _, limited := errors.AsType[*meter.LimitError](err); err != nil && (!limited || best == nil || !best.passes()) {
		if best != nil { // it was paid for, so it goes where taking it back will save it
			err = errors.Join(err, a.restore(ctx, best.patch))
		}
		return runlog.End{}, err
	}
	if best == nil {
		return runlog.End{Stop: runlog.Stuck, Reason: "no reply held a patch that applies"}, nil
	}
	if err := a.restore(ctx, best.patch); err != nil {
		return runlog.End{}, err
	}
	if len(p.candidates) > 1 {
		a.noticef("Chose patch %d of %d.", slices.Index(p.candidates, best)+1, len(p.candidates))
		a.turn.Log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &best.checked.Verification})
	}
	if !best.passes() {
		return turn.StillFails(best.answer), nil
	}
	if best.unresolved == dropsComments {
		a.noticef(dropsComments)
	} else if best.unresolved != "" {
		a.noticef("The patch passes the gate, but not the model's own reproducer.")
	}
	return runlog.End{Stop: runlog.Submitted, Answer: best.answer}, nil
}

// pool holds the patches of a pipeline. None is in the workspace between two steps.
type pool struct {
	*attempt

	candidates      []*candidate
	triedReproducer bool
}

// fill samples one patch, and more only while validation fails. Its last round
// no longer trusts the ranker, in case the place was wrong.
func (p *pool) fill(ctx context.Context) error {
	code, err := p.narrow(ctx, true)
	if err == nil {
		err = p.round(ctx, code, 1)
	}
	if best, _ := elect(p.candidates); err == nil && (best == nil || best.merit() < resolves) {
		err = p.round(ctx, code, laterSamples)
	}
	if best, _ := elect(p.candidates); err != nil || best == nil || best.passes() {
		return err
	}
	if code, err = p.narrow(ctx, false); err != nil {
		return err
	}
	return p.round(ctx, code, laterSamples)
}

// round samples patches that know of the best failure so far, and validates them.
func (p *pool) round(ctx context.Context, code message, samples int) error {
	first, sampler := code, p.model
	if best, _ := elect(p.candidates); best != nil {
		first = first.and(say(p.failedAttempt(best.patch, best.checked.Feedback+best.unresolved)))
	}
	first = first.and(say(prompt("repair-now"))) // a small model answers what it read last
	for range samples {
		if samples > 1 {
			sampler.Params.Temperature, sampler.Params.Seed = new(laterTemperature), nil
		}
		if err := p.sample(ctx, sampler, first, samples > 1); err != nil {
			return err
		}
		if err := p.tryReproducer(ctx, code); err != nil || p.decided(samples) {
			return err
		}
	}
	return nil
}

// decided reports whether a valid patch has most of a round's votes, so that the rest could change nothing.
func (p *pool) decided(samples int) bool {
	best, votes := elect(p.candidates)
	return best != nil && best.merit() == resolves && votes > samples/2
}

// sample asks for a patch, sends it through the gate and takes it back.
func (p *pool) sample(ctx context.Context, sampler turn.Model, first message, resampled bool) error {
	end, err := p.runRole(ctx, role{
		name: "repair", system: prompt("repair"), steps: 2, model: sampler, resampled: resampled,
		validate: func(ctx context.Context, reply string) (string, error) { return p.applyBlocks(ctx, first, reply) },
	}, first)
	if err != nil || !end.Stop.Done() {
		return err
	}
	c := &candidate{patch: p.changes, answer: blocks.Parse(end.Answer).Prose}
	if !slices.ContainsFunc(c.patch.paths(), func(path string) bool {
		return !onlyDropsComments(path, c.patch[path].Before.Data, c.patch[path].After.Data)
	}) {
		c.tried, c.unresolved = true, dropsComments
	}
	if c.checked, err = p.turn.Check(ctx); err != nil {
		return err
	}
	p.candidates = append(p.candidates, c)
	return p.restore(ctx, nil)
}

// applyBlocks applies all the edits of a reply, or else none and says why.
func (a *attempt) applyBlocks(ctx context.Context, known message, reply string) (objection string, err error) {
	editor, err := tools.New([]string{"smart_editor"}, a.turn.Tools)
	if err != nil {
		return "", err
	}
	for _, excerpt := range known.shown {
		editor.Shown(excerpt.Path, excerpt.Start, excerpt.End)
	}
	run := editor.Batch()
	var faults []string
	for i, edit := range a.editsIn(reply, known) {
		args, _ := json.Marshal(map[string]string{"path": edit.Path, "old": edit.Old, "new": edit.New}) // strings always encode
		if edit.Err != nil {
			faults = append(faults, fmt.Sprintf("Block %d: %v.", i+1, edit.Err))
		} else if result := run(ctx, model.Call{Name: "smart_editor", Args: args}); result.IsError {
			faults = append(faults, fmt.Sprintf("Block %d: %s", i+1, result.Text))
		}
	}
	if err = a.refresh(ctx); err != nil || len(faults) == 0 {
		return unless(len(a.changes) > 0, "That changes nothing. Give the fix as SEARCH/REPLACE blocks."), err
	}
	return strings.Join(faults, "\n") + "\nNo block was applied. Send them all again, mended.", a.restore(ctx, nil)
}

// tryReproducer tries the latest patch on a reproducer, if it has passed the
// gate. That is written when first needed, and never if a failing check already shows the issue.
func (p *pool) tryReproducer(ctx context.Context, code message) error {
	if len(p.candidates) == 0 || p.opening.Checks.Failures != "" {
		return nil
	}
	c := p.candidates[len(p.candidates)-1]
	if !c.passes() || c.tried {
		return nil
	}
	if !p.triedReproducer {
		p.triedReproducer = true
		writer := role{name: "reproduce", system: prompt("reproduce", "gives-reproducer"), steps: 2, validate: p.mustReproduce}
		if _, err := p.runRole(ctx, writer, code.and(say(prompt("reproduce-now")))); err != nil {
			return err
		}
	}
	if p.reproducer == nil {
		return nil
	}
	if err := p.restore(ctx, c.patch); err != nil {
		return err
	}
	ok, output, err := p.resolves(ctx)
	if c.tried = true; !ok && err == nil {
		c.unresolved = "A script that reproduces the issue still prints:\n" + output
		p.noticef("Patch %d does not satisfy the reproducer.", len(p.candidates))
	}
	return errors.Join(err, p.restore(ctx, nil))
}
