package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/config"
	"twa/internal/jobs"
	"twa/internal/jobs/batch/jobfile"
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
	// EarlierUSD was spent on the job before it was edited or retried.
	EarlierUSD float64 `json:"earlier_usd,omitempty"`

	Site *site `json:"site,omitempty"`
	// Opening is what the checks showed before any change. It is empty until they have run.
	Opening string `json:"opening,omitempty"`
	// Protected are the files of the checks, which the agent may not change.
	Protected []string `json:"protected,omitempty"`
	// Feedback says why the latest attempt was refused.
	Feedback string `json:"feedback,omitempty"`

	job    jobfile.Job
	output string
}

// DefaultFolder is the output folder for a job file and its first repository, the same on every run.
func DefaultFolder(folders config.Folders, file string, all []jobfile.Job) string {
	digest := sha256.New()
	path, _ := filepath.Abs(file) // it has just been read
	fmt.Fprintln(digest, path)
	if len(all) > 0 {
		fmt.Fprintln(digest, all[0].Repo)
	}
	return filepath.Join(folders.State, "batch", fmt.Sprintf("%s-%.4x", strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), digest.Sum(nil)))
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
	moved := r.Result.Commit != job.Commit && r.Result.Calls == 0
	if r.Digest != job.Digest() || noPatch != nil || moved || retryFailed && r.Result.Status == Failed {
		return r, r.startOver()
	}
	if r.Result.Status.Finished() {
		return r, r.leave()
	}
	return r, nil
}

// ClaimNames makes a job's folder of logs, which marks the files named after the job
// as its own. It keeps a new job from replacing one of the user's, such as a README.md.
func ClaimNames(output, id string) error {
	logs := filepath.Join(output, logsFolder, id)
	if entries, err := os.ReadDir(logs); err == nil {
		isOurs := func(entry fs.DirEntry) bool { return entry.Name() == recordFile || entry.Name() == checksFile }
		if len(entries) > 0 && !slices.ContainsFunc(entries, isOurs) {
			return fmt.Errorf("the job would take over %s; move that, or give another --output-dir", logs)
		}
		return nil
	}
	for _, suffix := range []string{PatchSuffix, DescriptionSuffix} {
		path := filepath.Join(output, id+suffix)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("the job would replace %s; move that, or give another --output-dir", path)
		}
	}
	return os.MkdirAll(logs, 0o755)
}

func (r *record) reset() {
	*r = record{job: r.job, output: r.output, Digest: r.job.Digest(), EarlierUSD: r.EarlierUSD + r.Result.CostUSD, Result: Result{
		ID: r.job.ID, Status: Unfinished, Title: jobs.FirstLine(r.job.Task, titleLength), Commit: r.job.Commit,
	}}
}

// startOver keeps what was paid for in a folder beside the job's new logs.
func (r *record) startOver() error {
	if err := r.leave(); err != nil {
		return err
	}
	old := filesIn(r.path(), "")
	for _, name := range []string{r.Result.Patch, r.Result.Description} {
		if name != "" {
			old = append(old, r.inOutput(name))
		}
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

func digestOf(patch []byte) string { return fmt.Sprintf("%x", sha256.Sum256(patch)) }

// checkPatch refuses a patch file that is no longer the one that passed the checks.
func (r *record) checkPatch() error {
	patch, err := os.ReadFile(r.inOutput(r.Result.Patch))
	if err == nil && r.PatchDigest != "" && r.PatchDigest != digestOf(patch) {
		err = fmt.Errorf("%s was edited after it was validated; undo that, or move it away to run the job again", r.Result.Patch)
	}
	return err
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
