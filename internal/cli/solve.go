package cli

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/run"
	"twa/internal/runlog"
)

// solve is `twa TASK`.
func (f *rootFlags) solve(cmd *cobra.Command, input run.Input) error {
	settings, err := f.settings(config.OneShot)
	if err != nil {
		return err
	}
	f.runID, f.taskID = cmp.Or(f.runID, runlog.DefaultRunID(time.Now())), cmp.Or(f.taskID, runlog.DefaultTaskID)
	trajectory, err := f.trajectoryPath(settings.Folders)
	if err != nil {
		return err
	}
	return f.output.solve(cmd, run.Job{
		Options:    run.Options{Settings: settings, Dir: f.workingDir, RunID: f.runID, TaskID: f.taskID, Resume: f.past},
		Input:      input,
		Commit:     f.commit,
		OutputDir:  f.outputDir,
		Trajectory: trajectory,
	})
}

func (f *rootFlags) trajectoryPath(folders config.Folders) (string, error) {
	if f.trajectory != "" {
		return filepath.Abs(f.trajectory)
	}
	if !f.keepTrajectory {
		return filepath.Join(folders.Trajectories, "last_twa_run.traj.json"), nil
	}
	if !filepath.IsLocal(f.runID) || !filepath.IsLocal(f.taskID) {
		return "", usageErrorf("--run-id and --task-id name a folder and a file, and cannot lead out of %s; use --traj-output", folders.Trajectories)
	}
	return filepath.Join(folders.Trajectories, f.runID, f.taskID+".traj.json"), nil
}
