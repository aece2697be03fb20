package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"twa/internal/jobs"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/verify/testlog"
)

// outcome is how a test fared on both sides of the fix.
type outcome struct{ before, after testlog.Status }

// findTests fills in the instance's two lists with the tests that do the same in
// every run. Later runs use the lists so far, and so select tests as grading will.
func (m Maker) findTests(ctx context.Context, in *swebench.Instance) (flaky []string, err error) {
	var steady map[string]outcome
	for run := range m.Runs {
		outcomes, err := m.runBothSides(ctx, *in)
		if err != nil {
			return nil, err
		}
		if run == 0 {
			steady = outcomes
		}
		for _, name := range slices.Concat(in.FailToPass, in.PassToPass) {
			if outcomes[name] != steady[name] {
				flaky = append(flaky, name)
				delete(steady, name)
			}
		}
		in.FailToPass, in.PassToPass = classify(steady)
		switch {
		case len(in.FailToPass) > 0:
		case len(flaky) > 0:
			return nil, fmt.Errorf("the tests that show the fix are flaky, such as %s", flaky[0])
		default:
			return nil, errors.New("no test fails before it and passes after it")
		}
	}
	return flaky, nil
}

// classify counts a test that is absent before the fix as failing: its file did not compile or import.
func classify(outcomes map[string]outcome) (failToPass, passToPass swebench.Names) {
	passToPass = swebench.Names{} // the official loader wants a list, not null
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		switch outcomes[name] {
		case outcome{testlog.Failed, testlog.Passed}, outcome{testlog.Absent, testlog.Passed}:
			failToPass = append(failToPass, name)
		case outcome{testlog.Passed, testlog.Passed}:
			passToPass = append(passToPass, name)
		}
	}
	return failToPass, passToPass
}

func (m Maker) runBothSides(ctx context.Context, in swebench.Instance) (map[string]outcome, error) {
	options := m.Options
	options.Repos = m.Repository.Dir
	task := swebench.NewTask(in, options)

	var output jobs.Tail
	after, problem, err := task.RunTests(ctx, in.Patch, &output)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrEnvironment, err)
	case problem != "":
		return nil, errors.New("with the fix, " + problem)
	case len(after.With(testlog.Passed)) == 0:
		return nil, fmt.Errorf("%w: %s", ErrEnvironment, output.Cause())
	}
	before, problem, err := task.RunTests(ctx, "", &output)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrEnvironment, err)
	case problem != "":
		return nil, errors.New("without the fix, " + problem)
	}

	// Grading goes by name, under which the worst of several tests stands.
	old, fixed := before.ByName(), after.ByName()
	outcomes := map[string]outcome{}
	for _, test := range after.Tests {
		outcomes[test.Name] = outcome{old[test.Name], fixed[test.Name]}
	}
	return outcomes, nil
}
