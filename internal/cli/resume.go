package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/host/workspace"
	"twa/internal/run"
	"twa/internal/text/plain"
	"twa/internal/view/inline"
	"twa/internal/view/term"
)

// findPast sets the run that --continue or --resume names, and the flags that follow from it.
func (f *rootFlags) findPast(cmd *cobra.Command) (err error) {
	byID := cmd.Flags().Changed("resume")
	if !f.latest && !byID {
		return nil
	}
	folders := config.UsableFolders(os.Getenv)
	switch {
	case f.latest && byID:
		return usageErrorf("give --continue or --resume, not both")
	case f.latest:
		f.past, err = latestRun(folders, f.workingDir)
	case f.resume == "":
		f.past, err = pickRun(cmd, folders, f.workingDir)
	default:
		f.past, err = run.FindPast(folders, f.resume)
	}
	if err != nil {
		return usageError(err)
	}
	start := f.past.Start
	if !cmd.Flags().Changed("working-dir") {
		f.workingDir = start.Workspace
	}
	if !cmd.Flags().Changed("no-network") { // a resume is no laxer than the run was
		f.NoNetwork = start.NoNetwork
	}
	if !cmd.Flags().Changed("require-verified") {
		f.RequireVerified = start.RequireVerified
	}
	f.runID, f.taskID = cmp.Or(f.runID, start.RunID), cmp.Or(f.taskID, start.TaskID)
	return nil
}

func latestRun(folders config.Folders, dir string) (*run.Past, error) {
	files, err := workspace.Open(dir)
	if err != nil {
		return nil, err
	}
	for past := range run.History(folders, files.Root()) {
		return run.FindPast(folders, past.ID) // which, unlike the list, reports a damaged log
	}
	return nil, usageErrorf("there is no run to continue in %s; `twa runs --all` lists those elsewhere", files.Root())
}

// pickRun lets the user choose among the workspace's latest runs.
func pickRun(cmd *cobra.Command, folders config.Folders, dir string) (*run.Past, error) {
	const offered = 100
	keyboard, screen := term.TerminalOf(cmd.InOrStdin()), cmd.OutOrStdout()
	if keyboard == nil || !term.CanRedraw(screen, os.Getenv) {
		return nil, errors.New("--resume needs an id; `twa runs` lists them")
	}
	files, err := workspace.Open(dir)
	if err != nil {
		return nil, err
	}
	var ids []string
	var rows [][]string
	for past := range run.History(folders, files.Root()) {
		rows = append(rows, []string{past.Latest.Local().Format("Jan _2 15:04"), term.Cost(past.Summary), plain.Visible(past.Subject)})
		if ids = append(ids, past.ID); len(ids) == offered {
			break
		}
	}
	if len(ids) == 0 {
		return latestRun(folders, dir) // for its error
	}
	picked, err := inline.Pick(keyboard, term.TerminalOf(screen), "Go on with:", term.Style{}.Columns(rows))
	if picked < 0 {
		return nil, cmp.Or(err, errors.New("nothing was chosen"))
	}
	return run.FindPast(folders, ids[picked])
}

// isChat decides between a chat and a one-shot run. A resumed run stays what it
// was, but one that is done and is given nothing more to do can only be talked about.
func (f *rootFlags) isChat(input run.Input) bool {
	if f.past == nil {
		return f.interactive || input.Empty()
	}
	return f.interactive || f.past.Start.Chat || input.Empty() && f.past.End.Stop.Done()
}

// settings are those of the run that the flags describe.
func (f *rootFlags) settings(mode config.Mode) (config.Settings, error) {
	settings, err := loadSettings(mode, f.Flags, f.workingDir)
	if f.past != nil {
		f.past.Carry(&settings, f.Flags)
		settings.HalfPrice = settings.HalfPrice && mode != config.Chat // nobody talks at that pace
	}
	return settings, err
}
