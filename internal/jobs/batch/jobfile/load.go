package jobfile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/config"
)

// Options say what Load needs beside the file.
type Options struct {
	// Cache keeps clones of the repositories that are given by URL.
	Cache string
	// Output returns what a command prints in a checkout that is set up as for the job.
	Output func(ctx context.Context, job Job, command string) (string, error)
}

// Load returns the jobs of a file. Every error names a line and the cause, and
// no command is run until the whole file has been read.
func Load(ctx context.Context, path string, options Options) ([]Job, error) {
	entries, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	repos := repositories{dir: filepath.Dir(path), cache: options.Cache, found: map[[2]string]source{}}
	for _, e := range entries {
		if err := cmp.Or(e.check(), repos.resolve(ctx, &e.Job)); err != nil {
			return nil, err
		}
	}
	var jobs []Job
	for _, e := range entries {
		made, err := e.expand(ctx, options)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, made...)
	}
	return jobs, checkIDs(jobs)
}

func readEntries(path string) ([]*entry, error) {
	root, err := config.ReadDocument(path)
	if err != nil {
		return nil, err
	}
	var defaults config.Node
	var jobs []config.Node
	var each *forEach
	err = root.Fields(readers{
		"defaults": func(n config.Node) error { defaults = n; return nil },
		"jobs":     func(n config.Node) error { jobs = n.Items(); return nil },
		"for_each": into(&each, readForEach),
	})
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, root.Errorf("no jobs: list them under jobs:, each with id, task and verify")
	}
	entries := make([]*entry, len(jobs))
	for i, job := range jobs {
		if entries[i], err = readWithRunbook(filepath.Dir(path), defaults, job); err != nil {
			return nil, err
		}
		entries[i].forEach = cmp.Or(entries[i].forEach, each)
	}
	return entries, nil
}

// check finds what an entry lacks.
func (e *entry) check() error {
	for _, name := range slices.Sorted(maps.Keys(e.with)) {
		if e.with[name] == "" {
			return e.Errorf(wholeJob, "the job needs a value for %s under with:", name)
		}
		if !e.mentions(name) {
			return e.Errorf("with", "nothing in the job uses {%s}", name)
		}
	}
	switch {
	case e.ID == "" && e.forEach == nil:
		return e.Errorf(wholeJob, "the job has no id")
	case e.Task == "":
		return e.Errorf(wholeJob, "the job has no task")
	case len(e.Verify) == 0:
		return e.Errorf(wholeJob, "the job has no verify: list the commands that must pass")
	case (e.Item == "") != (e.Series == ""):
		return e.Errorf(wholeJob, "item and series go together, and for_each sets both")
	case e.Flaky && e.Guard:
		return e.Errorf("guard", "a flaky test cannot be only a guard")
	case e.forEach != nil && !e.mentions(item):
		return e.forEach.place.Errorf("nothing in the job uses {item}, so all its jobs would be the same")
	case e.forEach == nil && e.with[item]+e.Item == "" &&
		strings.Contains(strings.ReplaceAll(fmt.Sprint(e.ID, e.Verify, e.Paths), "${", ""), "{item}"):
		return e.Errorf(wholeJob, "the job uses {item}, but has no for_each")
	}
	return e.checkCommands()
}

const maxIDLength = 120

// validID keeps to what can name both a file and a git branch.
var validID = lazy.Regexp(`^[\pL\pN_]+(?:[.]?[\pL\pN_+-]+)*$`)

func checkIDs(jobs []Job) error {
	seen := map[string]Job{}
	for _, job := range jobs {
		if !validID().MatchString(job.ID) || len(job.ID) > maxIDLength || strings.HasSuffix(job.ID, ".lock") {
			return job.Errorf("id", "%q cannot name a file and a branch: use up to %d letters, digits, - and _", job.ID, maxIDLength)
		}
		folded := strings.ToLower(job.ID) // some file systems ignore case
		if first, ok := seen[folded]; ok {
			return job.Errorf("id", "%q is also the id of the job on line %d", job.ID, first.places[wholeJob].Line())
		}
		seen[folded] = job
	}
	return nil
}
