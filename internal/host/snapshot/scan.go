package snapshot

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// scan returns the entries of those of the sorted paths that exist. It reads
// only the files that differ from both the baseline and the last scan.
func (s *Store) scan(ctx context.Context, paths []string, baseline []entry) ([]entry, error) {
	started, recent := time.Now(), s.lastScan()
	entries := make([]entry, len(paths))
	err := inParallel(ctx, len(paths), func(i int) error {
		entries[i] = stat(s.root, paths[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	entries = s.present(entries)

	var unknown []*entry
	for i := range entries {
		if e := &entries[i]; !e.recall(baseline, true) && !e.recall(recent, false) {
			e.Settled = e.Stamp.settledBy(started)
			unknown = append(unknown, e)
		}
	}
	if err := s.readAll(ctx, unknown); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = slices.Clone(entries)
	return entries, nil
}

// readAll identifies entries by their content, as far as the limits allow.
func (s *Store) readAll(ctx context.Context, entries []*entry) error {
	fit, _ := smallestFirst(entries, len(entries), s.limits.readBytes, s.limits.fileBytes)
	return inParallel(ctx, len(fit), func(i int) error {
		fit[i].read(s.root, s.limits.fileBytes)
		return nil
	})
}

// recall takes the entry's content from an earlier scan, if the file is the same.
// What a baseline left unread must stay so, or it would seem to have changed.
func (e *entry) recall(earlier []entry, evenUnread bool) bool {
	i, ok := find(earlier, e.Path)
	if !ok || earlier[i].Stamp != e.Stamp || !earlier[i].Version.exists() {
		return false
	}
	old := earlier[i]
	if old.Version.unread() && !evenUnread || !old.Version.unread() && !old.Settled {
		return false
	}
	e.Version.Blob, e.Settled = old.Version.Blob, old.Settled
	return true
}

// lastScan falls back on the newest snapshot of an earlier process.
func (s *Store) lastScan() []entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent != nil {
		return s.recent
	}
	var newest manifest
	for _, id := range ids(s.dir, snapshotSuffix) {
		if readRecord(filepath.Join(s.dir, id+snapshotSuffix), &newest) != nil || len(newest.Entries) > 0 {
			break
		}
	}
	return newest.Entries
}

// present drops what is absent or twa's own, and what was found only because a
// link has taken the place of a folder.
func (s *Store) present(entries []entry) []entry {
	var links []string
	for _, e := range entries {
		if e.Version.Mode == fs.ModeSymlink {
			links = append(links, e.Path+"/")
		}
	}
	slices.Sort(links)
	return slices.DeleteFunc(entries, func(e entry) bool {
		return !e.Version.exists() || s.isOwn(e.Path) || covers(links, e.Path)
	})
}

// smallestFirst splits entries into those that fit the bounds and the rest.
// Small files go first because source code is small.
func smallestFirst(entries []*entry, files int, bytes, each int64) (fit, rest []*entry) {
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.Stamp.Size, b.Stamp.Size) })
	for i, e := range entries {
		if bytes -= e.Stamp.Size; bytes < 0 || i == files || e.Stamp.Size > each {
			return entries[:i], entries[i:]
		}
	}
	return entries, nil
}

// inParallel calls work for 0 to n-1, and stops at the first error.
func inParallel(ctx context.Context, n int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), 8) {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return nil
				}
				if err := work(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
