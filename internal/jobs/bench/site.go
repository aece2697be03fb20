package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
)

func (a *attempt) newSite(ctx context.Context) (jobs.Site, error) {
	if err := a.leave(); err != nil {
		return jobs.Site{}, err
	}
	place, err := a.task.Prepare(ctx)
	if err != nil {
		return jobs.Site{}, jobs.InEnvironment(err)
	}
	s := jobs.Site{Place: place}
	start, err := s.Place.Snapshots().Take(ctx)
	if err == nil {
		s.Snapshot = start.ID
		err = errors.Join(os.WriteFile(place.Aside(jobs.TaskFile), []byte(a.task.Statement()), 0o644), jobs.WriteJSON(a.path(siteFile), s))
	}
	if err != nil {
		return s, jobs.InEnvironment(errors.Join(err, place.Remove()))
	}
	return s, nil
}

// findSite returns the workspace that an earlier process left, if it still stands.
func (a *attempt) findSite() (jobs.Site, bool) { return readSite(a.path(siteFile)) }

func readSite(path string) (s jobs.Site, found bool) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &s) != nil {
		return s, false
	}
	return s, s.IsReady()
}

// leave removes the attempt's workspace, if it has one.
func (a *attempt) leave() error {
	if s, found := a.findSite(); found {
		if err := s.Place.Remove(); err != nil {
			a.Screen.Warn(fmt.Sprintf("a workspace was left behind: %v", err))
		}
	}
	return os.RemoveAll(a.path(siteFile))
}

// sweep removes the workspaces of a killed process that no attempt in dir will take up.
func sweep(dir string, pid int) error {
	var keep []isolate.Place
	names, _ := fs.Glob(os.DirFS(dir), "*/*/*/"+siteFile) // the pattern is sound
	for _, name := range names {
		if s, found := readSite(filepath.Join(dir, name)); found {
			keep = append(keep, s.Place)
		}
	}
	return isolate.Sweep(pid, keep)
}
