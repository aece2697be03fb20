package batch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
)

// site is the checkout in which a job's agent works.
type site struct {
	jobs.Site
	// Judged counts the attempts here that were refused.
	Judged int `json:"judged"`
}

func (m Machine) newSite() (*site, error) {
	place, err := isolate.New("repo")
	if err != nil {
		return nil, err
	}
	place.Container = m.Container
	return &site{Site: jobs.Site{Place: place}}, nil
}

// savedCheckout is where the agent's checkout waits during the checks. Unfinished batches on disk use this name.
func (s *site) savedCheckout() string { return s.Place.Private("shelf") }

// saveCheckout moves the agent's checkout out of the way of a fresh one. The two share
// a path, since build caches and editable installs remember it.
func (s *site) saveCheckout() error {
	if err := os.Rename(s.Place.Dir, s.savedCheckout()); err != nil {
		return err
	}
	return os.Mkdir(s.Place.Dir, 0o755)
}

// restoreCheckout brings the agent's checkout back, if it is away.
func (s *site) restoreCheckout() error {
	if _, err := os.Stat(s.savedCheckout()); disk.IsAbsent(err) {
		return nil
	}
	// A rename succeeds even where the checks left folders that forbid deleting their files.
	spent := disk.TemporaryBeside(s.savedCheckout())
	if err := os.Rename(s.Place.Dir, spent); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.RemoveAll(spent) // the rest goes with the site
	return os.Rename(s.savedCheckout(), s.Place.Dir)
}

// revert takes back what has happened to source files since the snapshot.
func revert(ctx context.Context, start *snapshot.Snapshot) error {
	deltas, _, err := start.Source(ctx)
	for _, delta := range deltas {
		err = errors.Join(err, disk.Put(filepath.Join(start.Root(), delta.Path), delta.Before))
	}
	return err
}
