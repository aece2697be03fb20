package fleet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"twa/internal/host/hub"
	"twa/internal/jobs/batch/jobfile"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/folder"
	"twa/internal/jobs/bench/swebench"
)

// Kind says what a batch is made of.
type Kind string

// The kinds.
const (
	JobFile     Kind = "jobs"
	TaskFolders Kind = "tasks"
	Instances   Kind = "instances"
)

// inputFile is the job or the instance, in a job's folder on a worker.
const inputFile = "input.json"

// Batch is a set of jobs, each with all that a worker needs for it.
type Batch struct {
	Kind Kind
	// Flags are twa's, for every job.
	Flags []string
	// LocalRepos are paths that every worker must have too.
	LocalRepos []string

	jobs []job
}

type job struct {
	entry
	files files
}

// Len is the number of jobs.
func (b *Batch) Len() int { return len(b.jobs) }

// add digests identity, which is the job but for what may change without a rerun.
func (b *Batch) add(id, commit string, content files, identity []byte) {
	if b.Kind != JobFile { // a benchmark's flags say what is measured; as in twa batch, a job outlives its flags
		identity = fmt.Appendf(nil, "%q %s", b.Flags, identity)
	}
	digest := sha256.Sum256(identity)
	b.jobs = append(b.jobs, job{entry{ID: id, Digest: fmt.Sprintf("%.6x", digest), Commit: commit}, content})
}

// Twa is the path of the twa program.
type Twa string

// Output returns what twa prints, or else its complaint as the error.
func (t Twa) Output(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, string(t), args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	output, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(strings.TrimPrefix(strings.TrimSpace(string(failed.Stderr)), "twa: "))
	}
	return output, err
}

// ReadJobFile has twa expand a job file. Local are its flags for this machine alone.
func ReadJobFile(ctx context.Context, twa Twa, path string, flags, local []string) (*Batch, error) {
	lines, err := twa.Output(ctx, slices.Concat([]string{"batch", "--dry-run", "--json"}, local, flags, []string{"--", path})...)
	if err != nil {
		return nil, err
	}
	b := &Batch{Kind: JobFile, Flags: flags}
	for line := range bytes.Lines(lines) {
		var j jobfile.Job
		if err := json.Unmarshal(line, &j); err != nil {
			return nil, fmt.Errorf("%s is not a twa of this version: %w", twa, err)
		}
		b.add(j.ID, j.Commit, oneFile(inputFile, fmt.Appendf(nil, `{"jobs": [%s]}`, bytes.TrimSpace(line))), []byte(j.Digest()))
		if !j.IsRemote() && !slices.Contains(b.LocalRepos, j.Repo) {
			b.LocalRepos = append(b.LocalRepos, j.Repo)
		}
	}
	return b, nil
}

// ReadTasks makes a job of each task in dir, or of each bundled one if dir is empty.
func ReadTasks(dir string, filters, flags []string) (b *Batch, skipped []error, err error) {
	var set folder.Set
	var tasks []bench.Task
	if dir == "" {
		tasks, skipped = set.Bundled(filters)
	} else if tasks, skipped, err = set.Load(dir, filters); err != nil {
		return nil, nil, fmt.Errorf("--tasks: %w", err)
	}
	b = &Batch{Kind: TaskFolders, Flags: flags}
	for _, task := range tasks {
		content := files{}
		if err := readFiles(task.(*folder.Task).Files(), ".", content); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", task.ID(), err)
		}
		b.add(task.ID(), "", content, content.pack())
	}
	return b, skipped, nil
}

// ReadInstances makes a job of each SWE-bench instance of a file, or of a set that is kept in cache.
func ReadInstances(ctx context.Context, name, cache string, filters, flags []string) (b *Batch, skipped []error, err error) {
	path, err := swebench.Fetch(ctx, name, os.Getenv(hub.MirrorVariable), cache)
	if err != nil {
		return nil, nil, err
	}
	instances, skipped, err := swebench.Load(path)
	if err != nil {
		return nil, nil, fmt.Errorf("--instances: %w", err)
	}
	b = &Batch{Kind: Instances, Flags: flags}
	for _, instance := range instances {
		if bench.Matches(instance.ID, filters) {
			row, _ := json.Marshal(instance) // it holds only texts
			b.add(instance.ID, "", oneFile(inputFile, row), row)
		}
	}
	return b, skipped, nil
}
