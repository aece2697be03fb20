package strategy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
	"twa/internal/runlog"
)

const (
	maxDepth    = 2 // of owners woken by owners
	maxOwners   = 16
	ownerSteps  = 4
	wokenByBody = 3 // a new signature wakes all who use it, tests included
)

// assignment is a job for the owner of a symbol.
type assignment struct {
	symbol place
	cause  string // the changed symbol that woke it, unless the plan named it
	depth  int
}

// swarm is after Aide: a plan names symbols, each gets a small agent of its own,
// and a symbol that changes wakes the owners of its references.
func (a *attempt) swarm(ctx context.Context) (runlog.End, error) {
	queue, plan, err := a.assign(ctx)
	if err != nil {
		return runlog.End{}, err
	}
	var answers, unfinished []string
	for i := 0; i < len(queue); i++ {
		if i >= maxOwners {
			unfinished = append(unfinished, label(queue[i].symbol))
			continue
		}
		before := a.changes
		end, err := a.own(ctx, queue[i], plan)
		if err != nil {
			return runlog.End{}, err
		}
		step := a.changes.since(before)
		if !end.Stop.Done() {
			unfinished = append(unfinished, label(queue[i].symbol))
		} else if len(step) > 0 {
			answers = append(answers, end.Answer)
		}
		if queue[i].depth < maxDepth {
			if queue, err = a.wake(ctx, queue, step, queue[i].depth+1); err != nil {
				return runlog.End{}, err
			}
		}
	}
	if len(a.changes) == 0 {
		return runlog.End{Stop: runlog.Stuck, Reason: "no symbol was changed"}, nil
	}
	soFar := a.task().and(say(tagged("plan", plan), a.diff()))
	if len(unfinished) > 0 { // half a change may well pass the gate
		return a.editUntilPassing(ctx, soFar.and(say(prompt("unfinished")+"\n"+clip(strings.Join(unfinished, "\n"), a.codeBudget()/5))))
	}
	verdict := a.turn.Judge(ctx, runlog.End{Stop: runlog.Submitted, Answer: brief.Paragraphs(slices.Compact(answers)...)})
	if verdict.End != nil {
		return *verdict.End, nil
	}
	return a.editUntilPassing(ctx, soFar.and(say(tagged("tests", verdict.Text))))
}

// assign gets a plan, and gives every place in it an owner. A file stands for what is new in it.
func (a *attempt) assign(ctx context.Context) (queue []assignment, plan string, err error) {
	if _, plan, err = a.lookUp(ctx, "assign", a.briefed()); err != nil {
		return nil, "", err
	}
	code, err := a.turn.Tools.Index.Snapshot(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, p := range placesIn(ctx, code, plan) {
		queue = append(queue, assignment{symbol: p})
	}
	return queue, plan, nil
}

// own runs one symbol's agent. An owner that was woken may well change nothing.
func (a *attempt) own(ctx context.Context, e assignment, plan string) (runlog.End, error) {
	order := "You own " + label(e.symbol) + "."
	if e.cause != "" {
		order += fmt.Sprintf(" It uses %s, which has changed.", e.cause)
	}
	first := a.task().and(say(tagged("plan", plan), a.diff())).and(a.showToEdit([]place{e.symbol})).and(say(order))
	r := role{name: "owner", title: label(e.symbol), system: prompt("owner"), tools: editorTools(), steps: ownerSteps}
	return a.runRole(ctx, r, first)
}

// wake adds to the queue the users of what a step changed, unless they are in it.
func (a *attempt) wake(ctx context.Context, queue []assignment, step patch, depth int) ([]assignment, error) {
	code, err := a.turn.Tools.Index.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, changed := range changedSymbols(step) {
		found := slices.DeleteFunc(a.users(ctx, code, changed.place), func(user place) bool {
			queued := slices.ContainsFunc(queue, func(e assignment) bool { return label(e.symbol) == label(user) })
			role := index.RoleOf(user.Path)
			return queued || role > index.Test || !changed.signature && (role != index.Source || user.Name == "")
		})
		if !changed.signature {
			found = found[:min(len(found), wokenByBody)]
		}
		for _, user := range found {
			queue = append(queue, assignment{symbol: user, cause: label(changed.place), depth: depth})
		}
	}
	return queue, nil
}

type changedSymbol struct {
	place
	signature bool // its header changed, or it has gone
}

// changedSymbols returns the definitions, as they were, that a patch alters. A
// class counts only for its header: its methods answer for themselves.
func changedSymbols(p patch) (changed []changedSymbol) {
	for _, path := range p.paths() {
		before, after := p[path].Before.Data, p[path].After.Data
		now := units(path, syntax.Parse(path, []byte(after)))
		for _, old := range units(path, syntax.Parse(path, []byte(before))) {
			survives := func(part func(string, place) string) bool {
				return slices.ContainsFunc(now, func(q place) bool { return q.Name == old.Name && part(after, q) == part(before, old) })
			}
			if !survives(header) || !old.Kind.Container() && !survives(source) {
				changed = append(changed, changedSymbol{old, !survives(header)})
			}
		}
	}
	return changed
}

func source(text string, p place) string { return text[p.StartByte:p.EndByte] }

func header(text string, p place) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[p.Line-1:max(p.HeaderEnd, p.Line)], "\n")
}
