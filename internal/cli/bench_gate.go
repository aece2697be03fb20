package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/config"
	"twa/internal/jobs"
	"twa/internal/jobs/bench/gate"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/verify"
)

type benchGateFlags struct {
	source       benchSource
	patches, out string
	sample       map[string]int
	seed, jobs   int
	testBudget   *time.Duration
}

func benchGateCommand() *cobra.Command {
	var f benchGateFlags
	cmd := &cobra.Command{
		Use:   "gate [FILTER...]",
		Short: "Score twa verify on patches whose grades are known",
		Long: "Run twa verify, with no network, on graded patches and on reference fixes with their tests, and count its verdicts. " +
			"A FILTER keeps the instances whose names contain it. The same command resumes a run that was stopped.",
		Example: "  twa bench gate --instances verified --patches graded.jsonl.gz \\\n" +
			"    --output-dir runs/gate --sample breaking=20,right=20",
		Args: cobra.ArbitraryArgs,
		RunE: f.run,
	}
	set := cmd.Flags()
	var source pflag.FlagSet
	f.source.add(&source)
	for _, name := range []string{"instances", "repos", "python", "environments", "test-timeout"} {
		set.AddFlag(source.Lookup(name))
	}
	set.StringVar(&f.patches, "patches", "", "a `FILE` of rows with instance_id, patch and resolved")
	set.StringVar(&f.out, "output-dir", "", "keep results in `DIR`, and skip what it holds")
	set.StringToIntVar(&f.sample, "sample", nil, "judge at most `KIND=N,...` of the kinds breaking, wrong, right and reference")
	set.IntVar(&f.seed, "seed", 0, "the `N` that decides the sample")
	set.IntVarP(&f.jobs, "jobs", "j", 1, "work on `N` instances at once")
	set.Var(optional[time.Duration]{&f.testBudget, config.ParseDuration}, "test-budget", "the gate's `TIME` for tests (default: 1m)")
	return cmd
}

func (f *benchGateFlags) run(cmd *cobra.Command, filters []string) error {
	plan, err := f.plan()
	if err != nil {
		return err
	}
	plan.Screen = jobs.NewScreen(cmd.ErrOrStderr(), cmd.ErrOrStderr())
	if plan.Cases, err = f.load(cmd.Context(), filters, plan.Screen); err != nil {
		return err
	}
	results, err := gate.Run(cmd.Context(), plan)
	if len(results) > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "%s\n\nResults: %s\n", gate.Report(results), filepath.Join(plan.Dir, gate.ResultsFile))
	}
	if cmd.Context().Err() != nil {
		plan.Screen.Warn("stopped; run the same command to go on")
	} else if err == nil && !slices.ContainsFunc(results, func(r gate.Result) bool { return r.Error == "" }) {
		return fmt.Errorf("no patch of the %d chosen could be judged", len(results))
	}
	return err
}

func (f *benchGateFlags) plan() (plan gate.Plan, err error) {
	plan = gate.Plan{Seed: f.seed, Parallel: f.jobs, Dir: f.out, TestBudget: cmp.Or(*cmp.Or(f.testBudget, new(time.Duration)), verify.DefaultBudget)}
	if f.source.instances == "" || f.patches == "" || f.out == "" {
		return plan, usageErrorf("give --instances, --patches and --output-dir")
	}
	if f.jobs < 1 {
		return plan, usageErrorf("--jobs must be at least 1")
	}
	if len(f.sample) > 0 {
		plan.Sample = map[gate.Kind]int{}
	}
	for name, size := range f.sample {
		if plan.Sample[gate.Kind(name)] = size; size < 0 || !slices.Contains(gate.Kinds(), gate.Kind(name)) {
			return plan, usageErrorf("--sample %s=%d: give a count for each of %v", name, size, gate.Kinds())
		}
	}
	plan.Twa, err = os.Executable()
	return plan, err
}

func (f *benchGateFlags) load(ctx context.Context, filters []string, screen *jobs.Screen) ([]gate.Case, error) {
	loaded, skipped, err := f.source.load(ctx, filters, nil)
	if err != nil {
		return nil, err
	}
	var tasks []*swebench.Task
	for _, task := range loaded {
		tasks = append(tasks, task.(*swebench.Task))
	}
	cases, badPatches, err := gate.Load(f.patches, tasks)
	if err != nil {
		return nil, usageErrorf("--patches: %w", err)
	}
	for _, fault := range slices.Concat(skipped, badPatches) {
		screen.Warn("skipped " + fault.Error())
	}
	return cases, nil
}
