package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"twa/internal/cli/demo"
	"twa/internal/config"
	"twa/internal/run"
)

func demoCommand() *cobra.Command {
	var flags config.Flags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Fix and verify a small bundled project",
		Long: "Copy a small Go project with a bug to a temporary folder, fix it and verify the fix. " +
			"It uses the model that --model or AGENT_MODEL names. With none named, the replies come from a file and no key is used.",
		Example: "  twa demo\n  twa demo --model anthropic/claude-haiku-5-5",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, flags, output) },
	}
	addModelFlags(cmd.Flags(), &flags)
	addAgentFlags(cmd.Flags(), &flags)
	output.add(cmd.Flags())
	return cmd
}

func runDemo(cmd *cobra.Command, flags config.Flags, output outputFlags) error {
	folder, err := os.MkdirTemp("", "twa-demo-")
	if err != nil {
		return err
	}
	job := run.Job{OutputDir: folder, Trajectory: filepath.Join(folder, "demo.traj.json")}
	job.Dir = filepath.Join(folder, "pager")
	if job.Input.Document, err = demo.Unpack(job.Dir); err != nil {
		return err
	}
	if job.Settings, err = loadSettings(config.OneShot, flags, job.Dir); err != nil {
		return err
	}
	// The user's own checks are for the user's own projects.
	job.Settings.Verify, job.Settings.RequireVerified = nil, job.Settings.Savings.Gate

	out := cmd.OutOrStdout()
	if output.json {
		out = cmd.ErrOrStderr()
	}
	fmt.Fprintf(out, "A small project with a bug is now in %s.\n", job.Dir)
	if _, err := exec.LookPath("go"); err != nil {
		fmt.Fprintln(out, "It is in Go, which is not on PATH, so twa will fix it but cannot run its tests.")
		job.Settings.RequireVerified = false
	}
	if job.Settings.Model == "" {
		fmt.Fprintln(out, "No model is named, so the model's replies come from a file; all else is real.")
		fmt.Fprintln(out, "To watch a model do it: twa demo --model ID")
		// These would call other models, or ask the file for replies that it lacks.
		job.Settings.Strategy, job.Settings.Plan, job.Settings.Escalate, job.Settings.Embeddings = "", "", "", config.Embeddings{}
		if job.Endpoint, err = demo.Replies(); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\nTask: %s\n\n", job.Input.Document)
	return output.solve(cmd, job)
}
