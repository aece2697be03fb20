package batch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/listing"
	"twa/internal/jobs/batch/jobfile"
)

// findUncommitted notes the user's uncommitted files in each repository whose HEAD a job starts from.
func (b *batch) findUncommitted(ctx context.Context) error {
	b.uncommitted = map[string][]string{}
	for _, job := range b.Jobs {
		if _, known := b.uncommitted[job.Repo]; known || !job.FollowsWorkingTree() {
			continue
		}
		names, err := uncommitted(ctx, job)
		if err != nil {
			return fmt.Errorf("look for uncommitted changes in %s: %w", job.Repo, err)
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			path := filepath.Join(job.Repo, name)
			return path == disk.WithoutLinks(b.File) || strings.HasPrefix(path, disk.WithoutLinks(b.Dir)+"/")
		})
		if b.uncommitted[job.Repo] = names; len(names) > 0 {
			b.Screen.Warn(fmt.Sprintf("jobs start from commit %.10s, without your uncommitted changes to %s", job.Commit, listSome(names)))
		}
	}
	return nil
}

// uncommitted lists the changed files, and then the new ones.
func uncommitted(ctx context.Context, job jobfile.Job) ([]string, error) {
	repo := git.Repo{Dir: job.Repo}
	// A filter is a program that the repository's own settings name, and git would run it unconfined.
	filters, _ := repo.Run(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`) // it fails if there is none
	for i, key := range git.Records(filters) {
		repo.Env = append(repo.Env,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i), fmt.Sprint("GIT_CONFIG_COUNT=", i+1))
	}
	changed, err := repo.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, record := range git.Records(changed) {
		names = append(names, record[len("XY "):])
	}
	files, err := listing.Files(ctx, job.Repo)
	return append(names, files.Untracked...), err
}

// checkUncommitted returns an error if the checks, which pass on the commit, fail in the user's folder.
func (w *worker) checkUncommitted(ctx context.Context) error {
	const largestFile = 64 << 20
	names := w.uncommitted[w.job.Repo]
	if len(names) == 0 || !w.job.FollowsWorkingTree() {
		return nil
	}
	refused, err := w.onFreshCheckout(ctx, func() (refusal, error) {
		for _, name := range names {
			state, _ := disk.Load(filepath.Join(w.job.Repo, name), largestFile) // what cannot be read is left out
			path := filepath.Join(w.Site.Place.Dir, name)
			if err := os.RemoveAll(path); err != nil && !disk.IsAbsent(err) {
				return refusal{}, err
			}
			if state.Exists {
				if err := disk.Put(path, state); err != nil {
					return refusal{}, err
				}
			}
		}
		return w.runChecks(ctx, "checking the uncommitted changes", nil)
	})
	if err == nil && refused.problem != "" {
		err = fmt.Errorf("the checks pass on the commit, but not with your uncommitted changes (%s): commit them, or set `commit`", refused.problem)
	}
	return err
}
