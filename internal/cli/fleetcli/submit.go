package fleetcli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/fleet"
	"twa/internal/text/script"
	"twa/internal/view/term"
)

type submitFlags struct {
	*globals
	machineFlags
	fleet.Submission

	bench, noReuse   bool
	tasks, instances string
	// sent are twa's flags that go with each job. What is about a machine or a key is the worker's to say.
	sent, sentToBench []string
}

// passedOn is a flag that twa reads.
type passedOn struct {
	name string
	to   *[]string
}

func (p passedOn) Set(value string) error {
	*p.to = append(*p.to, "--"+p.name+"="+value)
	return nil
}
func (passedOn) String() string { return "" }
func (passedOn) Type() string   { return "" }

func (g *globals) submitCommand() *cobra.Command {
	f := &submitFlags{globals: g}
	cmd := &cobra.Command{
		Use:   "submit (FILE | --bench [FILTER...])",
		Short: "Queue the jobs of a file, or the tasks of a benchmark",
		Long: "Queue the jobs of a file for twa batch, or the tasks of twa bench. The same command later starts " +
			"only what was edited, was cancelled or ended in an error. Flags after -- go to the twa that " +
			"expands for_each on this machine.",
		Example: `  twa-fleet submit jobs.yaml --name lint --max-cost 0.25
  twa-fleet submit --instances verified --arm twa= --arm no-brief=--no-brief`,
		RunE: f.run,
	}
	f.add(cmd)
	set := cmd.Flags()
	set.StringVar(&f.Name, "name", "", "`NAME` of the batch (default: one that is the same for the same command here)")
	set.BoolVar(&f.RetryFailed, "retry-failed", false, "start again the jobs that failed earlier")
	set.BoolVar(&f.noReuse, "no-reuse", false, "try no fixers or other jobs' commands on an item before the model")
	set.Int32Var(&f.Tries, "tries", 5, "give up on a job after `N` errors or lost workers")
	set.Func("budget", "spend at most `USD` on all jobs together; --max-cost is for each", func(text string) (err error) {
		if f.BudgetUSD, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64); err != nil || !(f.BudgetUSD > 0) || math.IsInf(f.BudgetUSD, 1) {
			return errors.New("expected a number of dollars above 0")
		}
		return nil
	})
	f.Heartbeat = time.Minute
	set.Func("heartbeat", "take a worker for lost after this `TIME` of silence (default: 1m)", func(text string) (err error) {
		f.Heartbeat, err = config.ParseDuration(text)
		return err
	})
	pass := func(to *[]string, flags ...[2]string) {
		for _, flag := range flags {
			set.Var(passedOn{flag[0], to}, flag[0], flag[1])
		}
	}
	pass(&f.sent,
		[2]string{"model", "model `ID` (default: each worker's)"},
		[2]string{"effort", "`LEVEL` of reasoning"},
		[2]string{"strategy", "`NAME` of the method"},
		[2]string{"escalate", "hand a task to `MODEL` if the first model's work fails"},
		[2]string{"cheap-first", "try the provider's cheap model first"},
		[2]string{"max-cost", "spend at most `USD` on a job"},
		[2]string{"max-steps", "stop an agent after `N` replies"},
		[2]string{"timeout", "stop an agent after this `TIME`"})
	set.BoolVar(&f.bench, "bench", false, "queue a benchmark, by default the bundled tasks; the flags below imply it")
	set.StringVar(&f.tasks, "tasks", "", "`DIR` of task folders")
	set.StringVar(&f.instances, "instances", "", "SWE-bench instances: a `FILE`, or verified or lite")
	pass(&f.sentToBench,
		[2]string{"arm", "run twa with further flags, as `NAME=FLAGS` (repeatable)"},
		[2]string{"agent", "run another agent, as `NAME=COMMAND` (repeatable)"},
		[2]string{"predictions", "grade gold or empty patches, or those in a `FILE` that each worker has"},
		[2]string{"repeats", "try each task `N` times with each arm"},
		[2]string{"test-timeout", "`TIME` for one task's tests"},
		[2]string{"no-grade", "only write predictions"})
	set.Lookup("cheap-first").NoOptDefVal = "true"
	set.Lookup("no-grade").NoOptDefVal = "true"
	return cmd
}

func (f *submitFlags) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	args, local := splitAtDash(cmd, args)
	f.bench = f.bench || f.tasks != "" || f.instances != "" || len(f.sentToBench) > 0
	f.Queue, f.Name = f.queue, cmp.Or(f.Name, f.defaultName(args))
	switch {
	case !f.bench && len(args) != 1:
		return fmt.Errorf("give one job file, or --bench\nUsage: %s", cmd.UseLine())
	case f.bench && len(local) > 0:
		return errors.New("flags after -- are for a job file; for a benchmark, use --arm NAME=FLAGS")
	case f.tasks != "" && f.instances != "":
		return errors.New("give --tasks or --instances, not both")
	case f.Tries < 1 || f.Heartbeat < 5*time.Second:
		return errors.New("--tries must be at least 1, and --heartbeat at least 5s")
	}
	if err := bench.CheckName(f.Name); err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	b, err := f.read(ctx, args, local)
	if err != nil {
		return err
	}
	if host, _, _ := net.SplitHostPort(f.server.Address); len(b.LocalRepos) > 0 && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		warn("every worker needs the commit at %s; a URL under repo: spares that", strings.Join(b.LocalRepos, ", "))
	}
	return f.connected(ctx, func(connection *fleet.Fleet) error {
		receipt, err := connection.Submit(ctx, b, f.Submission)
		if err != nil {
			return err
		}
		if receipt.Moved {
			warn("some jobs were submitted for an earlier commit; to start over, give another --name")
		}
		if receipt.Dropped > 0 {
			warn("cancelled %s that were edited or removed", term.Plural(receipt.Dropped, "unfinished job"))
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Queued %d of %s as %s\nFollow them: twa-fleet status %s --wait\n",
			receipt.Started, term.Plural(b.Len(), "job"), f.Name, script.Quote(f.Name))
		return err
	})
}

func (f *submitFlags) read(ctx context.Context, args, local []string) (b *fleet.Batch, err error) {
	twa, err := f.findTwa()
	if err != nil {
		return nil, err
	}
	if !f.bench {
		if f.noReuse {
			f.sent = append(f.sent, "--no-reuse")
		}
		return fleet.ReadJobFile(ctx, twa, args[0], f.sent, local)
	}
	flags := slices.Concat(f.sent, f.sentToBench)
	if err := checkBenchFlags(ctx, twa, flags); err != nil {
		return nil, err
	}
	var skipped []error
	if f.instances != "" {
		b, skipped, err = fleet.ReadInstances(ctx, f.instances, f.settings.Folders.Cache, args, flags)
	} else {
		b, skipped, err = fleet.ReadTasks(f.tasks, args, flags)
	}
	for _, fault := range skipped {
		warn("skipped %v", fault)
	}
	if err == nil && b.Len() == 0 {
		err = errors.New(strings.TrimSpace("no task matches " + strings.Join(args, ", ")))
	}
	return b, err
}

// defaultName differs between people, since a submission replaces the one of the same name.
func (f *submitFlags) defaultName(args []string) string {
	host, _ := os.Hostname() // the folder tells most people apart without it
	dir, _ := os.Getwd()
	stem, identity := "bench", fmt.Sprint(args, f.tasks, f.instances, f.sent, f.sentToBench)
	if !f.bench && len(args) > 0 {
		stem = strings.TrimLeft(strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0])), ".")
		identity, _ = filepath.Abs(args[0])
	}
	return fmt.Sprintf("%s-%.3x", cmp.Or(stem, "jobs"), sha256.Sum256([]byte(host+" "+dir+" "+identity)))
}
