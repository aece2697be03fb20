package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/jobs"
	"twa/internal/jobs/batch/jobfile"
	"twa/internal/text/plain"
)

const (
	// logsFolder, in the output folder, has a folder for each job.
	logsFolder = "logs"
	recordFile = "job.json"
	runPrefix  = "run-"

	titleLength = 72
)

// record is how far a job has come. It is replaced whole after each step, so
// that a process may be killed at any point and another go on.
type record struct {
	Digest string `json:"digest"`
	Result Result `json:"result"`
	// PatchDigest is that of the patch as it was validated.
	PatchDigest string `json:"patch_digest,omitempty"`
	// Publishing says that the files with the names of the patch and the description are the job's own.
	Publishing bool `json:"publishing,omitempty"`
	// EarlierUSD was spent on the job before it was edited or retried.
	EarlierUSD float64 `json:"earlier_usd,omitempty"`

	Site *site `json:"site,omitempty"`
	// Opening is what the checks showed before any change. It is empty until they have run.
	Opening string `json:"opening,omitempty"`
	// Before is the end of the check that failed then, if one did.
	Before string `json:"before,omitempty"`
	// Protected are the files of the checks, which the agent may not change.
	Protected []string `json:"protected,omitempty"`
	// Feedback says why the latest attempt was refused.
	Feedback string `json:"feedback,omitempty"`
	// Conflicts, in the record of the combined patch, says why it lacks some jobs.
	Conflicts map[string]string `json:"conflicts,omitempty"`

	job    jobfile.Job
	output string
}

// openRecord starts the job over if it was edited, or its patch has gone.
func openRecord(ctx context.Context, output string, job jobfile.Job, retryFailed bool) (*record, error) {
	r := &record{job: job, output: output}
	data, err := os.ReadFile(r.path(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		r.reset()
		if err := ClaimNames(output, job.ID); err != nil {
			return nil, job.Errorf("id", "%w", err)
		}
		return r, nil
	} else if err = cmp.Or(err, json.Unmarshal(data, r)); err != nil {
		return nil, fmt.Errorf("%s: %w; remove its folder to run the job again", r.path(recordFile), err)
	}
	if !r.Result.Status.Finished() {
		if r.Site != nil {
			r.Site.Place.AwaitIdle(ctx)
		}
		if _, err := r.collect(); err != nil {
			return nil, err
		}
	}
	_, noPatch := os.Stat(r.inOutput(r.Result.Patch))
	moved := r.Result.Commit != job.Commit && r.Result.Calls == 0 && r.Result.Status != Validated
	if r.Digest != job.Digest() || noPatch != nil || moved || retryFailed && r.Result.Status == Failed {
		if err := r.startOver(); err != nil {
			return nil, err
		}
	}
	if r.Result.Status.Finished() {
		return r, r.leave()
	}
	if err := r.checkNames(); err != nil {
		return nil, job.Errorf("id", "%w", err)
	}
	return r, nil
}

func (r *record) reset() {
	*r = record{job: r.job, output: r.output, Digest: r.job.Digest(), EarlierUSD: r.EarlierUSD + r.Result.CostUSD, Result: Result{
		ID: r.job.ID, Status: Unfinished, Title: jobs.FirstLine(plain.Text(r.job.Task), titleLength), Commit: r.job.Commit,
	}}
}

// startOver keeps what was paid for in a folder beside the job's new logs.
func (r *record) startOver() error {
	if err := r.leave(); err != nil {
		return err
	}
	old := filesIn(r.path(), "")
	if r.Publishing || r.Result.Patch != "" {
		old = append(old, r.inOutput(r.job.ID+PatchSuffix), r.inOutput(r.job.ID+DescriptionSuffix))
	}
	earlier, err := os.MkdirTemp(r.path(), "earlier-")
	if err != nil {
		return err
	}
	for _, path := range old {
		if err := os.Rename(path, filepath.Join(earlier, filepath.Base(path))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	r.reset()
	return r.save()
}

func (r *record) path(names ...string) string {
	return filepath.Join(r.output, logsFolder, r.job.ID, filepath.Join(names...))
}

func (r *record) inOutput(name string) string { return filepath.Join(r.output, name) }

func (r *record) save() error { return jobs.WriteJSON(r.path(recordFile), r) }

// leave removes the job's checkout, if it has one.
func (r *record) leave() error {
	if r.Site == nil {
		return nil
	}
	if err := r.Site.Place.Remove(); err != nil {
		return err
	}
	r.Site = nil
	return r.save()
}

// collect copies the log of the agent's run out of the checkout, and brings the bill up to date.
func (r *record) collect() (current jobs.Run, err error) {
	if r.Site != nil {
		current = r.Site.Run()
	}
	if current.Log != "" {
		data, err := os.ReadFile(current.Log)
		if err = cmp.Or(err, jobs.WriteFile(r.path(runPrefix+filepath.Base(current.Log)), data)); err != nil {
			return current, err
		}
	}
	r.Result.Bill = jobs.Bill{}
	for _, path := range filesIn(r.path(), runPrefix) {
		r.Result.Bill = r.Result.Plus(jobs.BillOf(jobs.ReadRun(path).Summary))
	}
	return current, nil
}

// filesIn returns the paths of a folder's files whose names start with prefix.
func filesIn(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a folder that is not there has none
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
