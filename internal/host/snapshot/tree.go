package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"twa/internal/host/disk"
)

// WriteTree writes the files as they were into dir, which must be empty or
// absent. Ignored files, such as compiled extensions, are not among them: see Ignored.
func (s *Snapshot) WriteTree(ctx context.Context, dir string) error {
	if present, _ := os.ReadDir(dir); len(present) > 0 {
		return fmt.Errorf("write out a snapshot: %s is not empty", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	contents := s.store.contents(ctx)
	defer contents.close()
	for _, e := range s.view().Entries {
		if !e.Version.exists() {
			continue
		}
		if err := cmp.Or(ctx.Err(), contents.writeOut(e, filepath.Join(dir, e.Path))); err != nil {
			return fmt.Errorf("write out %s: %w", e.Path, err)
		}
	}
	return nil
}

func (c contents) writeOut(e entry, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	state, err := c.load(e.Path, e.Version)
	switch {
	case err == nil:
		err = disk.WriteNew(to, state)
	case e.Version.unread() && stat(c.store.root, e.Path).Version == e.Version:
		err = disk.CopyNew(filepath.Join(c.store.root, e.Path), to, e.Version.Mode)
	}
	if err != nil || state.IsLink() {
		return err
	}
	// Build tools go by the order of these times.
	return os.Chtimes(to, time.Time{}, time.Unix(0, e.Stamp.Modified))
}
