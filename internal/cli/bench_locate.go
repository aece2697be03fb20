package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"twa/internal/bench/ranking"
	"twa/internal/code/locate"
	"twa/internal/config"
	"twa/internal/plain"
)

type benchLocateFlags struct {
	instances           []string
	repos, fit, weights string
	json                bool
}

func benchLocateCommand() *cobra.Command {
	var flags benchLocateFlags
	cmd := &cobra.Command{
		Use:   "locate --instances FILE --repos DIR",
		Short: "Score the ranker on issues whose fixes are known, beside plain BM25",
		Long: "Score the ranker on issues whose fixes are known, beside plain BM25. It needs no key,\n" +
			"and reads each base commit from git's objects, so the clones are never changed.",
		Args: usageArgs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return runBenchLocate(cmd, flags) },
	}
	cmd.Flags().StringArrayVar(&flags.instances, "instances", nil, "a JSON or JSON Lines `file` of SWE-bench instances; may be repeated")
	cmd.Flags().StringVar(&flags.repos, "repos", "", "the `folder` of clones, bare or not, named OWNER__NAME, OWNER/NAME or NAME")
	cmd.Flags().StringVar(&flags.fit, "fit", "", "fit weights, cross-validate them and write them to a `file`")
	cmd.Flags().StringVar(&flags.weights, "weights", "", "rank with the weights in a `file` that --fit wrote")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON, with the ranks of each instance")
	return cmd
}

func runBenchLocate(cmd *cobra.Command, flags benchLocateFlags) error {
	instances, options, err := flags.load()
	if err != nil {
		return usageError(err)
	}
	done := 0
	options.Done = func(result ranking.Result) {
		if result.Err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), plain.Visible(fmt.Sprintf("twa: skipped %s: %v", result.ID, result.Err)))
		}
		if done++; done%50 == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "%d of %d\n", done, len(instances))
		}
	}
	results, err := ranking.Run(cmd.Context(), instances, options)
	if err != nil {
		return err
	}
	report := ranking.NewReport(results)
	if report.Skipped == len(results) {
		return fmt.Errorf("none of the %d instances could be run", len(results))
	}
	var unsaved error
	if flags.fit != "" {
		weights, err := json.MarshalIndent(report.Fit(results), "", "  ")
		if err != nil {
			return err
		}
		// The figures took long to get, so they are printed even if this fails.
		unsaved = os.WriteFile(flags.fit, append(weights, '\n'), 0o644)
	}
	if flags.json {
		return errors.Join(json.NewEncoder(cmd.OutOrStdout()).Encode(report), unsaved)
	}
	return errors.Join(report.WriteTable(cmd.OutOrStdout()), unsaved)
}

func (f benchLocateFlags) load() (instances []ranking.Instance, options ranking.Options, err error) {
	if len(f.instances) == 0 || f.repos == "" {
		return nil, options, errors.New("--instances and --repos are required")
	}
	if _, err := os.ReadDir(f.repos); err != nil {
		return nil, options, fmt.Errorf("--repos: %w", err)
	}
	for _, file := range f.instances {
		loaded, err := ranking.Load(file)
		if err != nil {
			return nil, options, err
		}
		instances = append(instances, loaded...)
	}
	options = ranking.Options{
		Repos:    f.repos,
		CacheDir: config.FindFolders(os.Getenv).Cache,
		Ranker:   locate.Ranker{Weights: locate.DefaultWeights(), Thorough: f.fit != ""},
	}
	if f.weights != "" {
		data, err := os.ReadFile(f.weights)
		if err == nil {
			err = json.Unmarshal(data, &options.Ranker.Weights)
		}
		if err != nil {
			return nil, options, fmt.Errorf("--weights: %w", err)
		}
	}
	return instances, options, nil
}
