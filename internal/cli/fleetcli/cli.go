// Package fleetcli is twa-fleet's command line: flags in, exit code out.
package fleetcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/base/version"
	"twa/internal/cli/exit"
	"twa/internal/cli/help"
	"twa/internal/config"
	"twa/internal/jobs/fleet"
	"twa/internal/text/plain"
)

// globals are what every command has.
type globals struct {
	server   fleet.Server
	settings config.Settings
	// code is the exit code. An error that leaves it at 0 is one of usage.
	code int
}

// Main runs the command line in args, program name first, and returns the exit code.
func Main(args []string) int {
	ctx, stop := exit.OnSignal()
	defer stop()
	g := &globals{}
	root := g.rootCommand()
	root.SetArgs(args[1:])
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return g.code
	case ctx.Err() != nil:
		return exit.Interrupted
	case errors.Is(err, fleet.ErrUnknown) || errors.As(err, new(fleet.RefusedError)):
		warn("%v", err)
		return exit.Usage
	default:
		warn("%v", err)
		return cmp.Or(g.code, exit.Usage)
	}
}

// Tree returns the commands and flags, to be described and not run.
func Tree() *cobra.Command { return new(globals).rootCommand() }

func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "twa-fleet:", plain.Text(fmt.Sprintf(format, args...)))
}

func (g *globals) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "twa-fleet",
		Short: "Run twa's job files and benchmarks on many machines, through Temporal",
		Example: `  temporal server start-dev &
  twa-fleet worker -j 4 &
  twa-fleet submit jobs.yaml --name lint
  twa-fleet status lint --wait
  twa-fleet fetch lint --output-dir patches`,
		Version: version.String(),
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			g.settings, err = config.Load(config.OneShot, config.Flags{}, os.TempDir(), os.Getenv)
			return err
		},
	}
	root.Flags().BoolP("version", "v", false, "print twa-fleet's version")
	help.Group(root.PersistentFlags(), "Temporal", g.addServerFlags)
	root.AddCommand(g.workerCommand(), g.submitCommand(), g.statusCommand(), g.cancelCommand(), g.fetchCommand())
	help.Install(root)
	root.SetFlagErrorFunc(help.FlagError)
	return root
}

func (g *globals) addServerFlags(set *pflag.FlagSet) {
	s := &g.server
	set.StringVar(&s.Address, "address", cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), "127.0.0.1:7233"), "Temporal's `HOST:PORT`, or TEMPORAL_ADDRESS")
	set.StringVar(&s.Namespace, "namespace", cmp.Or(os.Getenv("TEMPORAL_NAMESPACE"), "default"),
		"`NAME` of Temporal's namespace, or TEMPORAL_NAMESPACE")
	set.BoolVar(&s.TLS, "tls", false, "use TLS; "+fleet.KeyVariable+" and the flags below imply it")
	set.StringVar(&s.CAFile, "tls-ca", "", "trust the authorities in this PEM `FILE`, and not the system's")
	set.StringVar(&s.CertFile, "tls-cert", "", "PEM `FILE` with this machine's certificate")
	set.StringVar(&s.KeyFile, "tls-key", "", "PEM `FILE` with that certificate's key")
	set.StringVar(&s.ServerName, "tls-server-name", "", "the `NAME` on the server's certificate, if it is not the host's")
}

// connected runs work with a connection. An error from here on is no fault of the usage.
func (g *globals) connected(ctx context.Context, work func(*fleet.Fleet) error) error {
	g.server.APIKey = os.Getenv(fleet.KeyVariable)
	f, err := fleet.Dial(ctx, g.server, g.settings.Secrets, func(text string) { warn("%s", text) })
	if err == nil {
		defer f.Close()
		err = work(f)
	}
	if err != nil {
		g.code = exit.Error
	}
	if fleet.IsSilence(err) {
		return fmt.Errorf("no answer from Temporal at %s; run this again once it is back: %w", g.server.Address, err)
	}
	return err
}

// machineFlags are those of the commands that run twa.
type machineFlags struct{ queue, twa string }

func (m *machineFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.queue, "queue", "twa", "`NAME` of the task queue")
	cmd.Flags().StringVar(&m.twa, "twa", "", "the twa `PROGRAM` (default: the one beside twa-fleet, or on PATH)")
}

func (m *machineFlags) findTwa() (fleet.Twa, error) {
	if m.twa != "" {
		path, err := exec.LookPath(m.twa)
		return fleet.Twa(path), err
	}
	self, _ := os.Executable() // without it, PATH is left
	for _, name := range []string{filepath.Join(filepath.Dir(self), "twa"), "twa"} {
		if path, err := exec.LookPath(name); err == nil {
			return fleet.Twa(path), nil
		}
	}
	return "", errors.New("twa is neither beside twa-fleet nor on PATH; install it, or give --twa")
}

// splitAtDash separates a command's own arguments from twa's flags after --.
func splitAtDash(cmd *cobra.Command, args []string) (own, twas []string) {
	if at := cmd.ArgsLenAtDash(); at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}

// checkBenchFlags has twa parse flags, so that a mistake shows before it has failed every job.
func checkBenchFlags(ctx context.Context, twa fleet.Twa, flags []string) error {
	_, err := twa.Output(ctx, append([]string{"bench", "--help"}, flags...)...)
	return err
}

// takes checks the number of a command's arguments before --.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		own, _ := splitAtDash(cmd, args)
		return help.CheckArgs(cmd, own, least, most)
	}
}
