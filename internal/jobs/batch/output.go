package batch

import (
	"crypto/sha256"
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
	if err := checkFree(output, id); err != nil {
		return err
	}
	return os.MkdirAll(logs, 0o755)
}

func checkFree(output, id string) error {
	for _, suffix := range []string{PatchSuffix, DescriptionSuffix} {
		path := filepath.Join(output, id+suffix)
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("the job would replace %s; move that, or give another --output-dir", path)
		}
	}
	return nil
}

func (r *record) checkNames() error {
	if r.Publishing {
		return nil
	}
	return checkFree(r.output, r.job.ID)
}

// publish writes the patch and its description. The record says so first, or after a kill they would pass for the user's.
func (r *record) publish(patch, description string) error {
	if err := r.checkNames(); err != nil {
		return err
	}
	r.Publishing = true
	if err := r.save(); err != nil {
		return err
	}
	return errors.Join(
		jobs.WriteFile(r.inOutput(r.job.ID+DescriptionSuffix), []byte(description)),
		jobs.WriteFile(r.inOutput(r.job.ID+PatchSuffix), []byte(patch)),
	)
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
