package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/base/lists"
	"twa/internal/cli/help"
	"twa/internal/config"
	"twa/internal/jobs"
	"twa/internal/jobs/bench"
	"twa/internal/text/script"
	"twa/internal/text/spelling"
)

type benchFlags struct {
	source     benchSource
	arms       benchArms
	containers containerFlags

	repeats, jobs int
	budget        budgetFlag
	noGrade       bool
	quiet, json   bool
	out, save     string
}

func benchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench [FILTER...]",
		Short: "Measure agents on graded tasks",
		Long: "Give tasks to one or more agents, grade each patch with hidden tests, and report what was resolved and what it cost. " +
			"A FILTER keeps the tasks whose names contain it. Results are saved as each task ends, and the same command resumes a " +
			"run that was stopped.\n\n" +
			"The flags from Model down go to every arm. An --agent gets only the model and the limits.",
		Example: `  twa bench task_001 task_002 --save results.json
  twa bench --tasks my-tasks/ --predictions empty
  twa bench --instances verified --docker -j 4 --budget 50 --output-dir runs/v
  twa bench --arm twa= --arm no-brief=--no-brief --repeats 3
  twa bench --arm twa= --agent 'other=my-agent {task}'`,
		Args: cobra.ArbitraryArgs,
		RunE: f.run,
	}
	set := cmd.Flags()
	f.addRunFlags(set)
	help.Group(set, "Tasks", f.source.add)
	help.Group(set, "Arms, each repeatable (default: twa alone)", f.arms.add)
	f.containers.add(set)
	f.arms.addShared(set)
	cmd.AddCommand(benchMakeCommand(), benchCompareCommand(), benchLocateCommand(), benchGateCommand())
	return cmd
}

func (f *benchFlags) addRunFlags(set *pflag.FlagSet) {
	set.IntVar(&f.repeats, "repeats", 1, "try each task `N` times with each arm")
	set.IntVarP(&f.jobs, "jobs", "j", 1, "run `N` tasks at once")
	f.budget.add(set, "tasks")
	set.BoolVar(&f.noGrade, "no-grade", false, "write predictions for the official harness, and run no tests")
	set.StringVar(&f.out, "output-dir", "", "keep results, patches and logs in `DIR`, and skip what it holds (default: one in twa's state folder)")
	help.Alias(set, "output-dir", "out")
	set.StringVar(&f.save, "save", "", "write the results to `FILE` as a JSON array")
	set.BoolVarP(&f.quiet, "quiet", "q", false, "hide the agent's output")
	set.BoolVar(&f.json, "json", false, "print a line of JSON for each attempt")
}

func (f *benchFlags) run(cmd *cobra.Command, filters []string) error {
	screen := jobs.NewScreen(cmd.ErrOrStderr(), cmd.ErrOrStderr())
	screen.Trace = !f.quiet && f.jobs == 1
	agents := &benchAgents{shared: f.arms.shared, containers: &f.containers, budgeted: f.budget.given != nil, warn: screen.Warn}
	defer agents.close()
	if f.source.instances == "" && !cmd.Flags().Changed("max-steps") {
		agents.twaSteps = []string{"--max-steps=30"} // token-wise-agent's default for folder tasks
	}
	plan, err := f.plan(cmd.Context(), filters, agents, screen)
	if err != nil {
		return withNearCommand(cmd, filters, err)
	}
	results, err := bench.Run(cmd.Context(), plan)
	screen.Close()
	if len(results) > 0 {
		out := cmd.OutOrStdout()
		if f.json {
			err, out = errors.Join(err, printJSONLines(out, results)), cmd.ErrOrStderr()
		}
		err = errors.Join(err, bench.WriteTables(out, results))
		fmt.Fprintf(out, "\nResults, patches and logs: %s\n", plan.Dir)
		if len(plan.Arms) > 1 {
			fmt.Fprintf(out, "Compare the arms: twa bench compare %s\n", script.Quote(plan.Dir))
		}
	}
	switch {
	case errors.Is(err, jobs.ErrBudget):
		return budgetExit(err)
	case cmd.Context().Err() != nil:
		screen.Warn("stopped; run the same command to go on")
	}
	return err
}

// withNearCommand adds a hint to err if the first filter looks like a mistyped subcommand.
func withNearCommand(cmd *cobra.Command, filters []string, err error) error {
	for _, sub := range cmd.Commands() {
		if len(filters) > 0 && len(spelling.Nearest(filters[0], []string{sub.Name()})) > 0 {
			return fmt.Errorf("%w\n(did you mean `%s`?)", err, sub.CommandPath())
		}
	}
	return err
}

func (f *benchFlags) plan(ctx context.Context, filters []string, agents *benchAgents, screen *jobs.Screen) (plan bench.Plan, err error) {
	plan = bench.Plan{Repeats: f.repeats, Limits: jobs.Limits{Parallel: f.jobs}, NoGrade: f.noGrade, Dir: f.out, Save: f.save, Screen: screen}
	if f.repeats < 1 || f.jobs < 1 {
		return plan, usageErrorf("--repeats and --jobs must be at least 1")
	}
	if plan.BudgetUSD, err = f.budget.dollars(); err != nil {
		return plan, err
	}
	if f.source.tasks == "" && f.source.instances == "" && slices.Contains(f.arms.predictions, "gold") {
		return plan, usageErrorf("--predictions gold needs --tasks or --instances: twa does not hold the fixes of its bundled tasks, " +
			"where an agent could read them")
	}
	if plan.Arms, err = f.arms.build(ctx, agents); err != nil {
		return plan, usageError(err)
	}
	container, err := f.containers.open(ctx, f.source.instances != "", screen.Out)
	if err != nil {
		return plan, err
	}
	tasks, skipped, err := f.source.load(ctx, filters, container)
	if err != nil {
		return plan, err
	}
	for _, fault := range slices.Concat(skipped, f.arms.skipped) {
		screen.Warn("skipped " + fault.Error())
	}
	unmatched := noTaskMatches(f.arms.unmatched(tasks, filters))
	if plan.Tasks = f.arms.predicted(tasks); len(plan.Tasks) == 0 {
		return plan, errors.New(cmp.Or(unmatched, "there is no task to run"))
	} else if unmatched != "" {
		screen.Warn(unmatched)
	}
	if plan.Dir == "" {
		plan.Dir = benchFolder(config.FindFolders(os.Getenv), plan)
	}
	plan.Dir, err = filepath.Abs(plan.Dir)
	plan.Hidden = append(f.source.paths(), plan.Dir)
	return plan, cmp.Or(err, checkBenchOutputs(plan))
}

func checkBenchOutputs(plan bench.Plan) error {
	if err := plan.CheckSave(); err != nil {
		return usageErrorf("--save: %w", err)
	}
	if err := plan.CheckDir(); err != nil {
		return usageErrorf("--output-dir: %w", err)
	}
	return nil
}

// checkOutput is for a file that is written once, and so may be a pipe or a device.
func checkOutput(flag, path string, isOurs func(start string) bool) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	if err := jobs.CheckOutput(path, isOurs); err != nil {
		return usageErrorf("%s: %w", flag, err)
	}
	return nil
}

func noTaskMatches(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "no task matches " + lists.Some(names, ", ", 5)
}

// benchFolder returns the folder of an unfinished run of the same plan, or else a new one.
func benchFolder(folders config.Folders, plan bench.Plan) string {
	digest := sha256.New()
	for _, task := range plan.Tasks {
		fmt.Fprintln(digest, task.ID(), task.Statement())
	}
	for _, arm := range plan.Arms {
		fmt.Fprintln(digest, arm.Name, arm.About)
	}
	parent, suffix := filepath.Join(folders.State, "bench"), fmt.Sprintf("-%x", digest.Sum(nil)[:4])
	entries, _ := os.ReadDir(parent) // a folder that is not there holds no run
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		if same, _ := filepath.Match("*"+suffix, entry.Name()); same && !bench.Finished(dir) {
			return dir
		}
	}
	return filepath.Join(parent, time.Now().Format("20060102-150405.000")+suffix)
}
