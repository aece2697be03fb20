// Package folder makes tasks of folders in token-wise-agent's layout: issue.md,
// the code, visible tests/ and hidden gold_tests/.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"twa/internal/host/derived"
	"twa/internal/host/disk"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/tasks"
	"twa/internal/jobs/isolate"
	"twa/internal/text/plain"
)

// The parts of a task's folder.
const (
	issueFile     = "issue.md"
	visibleTests  = "tests"
	goldTests     = "gold_tests"
	referenceFile = "reference.patch"
)

const defaultTimeout = time.Minute

const (
	maxIssueSize = 4 << 20 // as for --task-file, by which twa gets it
	maxPatchSize = 256 << 20
)

// Set is where a group of tasks runs. It must not be copied once in use.
type Set struct {
	// Python is the interpreter on this machine, if the user chose one.
	Python    string
	Container *isolate.Container
	// TestTimeout is a minute if it is zero.
	TestTimeout time.Duration

	probes sync.Map // by runner's name: a func() error that runs once
}

// Task is a folder as a bench.Task.
type Task struct {
	set       *Set
	name      string
	files     fs.FS
	statement string
	runner    runner
}

// Bundled returns those of twa's own tasks that match the filters.
func (s *Set) Bundled(filters []string) (found []bench.Task, skipped []error) {
	return s.open(tasks.Names(), filters, tasks.Files)
}

// Load returns the matching tasks in dir, which may itself be one. Each
// malformed task is named in skipped.
func (s *Set) Load(dir string, filters []string) (found []bench.Task, skipped []error, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.Name() == goldTests || entry.Name() == issueFile {
			dir, names = filepath.Dir(dir), []string{filepath.Base(dir)}
			break
		}
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err == nil && info.IsDir() && entry.Name()[0] != '.' && !derived.IsCache(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	found, skipped = s.open(names, filters, func(name string) (fs.FS, error) { return os.DirFS(filepath.Join(dir, name)), nil })
	return found, skipped, nil
}

func (s *Set) open(names, filters []string, files func(name string) (fs.FS, error)) (found []bench.Task, skipped []error) {
	for _, name := range names {
		if !bench.Matches(name, filters) {
			continue
		}
		task := &Task{set: s, name: name}
		var err error
		if task.files, err = files(name); err == nil {
			err = cmp.Or(bench.CheckName(name), task.read())
		}
		if err != nil {
			skipped = append(skipped, fmt.Errorf("%s: %w", name, err))
		} else {
			found = append(found, task)
		}
	}
	return found, skipped
}

func (t *Task) read() error {
	for _, name := range []string{issueFile, goldTests} {
		if _, err := fs.Stat(t.files, name); errors.Is(err, fs.ErrNotExist) {
			return errors.New("it has no " + name)
		}
	}
	issue, err := t.readFile(issueFile, maxIssueSize)
	if err != nil {
		return err
	}
	if t.statement, err = plain.Decode(issueFile, issue); err != nil {
		return err
	}
	if strings.TrimSpace(t.statement) == "" {
		return errors.New(issueFile + " is empty")
	}
	t.runner, err = runnerFor(t.files)
	return err
}

func (t *Task) readFile(name string, limit int64) ([]byte, error) {
	switch info, err := fs.Stat(t.files, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New(name + " is not a file")
	case info.Size() > limit:
		return nil, fmt.Errorf("%s %w", name, disk.TooLarge(info.Size(), limit))
	}
	return fs.ReadFile(t.files, name)
}

// ID implements bench.Task.
func (t *Task) ID() string { return t.name }

// Files are those of the task's folder, hidden ones too.
func (t *Task) Files() fs.FS { return t.files }

// Statement implements bench.Task.
func (t *Task) Statement() string { return t.statement }

// Reference implements bench.Task.
func (t *Task) Reference(context.Context) (string, error) {
	patch, err := t.readFile(referenceFile, maxPatchSize)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(patch), err
}

// Check makes sure that the task's test runner works, and that its reference fix, if it has one, passes.
func (t *Task) Check(ctx context.Context) error {
	patch, err := t.Reference(ctx)
	if err = errors.Join(err, t.probe(ctx)); err != nil || patch == "" {
		return err
	}
	return bench.RequirePass(ctx, t, patch, "with "+referenceFile)
}

// probe tries the test runner. Tasks of one language share the answer.
func (t *Task) probe(ctx context.Context) error {
	probe, _ := t.set.probes.LoadOrStore(t.runner.name, sync.OnceValue(func() error {
		place, err := t.newPlace()
		if err != nil {
			return err
		}
		defer place.Discard()
		return bench.Require(ctx, place, "a trial of "+t.runner.name, t.runner.probe)
	}))
	return probe.(func() error)()
}

func (t *Task) newPlace() (isolate.Place, error) {
	place, err := isolate.New(t.name)
	if place.Container = t.set.Container; err == nil && place.Container == nil {
		err = bench.UsePython(&place, t.set.Python)
	}
	return place, err
}

// Prepare implements bench.Task.
func (t *Task) Prepare(context.Context) (isolate.Place, error) {
	place, err := t.newPlace()
	if err != nil {
		return place, err
	}
	if err := copyFiles(t.files, ".", place.Dir, isHidden); err != nil {
		return place, errors.Join(err, place.Remove())
	}
	return place, nil
}

// isHidden includes a repository, whose history would hold the gold tests.
func isHidden(name string) bool {
	return name == referenceFile || path.Base(name) == goldTests || path.Base(name) == ".git"
}

// copyFiles copies what lies at from to the same path under dir. Links are
// copied as their content, since they could lead out of the task.
func copyFiles(files fs.FS, from, dir string, skip func(name string) bool) error {
	if skip(from) || derived.IsCache(from) {
		return nil
	}
	info, err := fs.Stat(files, from)
	if err != nil {
		return err
	}
	target := filepath.Join(dir, from)
	if info.Mode().IsRegular() {
		data, err := fs.ReadFile(files, from)
		if err != nil {
			return err
		}
		return os.WriteFile(target, data, info.Mode().Perm()|0o644)
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(files, from)
	if err = errors.Join(err, os.MkdirAll(target, 0o755)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := copyFiles(files, path.Join(from, entry.Name()), dir, skip); err != nil {
			return err
		}
	}
	return nil
}
