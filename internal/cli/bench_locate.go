package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"twa/internal/agent/meter"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/config"
	"twa/internal/host/disk"
	"twa/internal/jobs"
	"twa/internal/jobs/bench/ranking"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

type benchLocateFlags struct {
	instances           []string
	repos, fit, weights string
	json, embeddings    bool
}

func benchLocateCommand() *cobra.Command {
	var flags benchLocateFlags
	cmd := &cobra.Command{
		Use:   "locate --instances FILE --repos DIR",
		Short: "Score the ranker on issues whose fixes are known",
		Long: "Score the ranker on issues whose fixes are known, beside plain BM25. It needs no key, " +
			"and reads each base commit from git's objects, so the clones are never changed.",
		Example: "  twa bench locate --instances lite.jsonl --repos ~/clones",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runBenchLocate(cmd, flags) },
	}
	cmd.Flags().StringArrayVar(&flags.instances, "instances", nil, "a JSON, JSON Lines or Parquet `FILE` of SWE-bench instances (repeatable)")
	cmd.Flags().StringVar(&flags.repos, "repos", "", "the `DIR` of clones, bare or not, named OWNER__NAME, OWNER/NAME or NAME")
	cmd.Flags().StringVar(&flags.fit, "fit", "", "fit weights, cross-validate them and write them to a `FILE`")
	cmd.Flags().StringVar(&flags.weights, "weights", "", "rank with the weights in a `FILE` that --fit wrote")
	cmd.Flags().BoolVar(&flags.embeddings, "embeddings", false, "add the second ranking, by the embedding model of config.yaml")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON, with the ranks of each instance")
	return cmd
}

func runBenchLocate(cmd *cobra.Command, flags benchLocateFlags) error {
	if err := checkOutput("--fit", flags.fit, jobs.HasKeys("files", "definitions")); err != nil {
		return err
	}
	instances, options, err := flags.load(cmd.ErrOrStderr())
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
	ctx, abort := context.WithCancelCause(cmd.Context())
	defer abort(nil)
	if flags.embeddings {
		adviser, bill, err := benchEmbeddings(ctx, abort)
		if err != nil {
			return usageError(err)
		}
		defer func() {
			fmt.Fprintf(cmd.ErrOrStderr(), "Embedded %s tokens: %s\n", term.Count(bill.Usage.Input()), term.Cost(*bill))
		}()
		options.Ranker.Advisers = []locate.Adviser{adviser}
	}
	results, err := ranking.Run(ctx, instances, options)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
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

// benchEmbeddings returns the configured adviser and its running bill. Its
// failure aborts, as the figures would then be those of the ranker alone.
func benchEmbeddings(ctx context.Context, abort func(error)) (locate.Adviser, *runlog.Summary, error) {
	settings, err := config.Load(config.OneShot, config.Flags{}, ".", os.Getenv)
	if err != nil {
		return nil, nil, err
	}
	log, bill := &runlog.Log{}, &runlog.Summary{}
	log.Listen(bill.Apply)
	ranker, err := run.OpenEmbeddings(ctx, settings, meter.New(log, meter.Budget{CostUSD: settings.CostLimit}))
	if ranker == nil {
		return nil, nil, cmp.Or(err, errors.New("--embeddings needs the embeddings setting in config.yaml"))
	}
	return func(ctx context.Context, snapshot *index.Snapshot, task string, files []*index.File) locate.Opinion {
		opinion, err := ranker.Rank(ctx, snapshot, task, files)
		if err != nil {
			abort(err)
		}
		return opinion
	}, bill, nil
}

func (f benchLocateFlags) load(errOut io.Writer) (instances []ranking.Instance, options ranking.Options, err error) {
	if len(f.instances) == 0 || f.repos == "" {
		return nil, options, errors.New("--instances and --repos are required")
	}
	if _, err := os.ReadDir(f.repos); err != nil {
		return nil, options, fmt.Errorf("--repos: %w", err)
	}
	for _, file := range f.instances {
		loaded, skipped, err := ranking.Load(file)
		if err != nil {
			return nil, options, err
		}
		for _, fault := range skipped {
			fmt.Fprintln(errOut, "twa: skipped", plain.Visible(fault.Error()))
		}
		instances = append(instances, loaded...)
	}
	options = ranking.Options{
		Repos:    f.repos,
		CacheDir: config.FindFolders(os.Getenv).Cache,
		Ranker:   locate.Ranker{Weights: locate.DefaultWeights(), Thorough: f.fit != ""},
	}
	if f.weights != "" {
		data, err := disk.ReadInput(f.weights, 1<<20)
		if err == nil {
			err = json.Unmarshal(data, &options.Ranker.Weights)
		}
		if err != nil {
			return nil, options, fmt.Errorf("--weights: %w", err)
		}
	}
	return instances, options, nil
}
