package batch

import (
	"context"
	"errors"
	"os"

	"twa/internal/batch/jobfile"
	"twa/internal/bench"
	"twa/internal/isolate"
	"twa/internal/workspace/snapshot"
)

// site is a job's checkout.
type site struct {
	Place isolate.Place `json:"place"`
	// Snapshot is the state after set-up. It is empty until that has succeeded.
	Snapshot string `json:"snapshot,omitempty"`
	// Judged counts the attempts here whose checks have run.
	Judged int `json:"judged"`
	// BeforeChecks are the new files that the running checks did not make. It is nil between checks.
	BeforeChecks map[string]bool `json:"before_checks"`
}

func (m Machine) newSite() (*site, error) {
	place, err := isolate.New("repo")
	place.Container = m.Container
	return &site{Place: place}, err
}

func (s *site) store() *snapshot.Store {
	return snapshot.NewStore(s.Place.Private("snapshots"), s.Place.Dir)
}

// stands reports whether the site was set up and has not been cleared away since, as by a reboot.
func (s *site) stands() bool {
	_, err := os.Stat(s.Place.Aside())
	return err == nil && s.Snapshot != ""
}

// logPath returns the log of the agent's run here, or "" before there is one.
func (s *site) logPath() string {
	logs := filesIn(bench.Twa{}.Folders(s.Place).Runs(), "")
	if len(logs) == 0 {
		return ""
	}
	return logs[len(logs)-1]
}

// setUp checks out the job's commit and runs its set-up commands.
func (c *console) setUp(ctx context.Context, job jobfile.Job, commit string) error {
	if err := isolate.Checkout(ctx, job.GitDir, commit, c.place.Dir); err != nil {
		return err
	}
	last, err := c.runAll(ctx, job.Setup)
	if err == nil && !last.passed() {
		err = errors.New("setup: " + last.problem())
	}
	return err
}

// added returns the names of the files that are new since the snapshot.
func added(ctx context.Context, start *snapshot.Snapshot) (map[string]bool, error) {
	changes, err := start.Changes(ctx)
	names := map[string]bool{}
	for _, change := range changes {
		if change.Kind() == snapshot.Added && !change.Product {
			names[change.Path] = true
		}
	}
	return names, err
}

// tidily runs checks, and then removes the files that they made, which are no part of the change.
func (w *worker) tidily(ctx context.Context, checks func() error) (err error) {
	before := map[string]bool{}
	if w.Opening != nil { // else nothing has happened since the snapshot
		if before, err = added(ctx, w.start); err != nil {
			return err
		}
	}
	w.Site.BeforeChecks = before
	if err := w.save(); err != nil {
		return err
	}
	return errors.Join(checks(), w.tidy(context.WithoutCancel(ctx)))
}

// tidy cleans up after the checks, also those of a process that was killed.
func (w *worker) tidy(ctx context.Context) error {
	if w.Site.BeforeChecks == nil {
		return nil
	}
	after, err := added(ctx, w.start)
	root, rootErr := os.OpenRoot(w.start.Root())
	if rootErr != nil {
		return rootErr
	}
	defer root.Close()
	for name := range after {
		if !w.Site.BeforeChecks[name] {
			err = errors.Join(err, root.Remove(name))
		}
	}
	if err == nil {
		w.Site.BeforeChecks = nil
	}
	return err
}
