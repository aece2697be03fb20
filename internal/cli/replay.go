package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/view/replay"
	"twa/internal/view/term"
)

// playerFlags are those of a command that animates.
type playerFlags struct {
	fast  bool
	speed float64
	color string
}

func (f *playerFlags) add(set *pflag.FlagSet) {
	set.BoolVar(&f.fast, "fast", false, "no spinners, typing or pauses, and nothing shortened")
	set.Float64Var(&f.speed, "speed", 1, "play `N` times as fast")
	set.StringVar(&f.color, "color", "auto", "`WHEN` to use colour: auto, always or never")
}

// play runs a show on a player, which takes keys if it is watched in a terminal.
func (f *playerFlags) play(cmd *cobra.Command, show func(*replay.Player) error) error {
	if !(f.speed >= replay.MinSpeed && f.speed <= replay.MaxSpeed) {
		return usageErrorf("--speed must be from %g to %d", replay.MinSpeed, replay.MaxSpeed)
	}
	options := replay.Options{Out: cmd.OutOrStdout(), Style: term.StyleFor(cmd.OutOrStdout(), os.Getenv), Fast: f.fast, Speed: f.speed}
	switch f.color {
	case "auto":
	case "always", "never":
		options.Style.Color = f.color == "always"
	default:
		return usageErrorf("--color must be auto, always or never")
	}
	options.Redraw = term.CanRedraw(options.Out, os.Getenv)
	if options.Redraw && !f.fast {
		defer options.Listen(cmd.InOrStdin())()
	}
	player := replay.NewPlayer(cmd.Context(), options)
	defer player.Close()

	switch err := show(player); {
	case errors.Is(err, replay.ErrQuit):
		return nil
	case errors.Is(err, context.Canceled):
		return exitError{code: exit.Interrupted}
	default:
		return err
	}
}

type replayFlags struct {
	playerFlags
	full  bool
	index int
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay [RUN]",
		Short: "Play a run back as Thought, Action and Observation",
		Long: "Play a run back as Thought, Action and Observation, and end with its true figures.\n\n" +
			runsHelp + "\n\nKeys: " + replay.KeyHelp,
		Example: "  twa replay\n  twa replay fix.traj.json --speed 4\n  twa replay traces.parquet --index 7",
		Args:    takes(0, 1),
		RunE:    f.run,
	}
	f.add(cmd.Flags())
	cmd.Flags().BoolVar(&f.full, "full", false, "do not shorten long texts")
	cmd.Flags().IntVar(&f.index, "index", 0, "of several runs, play only number `N`, from 0")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	if f.index < 0 {
		return usageErrorf("--index must be 0 or more")
	}
	runs, err := findRuns(cmd, config.FindFolders(os.Getenv), args, "")
	if err != nil {
		return err
	}
	if term.TerminalOf(cmd.OutOrStdout()) == nil && !cmd.Flags().Changed("speed") {
		f.fast = true // nobody is watching
	}
	return f.play(cmd, func(p *replay.Player) error {
		if p.Keys != nil {
			p.Print(p.Style.Faint(replay.KeyHelp))
			runs.stderr = p.Out // which alone knows how to end a line in a raw terminal
		}
		if cmd.Flags().Changed("index") {
			return f.playOne(cmd.Context(), p, runs)
		}
		for run := range runs.all(cmd.Context()) {
			if runs.used++; runs.used > 1 {
				p.Wait(2 * time.Second)
				p.Print("")
			}
			if err := replay.Play(p, run, f.full || f.fast); err != nil {
				return err
			}
		}
		return runs.err(cmd.Context())
	})
}

func (f *replayFlags) playOne(ctx context.Context, p *replay.Player, runs *recordedRuns) error {
	for run := range runs.all(ctx) {
		if runs.used == f.index {
			return replay.Play(p, run, f.full || f.fast)
		}
		runs.used++
	}
	return cmp.Or(runs.err(ctx), usageErrorf("--index %d is out of range: the last run is %d", f.index, runs.used-1))
}
