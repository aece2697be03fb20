package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/jobs"
	"twa/internal/jobs/batch"
	"twa/internal/jobs/batch/jobfile"
	"twa/internal/text/plain"
	"twa/internal/text/script"
	"twa/internal/view/term"
)

type batchFlags struct {
	plan         batch.Plan
	budget       budgetFlag
	dryRun, json bool
	shared       []string // twa's own flags, as given, for every job
	containers   containerFlags
}

func batchCommand() *cobra.Command {
	var f batchFlags
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Run many small jobs whose success a command can check",
		Long: `Run the jobs of a YAML file, each in a checkout of its own. A change that passes the job's checks becomes a patch. ` +
			`The same command goes on with what is unfinished.

  defaults: {max_cost: 0.25}
  jobs:
    - id: rounding
      task: Totals are rounded twice.
      verify: [pytest tests/test_totals.py]
      paths: [billing/]
    - id: lint
      runbook: lint
      with: {linter: ruff check}
      for_each: {files: "src/**/*.py"}

The runbooks: ` + strings.Join(jobfile.Runbooks(), ", ") + ".",
		Example: `  twa batch jobs.yaml --dry-run
  twa batch jobs.yaml -j 4 --budget 20 --output-dir patches --combine`,
		Args: takes(1, 1),
		RunE: f.run,
	}
	set := cmd.Flags()
	set.BoolVar(&f.dryRun, "dry-run", false, "list the jobs, and run none")
	set.StringVar(&f.plan.Dir, "output-dir", "", "keep patches, results and logs in `DIR` (default: one for FILE in twa's state folder)")
	set.BoolVar(&f.plan.Branches, "branches", false, "also commit each patch on a local branch twa/ID")
	set.BoolVar(&f.plan.Combine, "combine", false, "also make one patch or branch of all validated jobs, checked together")
	set.BoolVar(&f.plan.NoReuse, "no-reuse", false, "try no fixers or other jobs' commands on an item before the model")
	set.StringVar(&f.plan.ReuseDir, "reuse-dir", "", "`DIR` in which a fleet's jobs share their solutions")
	set.Lookup("reuse-dir").Hidden = true
	set.IntVarP(&f.plan.Parallel, "jobs", "j", 1, "run `N` jobs at once")
	f.budget.add(set, "jobs")
	set.BoolVar(&f.plan.RetryFailed, "retry-failed", false, "start again the jobs that failed earlier")
	set.BoolVar(&f.json, "json", false, "print a line of JSON for each job")
	twaFlags(&config.Flags{}).VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(flag.Name, "verif") { // the job file names the checks
			flag.Value = forwarded{flag.Value, flag.Name, &f.shared}
			set.AddFlag(flag)
		}
	})
	f.containers.add(set)
	return cmd
}

func (f *batchFlags) run(cmd *cobra.Command, args []string) error {
	ctx, out, errOut := cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	warn := func(text string) { fmt.Fprintln(errOut, "twa:", plain.Text(text)) }
	if err := f.load(ctx, args[0], errOut); err != nil {
		return err
	}
	for _, warning := range f.plan.Machine.Settings.Warnings {
		warn(warning)
	}
	if f.dryRun || len(f.plan.Jobs) == 0 {
		return f.list(out)
	}
	if err := batch.CheckResults(f.plan.Dir); err != nil {
		return usageErrorf("--output-dir: %w", err)
	}
	agents := &benchAgents{shared: f.shared, containers: &f.containers, budgeted: f.plan.BudgetUSD > 0, warn: warn}
	defer agents.close()
	if err := f.prepareAgents(ctx, agents); err != nil {
		return err
	}

	outliveReader()
	screen := jobs.NewScreen(out, errOut)
	if f.json { // which has stdout to itself
		screen = jobs.NewScreen(errOut, errOut)
	}
	f.plan.Screen = screen
	results, err := batch.Run(ctx, f.plan)
	screen.Close()
	if results == nil {
		return err
	}
	fmt.Fprintf(screen.Out, "\n%s\nPatches, results and logs: %s\n", batch.Summary(results), f.plan.Dir)
	for i, result := range results {
		if result.Commit != f.plan.Jobs[i].Commit {
			warn("some results are for an earlier commit; to start over, give another --output-dir")
			break
		}
	}
	if f.json {
		err = errors.Join(err, printJSONLines(out, results))
	}
	switch {
	case ctx.Err() != nil:
		warn("stopped; run the same command to go on")
	case errors.Is(err, jobs.ErrBudget):
		return budgetExit(err)
	}
	return batchExit(results, err)
}

func batchExit(results []batch.Result, err error) error {
	switch counts := batch.Count(results); {
	case err != nil || counts[batch.Errored] > 0:
		return exitError{exit.Error, err}
	case counts[batch.Failed] > 0 || slices.ContainsFunc(results, func(r batch.Result) bool { return r.Conflict != "" }):
		return exitError{exit.Unverified, nil}
	}
	return nil
}

// load finds every fault of the flags and the file that needs no model to show.
func (f *batchFlags) load(ctx context.Context, path string, errOut io.Writer) (err error) {
	plan := &f.plan
	if plan.Parallel < 1 {
		return usageErrorf("--jobs must be at least 1")
	}
	if plan.BudgetUSD, err = f.budget.dollars(); err != nil {
		return err
	}
	child, err := settle(f.shared)
	if err != nil {
		return usageError(err)
	}
	plan.Machine.Settings = child.Settings
	if plan.Machine.Container, err = f.containers.open(ctx, false, errOut); err != nil {
		return err
	}
	if plan.Jobs, err = plan.Machine.Load(ctx, path, &jobs.Waits{Out: errOut}); err != nil {
		return usageError(err)
	}
	if err := f.checkJobs(); err != nil {
		return usageError(err)
	}
	if plan.Dir == "" {
		plan.Dir = batch.DefaultFolder(child.Folders, path, plan.Jobs)
	}
	plan.File, _ = filepath.Abs(path) // it has just been read
	plan.Dir, err = filepath.Abs(plan.Dir)
	return err
}

// checkJobs finds a job that the flags do not suit, or whose strategy does not exist.
func (f *batchFlags) checkJobs() error {
	strategies := map[string]bool{"": true}
	for _, job := range f.plan.Jobs {
		switch first := f.plan.Jobs[0]; {
		case f.plan.Branches && job.IsRemote():
			return job.Errorf("repo", "--branches needs a repository on this machine")
		case f.plan.Combine && (job.Repo != first.Repo || job.Commit != first.Commit):
			return job.Errorf("commit", "--combine needs one repository and commit for all jobs")
		case f.plan.Combine && strings.EqualFold(job.ID, batch.CombinedID):
			return job.Errorf("id", "--combine needs this name for its own patch")
		case strategies[job.Strategy]:
			continue
		}
		if _, err := settle([]string{"--strategy=" + job.Strategy}); err != nil {
			return job.Errorf("strategy", "%s", strings.TrimPrefix(err.Error(), "--strategy: "))
		}
		strategies[job.Strategy] = true
	}
	return nil
}

// prepareAgents readies a twa for each model, strategy and cost limit, so that a missing key or price shows before the first job.
func (f *batchFlags) prepareAgents(ctx context.Context, agents *benchAgents) error {
	byFlags := map[string]jobs.Twa{}
	for _, job := range f.plan.Jobs {
		flags := jobFlags(job)
		if _, ok := byFlags[flags]; ok {
			continue
		}
		arm, err := agents.twa(ctx, flags)
		if err != nil && job.Model != "" {
			err = job.Errorf("model", "%w", err)
		}
		if err != nil {
			return usageError(err)
		}
		byFlags[flags] = *arm.Agent.(*jobs.Twa)
	}
	f.plan.Agent = func(job jobfile.Job) jobs.Twa { return byFlags[jobFlags(job)] }
	return nil
}

func jobFlags(job jobfile.Job) (flags string) {
	if job.Model != "" {
		flags += " --model=" + script.Quote(job.Model)
	}
	if job.Strategy != "" {
		flags += " --strategy=" + script.Quote(job.Strategy)
	}
	if job.MaxCostUSD > 0 {
		flags += fmt.Sprint(" --max-cost=", job.MaxCostUSD)
	}
	return flags
}

func (f *batchFlags) list(out io.Writer) error {
	if f.json {
		return printJSONLines(out, f.plan.Jobs)
	}
	var text strings.Builder
	for _, job := range f.plan.Jobs {
		title, _, _ := strings.Cut(job.Task, "\n")
		fmt.Fprintf(&text, "%s: %s\n  at      %.10s of %s\n", job.ID, title, job.Commit, job.Repo)
		for _, command := range job.Setup {
			fmt.Fprintf(&text, "  setup   %s\n", command)
		}
		for _, command := range job.Verify {
			fmt.Fprintf(&text, "  verify  %s\n", command)
		}
		for paths := range slices.Chunk(job.Paths, 4) {
			fmt.Fprintf(&text, "  paths   %s\n", strings.Join(paths, ", "))
		}
	}
	_, err := fmt.Fprintln(out, plain.Text(text.String())+term.Plural(len(f.plan.Jobs), "job"))
	return err
}
