package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"twa/internal/cli/help"
	"twa/internal/config"
	"twa/internal/host/hub"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/busy"
	"twa/internal/view/replay"
)

// busyProgram is the name under which twa's binary is `twa busy` and nothing else.
const busyProgram = "busy-agent"

type busyFlags struct {
	playerFlags
	index            int
	loop, once, list bool
	delay            float64
	model, language  string
	config, dataset  string
	seed             int64
}

func busyCommand(name string) *cobra.Command {
	var f busyFlags
	called := name
	if name != busyProgram {
		called = "twa " + name
	}
	cmd := &cobra.Command{
		Use:   name,
		Short: "Look busy: play stored traces as if an agent were at work",
		Long: "Look busy: play stored traces as if an agent were at work. No model is called. " +
			"Incidents, wrong answers and scores are simulated, and never reach a log, a report or an export.\n\nKeys: " + replay.KeyHelp,
		Example: fmt.Sprintf("  %s\n  %[1]s --loop --language zh\n  %[1]s --dataset fix.traj.json --speed 2", called),
		Args:    takes(0, 0),
		RunE:    f.run,
	}
	set := cmd.Flags()
	set.IntVar(&f.index, "index", 0, "play trace `N`, from 0; a negative N counts from the end (default: a random one)")
	set.BoolVar(&f.loop, "loop", false, "go on with random traces until Ctrl+C")
	set.BoolVar(&f.once, "once", false, "play one trace (the default)")
	set.Float64Var(&f.delay, "delay", 3, "`SECONDS` between the traces of a loop")
	f.add(set)
	set.StringVar(&f.model, "model", "", "the model `ID` to show: qwen-flash, qwen-plus or qwen-max (default: the config's)")
	set.StringVar(&f.language, "language", "", "`LANG` of the labels: zh or en (default: the config's, else the locale's)")
	help.Alias(set, "language", "lang")
	set.StringVar(&f.config, "config", "", "a `FILE` like busy-agent's config.json, whole or in part")
	set.StringVar(&f.dataset, "dataset", "", "a `FILE` of traces or a run, or "+busy.ReactLlama+" to download it (default: the bundled traces)")
	set.BoolVar(&f.list, "list", false, "list the traces")
	set.Int64Var(&f.seed, "seed", 0, "the same `N` gives the same show")
	return cmd
}

func (f *busyFlags) run(cmd *cobra.Command, _ []string) error {
	const aYear = 365 * 24 * 60 * 60
	if !(f.delay >= 0 && f.delay <= aYear) {
		return usageErrorf("--delay must be a number of seconds, 0 or more")
	}
	folders := config.FindFolders(os.Getenv)
	warn := func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), cmd.Root().Name()+":", plain.Visible(text)) }
	settings, err := f.settings(folders.Config, warn)
	if err != nil {
		return usageError(err)
	}
	traces, err := f.traces(cmd.Context(), folders.Cache, warn)
	if err != nil {
		return err
	}
	if f.list {
		_, err := fmt.Fprint(cmd.OutOrStdout(), busy.List(traces))
		return err
	}
	position, err := busy.Position(traces, f.index)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("seed") {
		f.seed = rand.Int64()
	}

	return f.play(cmd, func(p *replay.Player) error {
		show := busy.New(p, settings, traces, uint64(f.seed))
		if !cmd.Flags().Changed("index") {
			position = show.Draw()
		}
		if !f.loop || f.once {
			return show.Once(position)
		}
		if err := show.Loop(position, time.Duration(f.delay*float64(time.Second))); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil // Ctrl+C is how a loop ends
	})
}

func (f *busyFlags) settings(configFolder string, warn func(string)) (busy.Config, error) {
	path := f.config
	if usual := filepath.Join(configFolder, busyProgram, "config.json"); path == "" && configFolder != "" {
		if _, err := os.Stat(usual); err == nil {
			path = usual
		}
	}
	settings, warnings := busy.LoadConfig(path, os.Getenv)
	for _, warning := range warnings {
		warn(warning)
	}
	if err := settings.SetModel(cmp.Or(f.model, settings.Model.Default)); err != nil {
		return settings, err
	}
	err := settings.SetLanguage(cmp.Or(f.language, settings.Language.Default))
	return settings, err
}

func (f *busyFlags) traces(ctx context.Context, cache string, warn func(string)) (traces []formats.Trace, err error) {
	path := f.dataset
	switch path {
	case "":
		return busy.Bundled()
	case busy.ReactLlama:
		if path, err = busy.Download(ctx, os.Getenv(hub.MirrorVariable), cache, warn); err != nil {
			return nil, err
		}
	}
	if traces, err = busy.ReadDataset(path); err != nil && len(traces) > 0 {
		warn(err.Error())
		return traces, nil
	}
	return traces, err
}
