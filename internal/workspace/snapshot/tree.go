package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"twa/internal/workspace/disk"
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
		err = copyFile(filepath.Join(c.store.root, e.Path), to, e.Version.Mode)
	}
	if err != nil || state.IsLink() {
		return err
	}
	// Build tools go by the order of these times.
	return os.Chtimes(to, time.Time{}, time.Unix(0, e.Stamp.Modified))
}

func copyFile(from, to string, mode os.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close())
}
