package batch

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/jobs"
)

// maxSolutions bounds the checks that are run for a job before a model gets it.
const maxSolutions = 4

// series is the jobs of one for_each. What they share is in files, since a fleet runs each in a process of its own.
// A file that cannot be read or written costs model calls, and nothing else.
type series struct {
	// open counts the unfinished jobs of this process.
	open int
	// solutionsFile lists the solutions, the latest to have served first.
	solutionsFile string
	// firstFile is locked while the first job to need a model has its turn, and is not empty from then on.
	firstFile string

	mu sync.Mutex
}

// findSeries groups the jobs that may be done without a model. Passing proves nothing of a guard, and little of a flaky test.
func (b *batch) findSeries(dir string, records []*record) {
	b.series = map[string]*series{}
	reuses := func(r *record) bool { return !b.NoReuse && r.job.Series != "" && !r.job.Guard && !r.job.Flaky }
	for _, r := range records {
		if !reuses(r) || r.Result.Status.Finished() {
			continue
		}
		if b.series[r.job.Series] == nil {
			stem := filepath.Join(dir, digestOf([]byte(r.job.Series)))
			b.series[r.job.Series] = &series{solutionsFile: stem + ".json", firstFile: stem + ".first"}
		}
		b.series[r.job.Series].open++
	}
	for _, r := range records {
		if s := b.series[r.job.Series]; reuses(r) && r.Result.Calls > 0 && len(s.known()) < maxSolutions {
			s.learn(r)
		}
	}
}

// learn keeps the solution of a job that has ended. A nil series keeps none.
func (s *series) learn(r *record) {
	if s != nil && r.Result.Status == Validated {
		if found := solutionOf(r); found != nil {
			s.promote(found)
		}
	}
}

func (s *series) promote(served *solution) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.known()
	if len(known) > 0 && known[0].ID == served.ID && known[0].Patch == served.Patch {
		return
	}
	others := lists.Keep(known, func(other *solution) bool { return other.ID != served.ID })
	_ = jobs.WriteJSON(s.solutionsFile, append([]*solution{served}, others[:min(len(others), maxSolutions-1)]...))
}

func (s *series) known() (solutions []*solution) {
	if s == nil {
		return nil
	}
	if data, err := os.ReadFile(s.solutionsFile); err != nil || json.Unmarshal(data, &solutions) != nil {
		return nil
	}
	return solutions
}

// awaitFirst holds a job back while the first of its series is with the model, whose solution may make the rest free.
func (w *worker) awaitFirst(ctx context.Context, s *series) {
	if s.known() != nil || os.MkdirAll(filepath.Dir(s.firstFile), 0o755) != nil {
		return
	}
	lock := flock.New(s.firstFile)
	locked, _ := lock.TryLock()
	if !locked {
		w.say("waiting for the first job's change")
		w.yield()
		locked, _ = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if state, _ := disk.Load(s.firstFile, 1); !locked || state.Data != "" {
		lock.Close()
		return
	}
	w.letOthersGo = sync.OnceFunc(func() {
		if w.Result.Status.Finished() || len(w.Result.Attempts) > 0 { // otherwise the turn passes to the next job
			_ = os.WriteFile(s.firstFile, []byte{'\n'}, 0o644)
		}
		lock.Close()
	})
}
