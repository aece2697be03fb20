package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/run"
	"twa/internal/runlog/formats"
	"twa/internal/text/secret"
	"twa/internal/view/export"
	"twa/internal/view/term"
)

type exporter struct {
	formatName, output, benchmark string
	verifiedOnly, noBenchmarks    bool

	format           export.Format
	runs             *recordedRuns
	secrets          *secret.Masker
	written, leftOut int
}

func exportCommand() *cobra.Command {
	var e exporter
	cmd := &cobra.Command{
		Use:     "export [RUN...]",
		Short:   "Write runs as fine-tuning data, .traj.json or ATIF",
		Long:    "Write runs for other programs, with secrets removed.\n\n" + runsHelp,
		Example: "  twa export ~/.local/state/twa/runs --verified --no-benchmarks -o train.jsonl\n  twa export --format atif",
		RunE:    e.run,
	}
	set := cmd.Flags()
	set.StringVar(&e.formatName, "format", "", "`NAME` of the format: chat, traj or atif (default: by the output's ending, else chat)")
	set.StringVarP(&e.output, "output", "o", "", "write to `PATH`; a folder gets a file for each run (default: standard output)")
	set.BoolVar(&e.verifiedOnly, "verified", false, "only runs that passed verification, or their benchmark's tests")
	set.BoolVar(&e.noBenchmarks, "no-benchmarks", false, "leave out benchmark tasks")
	set.StringVar(&e.benchmark, "benchmark", "", "mark every run as a task of the benchmark `NAME`")
	return cmd
}

func (e *exporter) run(cmd *cobra.Command, names []string) error {
	if err := e.chooseFormat(); err != nil {
		return err
	}
	settings, err := loadSettings(config.OneShot, config.Flags{}, ".")
	if err != nil { // without the settings, the user's keys are not known
		return err
	}
	e.secrets = run.Secrets(settings, ".")
	if e.runs, err = findRuns(cmd, settings.Folders, names, e.output, formats.Trajectory, formats.ATIF); err != nil {
		return err
	}
	ctx := cmd.Context()
	switch info, statErr := os.Stat(e.output); {
	case e.output == "" || e.output == "-":
		out := bufio.NewWriter(cmd.OutOrStdout())
		if err = e.toStream(ctx, out); err == nil {
			err = out.Flush()
		}
	case statErr == nil && info.IsDir() || strings.HasSuffix(e.output, string(filepath.Separator)):
		err = e.toFolder(ctx)
	default:
		err = formats.Save(e.output, func(w io.Writer) error { return e.toStream(ctx, w) })
	}
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Exported %s of %s.\n", term.Count(e.written), term.Plural(e.written+e.leftOut, "run"))
	}
	return err
}

func (e *exporter) chooseFormat() error {
	if ending := filepath.Ext(e.output); ending == ".gz" || ending == ".parquet" {
		return usageErrorf("twa writes plain JSON, and no %s file: convert its output", ending)
	}
	for _, e.format = range export.Formats() {
		if e.format.Name == e.formatName || e.formatName == "" && strings.HasSuffix(e.output, e.format.Ending) {
			return nil
		}
	}
	if e.formatName != "" {
		return usageErrorf("--format is chat, traj or atif, not %q", e.formatName)
	}
	e.format = export.Formats()[0]
	return nil
}

func (e *exporter) toStream(ctx context.Context, w io.Writer) error {
	return e.each(ctx, func(_ string, run *export.Run) error {
		if e.written > 0 && !e.format.Lines {
			return usageErrorf("a file of format %s holds one run, and there are more: use --output FOLDER/", e.format.Name)
		}
		return e.format.Write(w, run)
	})
}

func (e *exporter) toFolder(ctx context.Context) error {
	taken := map[string]int{}
	return e.each(ctx, func(stem string, run *export.Run) error {
		name := stem
		for taken[name] > 0 { // runs of different folders, or of one file, share a stem
			taken[stem]++
			name = fmt.Sprint(stem, "-", taken[stem])
		}
		taken[name] = 1
		path := filepath.Join(e.output, name+e.format.Ending)
		if err := e.runs.protect(path); err != nil {
			return err
		}
		return formats.Save(path, func(w io.Writer) error { return e.format.Write(w, run) })
	})
}

// each writes the runs that pass the filters. That none does is an error, so that no file is emptied.
func (e *exporter) each(ctx context.Context, write func(stem string, run *export.Run) error) error {
	for source := range e.runs.all(ctx) {
		run, err := export.Load(source, e.secrets)
		if err != nil {
			return err
		}
		run.Benchmark, run.VerifiedOnly = cmp.Or(e.benchmark, run.Benchmark), e.verifiedOnly
		switch {
		case ctx.Err() != nil:
		case !run.Empty && !e.format.Takes(run):
			e.runs.skip(source.Name(), strings.Join(append(run.Warnings, "it holds no reply from a model"), "; "))
		case !e.runs.usable(source):
		case e.verifiedOnly && !run.Verified(), e.noBenchmarks && run.Benchmark != "":
			e.leftOut++
		default:
			err = write(strings.TrimLeft(strings.ReplaceAll(formats.Title(source.Path), "/", "_"), "._"), run)
			e.written++
		}
		if err := errors.Join(err, run.Close()); err != nil {
			return err
		}
	}
	if err := e.runs.err(ctx); err != nil || e.written > 0 {
		return err
	}
	return fmt.Errorf("nothing to export: the filters left out %s", term.Plural(e.leftOut, "run"))
}
