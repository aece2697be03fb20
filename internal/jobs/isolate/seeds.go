package isolate

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
)

// Seeds makes many checkouts of a few commits, and packs each commit only once.
// It is safe for concurrent use.
type Seeds struct {
	// Dir is a folder that nothing else uses.
	Dir string

	grafts sync.Map // by commit, a function that reports whether its seed is partial
}

// Checkout is the function of that name, for a commit's full id.
func (s *Seeds) Checkout(ctx context.Context, gitDir, commit, dir string) error {
	seed := filepath.Join(s.Dir, commit)
	once, _ := s.grafts.LoadOrStore(commit, sync.OnceValues(func() (bool, error) {
		if err := os.RemoveAll(seed); err != nil { // a killed process may have left half of it
			return false, err
		}
		return graft(ctx, gitDir, commit, seed)
	}))
	partial, err := once.(func() (bool, error))()
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(seed))
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return writeFiles(ctx, commit, dir, partial)
}

// Discard removes the seeds. What it cannot remove spoils no result.
func (s *Seeds) Discard() { _ = os.RemoveAll(s.Dir) }
