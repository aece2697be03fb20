package fleetcli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/jobs/fleet"
	"twa/internal/view/term"
)

func (g *globals) workerCommand() *cobra.Command {
	var machine machineFlags
	var w fleet.Worker
	var repos, environments, python string
	cmd := &cobra.Command{
		Use:   "worker [-- TWA_FLAGS]",
		Short: "Take jobs, and run them on this machine",
		Long: "Take jobs, and run them with this machine's twa, settings and keys. Flags after -- go to " +
			"twa batch and twa bench, for every job.",
		Example: "  twa-fleet worker -j 8 -- --docker --max-cost 2",
		Args:    takes(0, 0),
	}
	machine.add(cmd)
	set := cmd.Flags()
	set.IntVarP(&w.Parallel, "jobs", "j", 1, "run `N` jobs at once")
	set.StringVar(&w.Dir, "dir", "", "keep unfinished jobs in `DIR` (default: in twa's state folder)")
	set.StringVar(&repos, "repos", "", "`DIR` of clones, as for twa bench")
	set.StringVar(&environments, "environments", "", "YAML `FILE` of environments, as for twa bench")
	set.StringVar(&python, "python", "", "the `INTERPRETER`, as for twa bench")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		w.Queue, w.Flags = machine.queue, args
		w.KindFlags = map[fleet.Kind][]string{
			fleet.TaskFolders: {"--python=" + python},
			fleet.Instances:   {"--python=" + python, "--repos=" + repos, "--environments=" + environments},
		}
		switch {
		case w.Parallel < 1:
			return errors.New("--jobs must be at least 1")
		case slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--api") }):
			return errors.New("give the key in AGENT_API_KEY or .env, where twa-fleet finds it and keeps it out of Temporal")
		case w.Dir == "":
			w.Dir = filepath.Join(g.settings.Folders.State, "fleet")
		}
		if w.Dir, err = filepath.Abs(w.Dir); err != nil {
			return err
		}
		if w.Twa, err = machine.findTwa(); err != nil {
			return err
		}
		if err := checkBenchFlags(cmd.Context(), w.Twa, args); err != nil {
			return err
		}
		w.Show = newTable(cmd.OutOrStdout(), false, nil).row
		return g.connected(cmd.Context(), func(f *fleet.Fleet) error {
			fmt.Fprintf(cmd.OutOrStdout(), "Taking %s at a time from the queue %s at %s\n", term.Plural(w.Parallel, "job"), w.Queue, g.server.Address)
			return f.Work(cmd.Context(), w)
		})
	}
	return cmd
}
