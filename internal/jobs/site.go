package jobs

import (
	"os"
	"path/filepath"

	"twa/internal/config"
	"twa/internal/host/snapshot"
	"twa/internal/jobs/isolate"
	"twa/internal/runlog"
)

// stateFolder lies aside, and keeps the user's own list of runs and undo history clear of jobs.
const stateFolder = "state"

// Site is where a job's agent works. It is stored, so that another process can go on there.
type Site struct {
	Place isolate.Place `json:"place"`
	// Snapshot is the state that the agent starts from. It is empty until the site is ready.
	Snapshot string `json:"snapshot,omitempty"`
}

// IsReady reports whether the site was ready and has not been cleared away since, as by a reboot.
func (s Site) IsReady() bool {
	_, err := os.Stat(s.Place.Aside())
	return err == nil && s.Snapshot != ""
}

// Start opens the snapshot.
func (s Site) Start() (*snapshot.Snapshot, error) { return s.Place.Snapshots().Open(s.Snapshot) }

// Run returns twa's run at the site, as its own log has it. Unlike the events that were shown, the log survives a kill.
func (s Site) Run() Run {
	runs := config.FindFolders(func(name string) string {
		return map[string]string{"XDG_STATE_HOME": s.Place.Aside(stateFolder)}[name]
	}).Runs()
	entries, _ := os.ReadDir(runs) // a folder that is not there has none
	// The names sort by time. Any later run was started by the agent's commands.
	for _, entry := range entries {
		if run := ReadRun(filepath.Join(runs, entry.Name())); run.Start.ID != "" {
			return run
		}
	}
	return Run{}
}

// Run is one conversation of an agent, which may span several processes.
type Run struct {
	runlog.Summary
	// Log is the path of its log.
	Log string
	// HandedIn counts the times that the agent called its work done.
	HandedIn int

	awaitsMessage bool // it has been told nothing since
}

// ReadRun reads a log as far as it is whole: a killed run may end in half a line.
func ReadRun(path string) Run {
	run := Run{Log: path}
	for event, err := range runlog.ReadFile(path) {
		if err != nil {
			break
		}
		run.Apply(event)
		if event.Type == runlog.TypeEnd && event.End.Stop.Done() {
			run.HandedIn, run.awaitsMessage = run.HandedIn+1, true
		} else if event.Type == runlog.TypeMessage {
			run.awaitsMessage = false
		}
	}
	return run
}

// needsTask reports whether twa must be given the job's text. A strategy other than the loop
// starts over, so it must be told again why its work was refused.
func (r Run) needsTask() bool {
	return r.Start.ID == "" || r.awaitsMessage || r.HandedIn > 0 && r.Start.Strategy != ""
}
