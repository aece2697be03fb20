package batch

import (
	"context"
	"errors"
	"fmt"
	"os"

	"twa/internal/host/snapshot"
)

const checksFile = "checks.log"

// worker takes one job from wherever its record stands to a result.
type worker struct {
	*batch
	*record
	yield       func() // lets another job start
	letOthersGo func() // ends the wait of the jobs that hope to reuse this one's steps

	log     *os.File
	console *console           // nil unless something may be running in the checkout
	start   *snapshot.Snapshot // nil until the site is entered
}

// run returns nil once the job is finished. After an error, a rerun goes on from the same point.
func (w *worker) run(ctx context.Context) (err error) {
	w.Result.Status, w.Result.Reason = Unfinished, ""
	if w.log, err = w.openLog(); err != nil {
		return err
	}
	defer w.log.Close()
	for err == nil && !w.Result.Status.Finished() {
		err = w.advance(ctx)
	}
	w.closeConsole()
	// Keep the checkout only if the job stopped with an error after a model call.
	if err == nil || w.Result.Calls == 0 {
		err = errors.Join(err, w.leave())
	}
	return err
}

func (w *worker) openLog() (*os.File, error) {
	return os.OpenFile(w.path(checksFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}

// advance does the next thing that the record lacks, and saves it. An attempt is kept by the agent's own log.
func (w *worker) advance(ctx context.Context) error {
	if w.start == nil {
		return w.saving(w.enter(ctx))
	}
	run, err := w.collect()
	if err == nil && run.HandedIn <= w.Site.Judged {
		run, err = w.attempt(ctx, run)
	}
	if err == nil && run.HandedIn > w.Site.Judged {
		err = w.judge(ctx, run)
	}
	return w.saving(err)
}

func (w *worker) saving(err error) error {
	if err != nil {
		return err
	}
	return w.save()
}

func (w *worker) say(format string, args ...any) {
	w.Screen.Working(w.job.ID, fmt.Sprintf(format, args...), w.Result.CostUSD)
}

func (w *worker) finish(status Status, reason string) {
	w.Result.Status, w.Result.Reason = status, reason
}

// enter opens the job's site, and makes one if none stands.
func (w *worker) enter(ctx context.Context) (err error) {
	w.say("setting up")
	if w.Site != nil && w.Site.IsReady() {
		w.start, err = w.Site.Start()
		return errors.Join(err, w.Site.restoreCheckout())
	}
	if err := w.makeSite(); err != nil {
		return err
	}
	if err := w.checkOut(ctx); err != nil {
		return err
	}
	w.Protected = protectedChecks(w.job, w.Site.Place.Dir)
	if err := w.console.setUp(ctx, w.job); err != nil {
		return err
	}
	if w.start, err = w.Site.Place.Snapshots().Take(ctx); err != nil {
		return err
	}
	if w.Opening == "" {
		if err := w.survey(ctx); err != nil || w.Result.Status.Finished() {
			return err
		}
		// What the checks wrote is no part of the change.
		if err := revert(ctx, w.start); err != nil {
			return err
		}
	}
	if err := w.tryFree(ctx); err != nil {
		return err
	}
	w.Site.Snapshot = w.start.ID
	return nil
}

// makeSite replaces the job's site by an empty one.
func (w *worker) makeSite() (err error) {
	if err := w.leave(); err != nil {
		return err
	}
	w.Site, err = w.Machine.newSite()
	return w.saving(err)
}

// checkOut fills the site's empty folder with the commit, and opens a console there.
func (w *worker) checkOut(ctx context.Context) (err error) {
	if err = w.seeds.Checkout(ctx, w.job.GitDir, w.Result.Commit, w.Site.Place.Dir); err == nil {
		w.console, err = w.Machine.open(w.Site.Place, w.job, w.log)
	}
	return err
}

func (w *worker) closeConsole() {
	if w.console != nil {
		w.console.close()
		w.console = nil
	}
}
