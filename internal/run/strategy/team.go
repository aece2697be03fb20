package strategy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/base/lazy"
	"twa/internal/config"
	"twa/internal/run/turn"
	"twa/internal/runlog"
)

// loadPlan reads the user's plan, or else the bundled one of that name.
func loadPlan(name, path string) (config.Plan, error) {
	if path != "" {
		return config.ReadPlan(path, tools.Names())
	}
	text, err := bundled.ReadFile("plans/" + name + ".yaml")
	if err != nil {
		return config.Plan{}, err
	}
	return config.ParsePlan(name+".yaml", string(text), tools.Names())
}

// team runs a plan: roles on a task graph, after CodeR.
type team struct {
	*attempt

	reports []string // the latest of each role, oldest first, in tags that name it
	places  []place
	answer  string // the latest editor's report

	// The changes as they last passed the gate, and as they were when the tests gave output.
	passed, tested patch
	output         string
}

// follow returns the solver that walks a plan's graph.
func follow(plan config.Plan) solver {
	return func(a *attempt, ctx context.Context) (runlog.End, error) {
		t := &team{attempt: a}
		visits := map[string]int{}
		for r := plan.Roles[0]; ; {
			if visits[r.Name]++; visits[r.Name] > r.Visits {
				return t.giveUp(fmt.Sprintf("the %s has had all its %d turns", r.Name, r.Visits)), nil
			}
			ok, err := t.perform(ctx, r)
			if err != nil {
				return runlog.End{}, err
			}
			switch next := r.Next(ok); next {
			case config.PlanDone:
				return t.finish(ctx)
			case config.PlanFail:
				return t.giveUp("the plan ends in failure after the " + r.Name), nil
			default:
				r = plan.Role(next)
			}
		}
	}
}

func (t *team) finish(ctx context.Context) (runlog.End, error) {
	if len(t.changes) == 0 {
		return t.giveUp("the plan ended with nothing changed"), nil
	}
	if passed, err := t.passesGate(ctx); err != nil || !passed {
		return turn.StillFails(t.answer), err
	}
	return runlog.End{Stop: runlog.Submitted, Answer: t.answer}, nil
}

// passesGate does not check again files that have passed once.
func (t *team) passesGate(ctx context.Context) (bool, error) {
	if t.passed == nil || !maps.Equal(t.changes, t.passed) {
		if _, err := t.check(ctx); err != nil {
			return false, err
		}
	}
	return t.passed != nil, nil
}

// check runs the gate, and words its outcome for a role.
func (t *team) check(ctx context.Context) (string, error) {
	checked, err := t.turn.Check(ctx)
	if t.passed = t.changes; checked.Verification.Verdict == runlog.Failed {
		t.passed = nil
	}
	lines := []string{"Verdict: " + string(checked.Verification.Verdict)}
	for _, c := range checked.Verification.Checks {
		lines = append(lines, fmt.Sprintf("%s: %s", c.Verdict, c.Command))
	}
	return brief.Paragraphs(strings.Join(append(lines, checked.Verification.Notes...), "\n"), checked.Feedback), err
}

func (t *team) giveUp(reason string) runlog.End {
	if t.latestVerdict == runlog.Failed {
		return turn.StillFails(t.answer)
	}
	return runlog.End{Stop: runlog.Stuck, Reason: reason}
}

// perform runs one role, and reports whether it succeeded. Only a role that
// gives an edit keeps its changes, so no other leaves a scratch file.
func (t *team) perform(ctx context.Context, r config.Role) (bool, error) {
	if r.Gives == config.GivesReproducer && t.opening.Checks.Failures != "" {
		t.noticef("The %s is not needed: a check already fails.", r.Name)
		return true, nil
	}
	first, err := t.briefFor(ctx, r)
	if err != nil {
		return false, err
	}
	before := t.changes
	tidy := func(ctx context.Context) error {
		if r.Gives == config.GivesEdit {
			return nil
		}
		return t.restore(ctx, before)
	}
	validate := t.validator(r)
	end, err := t.runRole(ctx, role{
		name: r.Name, system: strings.TrimSpace(r.Prompt) + "\n" + prompt("gives-"+r.Gives),
		tools: r.Tools, steps: r.Steps, model: t.others[r.Model],
		validate: func(ctx context.Context, report string) (string, error) {
			if err := tidy(ctx); err != nil {
				return "", err
			}
			return validate(ctx, report)
		},
	}, first)
	if err = errors.Join(err, tidy(ctx)); err != nil || !end.Stop.Done() {
		return false, err
	}

	t.reports = slices.DeleteFunc(t.reports, func(report string) bool { return strings.HasPrefix(report, "<"+r.Name+">") })
	t.reports = append(t.reports, tagged(r.Name, clip(end.Answer, t.codeBudget()/3)))
	switch r.Gives {
	case config.GivesEdit:
		t.answer = end.Answer
	case config.GivesVerdict:
		if !approves(end.Answer) {
			return false, nil
		}
		return t.passesGate(ctx) // no approval outweighs a failing test
	}
	return true, nil
}

// validator returns what checks that a role gives what the plan says.
func (t *team) validator(r config.Role) func(context.Context, string) (string, error) {
	switch r.Gives {
	case config.GivesReproducer:
		return t.mustReproduce
	case config.GivesPlaces:
		return t.mustName(&t.places)
	case config.GivesEdit:
		return t.mustEdit()
	}
	return func(_ context.Context, report string) (string, error) {
		return unless(r.Gives != config.GivesVerdict || verdictWord().MatchString(report), prompt("gives-verdict")), nil
	}
}

var verdictWord = lazy.Regexp(`\b(?:APPROVE|REJECT)|(?im:^\W*(?:verdict\W+)?(?:approved?|reject(?:ed)?)\W*$)`)

// approves goes by the last verdict in a report, since reasons come first.
func approves(report string) bool {
	words := verdictWord().FindAllString(report, -1)
	return len(words) > 0 && strings.Contains(strings.ToLower(words[len(words)-1]), "approve")
}

// briefFor returns a role's first message: the task, what it sees, and the reports so far.
func (t *team) briefFor(ctx context.Context, r config.Role) (message, error) {
	sees := func(view string) bool { return slices.Contains(r.Sees, view) }
	first := t.task()
	places := slices.Clone(t.places)
	switch wantsBrief := sees(config.SeesBrief) || sees(config.SeesPlaces) && len(places) == 0; {
	case wantsBrief && len(t.changes) == 0:
		first = t.briefed()
	case wantsBrief: // the brief's text is out of date
		for _, excerpt := range t.opening.Shown {
			places = append(places, span(excerpt.Path, excerpt.Start, excerpt.End))
		}
		first, places = first.and(t.show(places, t.codeBudget())), nil
	case slices.Contains(r.Tools, "bash"):
		first = first.and(t.testCommand())
	}
	if sees(config.SeesPlaces) {
		first = first.and(t.showToEdit(places))
	}
	if sees(config.SeesSuspects) {
		suspects, err := t.suspects(ctx, first)
		if err != nil {
			return message{}, err
		}
		first = first.and(suspects)
	}
	first = first.and(say(t.reports...))
	if sees(config.SeesDiff) {
		first = first.and(say(t.diff()))
	}
	if sees(config.SeesTests) && len(t.changes) > 0 {
		output, err := t.testOutput(ctx)
		return first.and(say(output)), err
	}
	return first, nil
}

// testOutput runs the gate and the reproducer, once for each state of the files.
func (t *team) testOutput(ctx context.Context) (string, error) {
	if t.tested != nil && maps.Equal(t.changes, t.tested) {
		return t.output, nil
	}
	gate, err := t.check(ctx)
	script := ""
	if err == nil && t.reproducer != nil {
		_, script, err = t.resolves(ctx)
	}
	t.tested, t.output = t.changes, brief.Paragraphs(tagged("tests", gate), tagged("reproducer-output", script))
	return t.output, err
}
