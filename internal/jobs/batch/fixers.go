package batch

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/run"
	"twa/internal/verify"
)

// FixersCommand is the hidden command of twa that calls Fix in a job's container, where the project's tools are.
const FixersCommand = "run-fixers"

// Fix runs the project's formatters and safe lint fixes on an item and on the changes, and names those that altered anything.
func Fix(ctx context.Context, env *run.Environment, options verify.Options, item string) (by string, err error) {
	options.Shell, options.Index = env.Shell, env.Index
	fixes := verify.New(options).Fix(ctx, path.Clean(item))
	for _, fixed := range fixes.Changes {
		if err := disk.Put(filepath.Join(env.Workspace.Root(), fixed.Path), fixed.After); err != nil {
			return "", err
		}
	}
	return strings.Join(fixes.By, " and "), ctx.Err()
}

// tryFixers accepts the work of the project's fixers alone, or takes it back.
func (w *worker) tryFixers(ctx context.Context) error {
	by, err := w.runFixers(ctx)
	if err != nil || by == "" {
		return err
	}
	err = w.offer(ctx, change{origin: by}, "No model was called: this is the work of "+by+".")
	if err != nil || w.Result.Status.Finished() {
		return err
	}
	return revert(ctx, w.start)
}

// runFixers calls Fix where the job's commands run.
func (w *worker) runFixers(ctx context.Context) (by string, err error) {
	if !filepath.IsLocal(w.job.Item) {
		return "", nil
	}
	w.say("trying the project's fixers")
	if w.Site.Place.Container != nil {
		var names strings.Builder
		if !w.Agent(w.job).RunCommand(ctx, w.Site.Site, &names, w.log, FixersCommand, "./"+w.job.Item) {
			return "", revert(ctx, w.start)
		}
		return strings.TrimSpace(names.String()), nil
	}
	if w.console == nil { // a check has closed it
		if w.console, err = w.Machine.open(w.Site.Place, w.job, w.log); err != nil {
			return "", err
		}
	}
	return Fix(ctx, w.console.local, verify.Options{Cache: w.Machine.Settings.Folders.Cache, Changes: verify.Since(w.start)}, w.job.Item)
}
