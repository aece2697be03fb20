package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"twa/internal/jobs"
	"twa/internal/runlog"
)

// ResultsFile is the file in a run's folder that gains a line as each attempt ends.
const ResultsFile = "results.jsonl"

// store is a run's folder. One process has it at a time.
type store struct {
	manifest
	plan    Plan
	lines   *LineFile
	rows    map[key]Result
	savedAt time.Time
}

func openStore(plan Plan) (*store, error) {
	s := &store{plan: plan, rows: map[key]Result{}}
	if err := s.claim(); err != nil {
		return nil, err
	}
	path := filepath.Join(plan.Dir, ResultsFile)
	earlier, err := ReadResults(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, result := range earlier {
		s.rows[result.key()] = result
	}
	// A file that cannot be written is found out before anything is paid for.
	if err := s.save(); err != nil {
		return nil, err
	}
	s.lines, err = OpenLines(path)
	return s, err
}

// claim takes the folder over from the process that had it last.
func (s *store) claim() (err error) {
	if s.manifest, err = readManifest(s.plan.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", filepath.Join(s.plan.Dir, manifestFile), err)
	}
	s.RunID = cmp.Or(s.RunID, runlog.DefaultRunID(time.Now()))
	if err := s.admit(s.plan); err != nil {
		return err
	}
	if err := sweep(s.plan.Dir, s.Process); err != nil {
		s.plan.Screen.Warn("a workspace was left behind: " + err.Error())
	}
	s.Finished, s.Process = false, os.Getpid()
	return jobs.WriteJSON(filepath.Join(s.plan.Dir, manifestFile), s.manifest)
}

// attempts yields what the plan asks for, in order.
func (p Plan) attempts() iter.Seq2[key, Arm] {
	return func(yield func(key, Arm) bool) {
		for repeat := range p.Repeats {
			for _, task := range p.Tasks {
				for _, arm := range p.Arms {
					if !yield(key{arm.Name, task.ID(), repeat + 1}, arm) {
						return
					}
				}
			}
		}
	}
}

// folder is the attempt's, in a run's.
func (k key) folder(dir string) string {
	return filepath.Join(dir, k.arm, k.task, strconv.Itoa(k.repeat))
}

// settled returns the result of an attempt that needs no more work.
func (s *store) settled(k key) (Result, bool) {
	result := s.rows[k]
	return result, result.Status.Counts() || result.Status == Ungraded && s.plan.NoGrade
}

func (s *store) results() []Result {
	results := []Result{}
	for k := range s.plan.attempts() {
		if result, ok := s.rows[k]; ok {
			results = append(results, result)
		}
	}
	return results
}

func (s *store) add(result Result) error {
	s.rows[result.key()] = result
	if err := errors.Join(s.lines.Append(result), s.lines.Sync()); err != nil {
		return err
	}
	// Rewriting the array for each of many quick tasks would take longer than they do.
	if len(s.rows) > 50 && time.Since(s.savedAt) < time.Second {
		return nil
	}
	return s.save()
}

func (s *store) save() error {
	if s.savedAt = time.Now(); s.plan.Save == "" {
		return nil
	}
	return jobs.WriteJSON(s.plan.Save, s.results())
}

func (s *store) close() error {
	s.Finished, s.Process = true, 0
	for k := range s.plan.attempts() {
		if result, ok := s.settled(k); !ok && result.Status != Environment {
			s.Finished = false
		}
	}
	// The folder may hold more than this plan asked for.
	all, err := ReadResults(filepath.Join(s.plan.Dir, ResultsFile))
	return errors.Join(
		err, s.lines.Close(), s.save(), writeDerived(s.plan.Dir, all),
		jobs.WriteJSON(filepath.Join(s.plan.Dir, manifestFile), s.manifest),
	)
}
