package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/config"
	"twa/internal/plain"
	"twa/internal/replay"
	"twa/internal/runlog/formats"
	"twa/internal/ui"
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
	options := replay.Options{Out: cmd.OutOrStdout(), Style: ui.StyleFor(cmd.OutOrStdout(), os.Getenv), Fast: f.fast, Speed: f.speed}
	switch f.color {
	case "auto":
	case "always", "never":
		options.Style.Color = f.color == "always"
	default:
		return usageErrorf("--color must be auto, always or never")
	}
	options.Redraw = options.Style.Width > 0 && os.Getenv("TERM") != "dumb"
	if options.Redraw && !f.fast {
		defer options.Listen(cmd.InOrStdin())()
	}
	player := replay.NewPlayer(cmd.Context(), options)
	defer player.Close()

	switch err := show(player); {
	case errors.Is(err, replay.ErrQuit):
		return nil
	case errors.Is(err, context.Canceled):
		return exit{code: exitInterrupted}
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
		Long: "Play a run back as Thought, Action and Observation, and end with its true figures. RUN is a file of twa's or\n" +
			"another agent's, a folder or a run id; the default is the last run. It needs no key.\n\nKeys: " + replay.KeyHelp,
		Example: "  twa replay\n  twa replay fix.traj.json --speed 4\n  twa replay traces.parquet --index 7",
		Args:    usageArgs(cobra.MaximumNArgs(1)),
		RunE:    f.run,
	}
	f.add(cmd.Flags())
	cmd.Flags().BoolVar(&f.full, "full", false, "do not shorten long texts")
	cmd.Flags().IntVar(&f.index, "index", 0, "of several runs, play only number `N`, from 0")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	folders := config.FindFolders(os.Getenv)
	files, err := formats.Finder{Logs: folders.Runs(), Trajectories: folders.Trajectories}.Find(args...)
	if err != nil {
		return err
	}
	if f.index < 0 {
		return usageErrorf("--index must be 0 or more")
	}
	if ui.StyleFor(cmd.OutOrStdout(), os.Getenv).Width == 0 && !cmd.Flags().Changed("speed") {
		f.fast = true // nobody is watching
	}
	var skipped []error
	err = f.play(cmd, func(p *replay.Player) error {
		if p.Keys != nil {
			p.Print(p.Style.Faint(replay.KeyHelp))
		}
		return f.playAll(p, runsIn(files, &skipped), cmd.Flags().Changed("index"))
	})
	if errors.Is(err, errNoRun) && len(skipped) == 1 {
		return skipped[0]
	}
	for _, fault := range skipped {
		fmt.Fprintln(cmd.ErrOrStderr(), "twa: skipped", plain.Visible(fault.Error()))
	}
	return err
}

var errNoRun = errors.New("there is no run to play")

func (f *replayFlags) playAll(p *replay.Player, runs iter.Seq[*formats.Run], onlyOne bool) error {
	count := 0
	for run := range runs {
		if count++; onlyOne && count <= f.index {
			continue
		}
		if !onlyOne && count > 1 {
			p.Wait(2 * time.Second)
			p.Print("")
		}
		if err := replay.Play(p, run, f.full || f.fast); err != nil || onlyOne {
			return err
		}
	}
	switch {
	case count == 0:
		return errNoRun
	case onlyOne:
		return usageErrorf("--index %d is out of range: the last run is %d", f.index, count-1)
	}
	return nil
}

// runsIn yields the runs of all files, and notes why any file was skipped.
func runsIn(files []string, skipped *[]error) iter.Seq[*formats.Run] {
	return func(yield func(*formats.Run) bool) {
		for _, file := range files {
			for run, err := range formats.Read(file) {
				if err != nil {
					*skipped = append(*skipped, err)
				} else if !yield(run) {
					return
				}
			}
		}
	}
}
