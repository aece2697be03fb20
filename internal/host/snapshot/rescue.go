package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"twa/internal/base/subpath"
	"twa/internal/host/derived"
	"twa/internal/host/disk"
	"twa/internal/host/listing"
	"twa/internal/host/trace"
)

// rescuer saves the files that are too large or too many for a snapshot, at the moment when they would be lost.
// They lie under their own names in the turn's folder, which is all the record that they need.
type rescuer struct {
	root, dir string

	mu           sync.Mutex
	made         map[string]bool // what the turn's commands have created, and so may destroy
	environments map[string]bool
	room         int64 // for copies; a hard link takes none
}

func (s *Store) newRescuer(turnID string) *rescuer {
	return &rescuer{
		root: s.root, dir: s.rescuedDir(turnID), made: map[string]bool{}, environments: map[string]bool{}, room: s.limits.storeBytes,
	}
}

func (s *Store) rescuedDir(turnID string) string { return filepath.Join(s.dir, turnID+rescuedSuffix) }

// Guard is the trace.Guard of the turn's commands. It rescues what they are about to destroy, or else refuses.
func (j *Journal) Guard(name string, effect trace.Effect) error {
	r := j.rescuer
	if effect != trace.Move && !j.lacksCopy(name) || inRebuildable(name) {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for above := name; above != "."; above = path.Dir(above) {
		if r.made[above] {
			return nil
		}
	}
	info, err := os.Lstat(filepath.Join(r.root, name))
	if disk.IsAbsent(err) {
		r.made[name] = true
	}
	if err != nil || effect == trace.Alter || info.IsDir() && effect != trace.Move || r.inEnvironment(name) {
		return nil
	}
	for _, file := range filesIn(r.root, name, rebuildable) {
		if !j.lacksCopy(file) {
			continue
		}
		if err := r.save(file, effect != trace.Truncate); err != nil {
			return disk.Named(file, err)
		}
	}
	return nil
}

func (j *Journal) lacksCopy(name string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, followed := j.files.lookUp(name)
	_, unsaved := slices.BinarySearch(j.Start.manifest.Unsaved, name)
	return (!followed || unsaved) && !j.turn.Ended && !listing.IsOwn(name) && !j.store.isOwn(name)
}

func inRebuildable(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if rebuildable(dir + "/") {
			return true
		}
	}
	return false
}

// inEnvironment recognises a virtualenv of any name.
func (r *rescuer) inEnvironment(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		is, asked := r.environments[name]
		if !asked {
			entries, _ := os.ReadDir(filepath.Join(r.root, name)) // a file has none
			is = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return derived.MarksEnvironment(e.Name()) })
			r.environments[name] = is
		}
		if is {
			return true
		}
	}
	return false
}

// filesIn returns the files and links at or below a name, relative to root. Skip is given a folder with a slash at its end.
func filesIn(root, name string, skip func(name string) bool) (files []string) {
	_ = filepath.WalkDir(filepath.Join(root, name), func(abs string, entry fs.DirEntry, _ error) error {
		switch name, _ := subpath.Rel(root, abs); {
		case entry == nil:
		case entry.IsDir() && skip(name+"/"):
			return fs.SkipDir
		case entry.Type()&^fs.ModeSymlink == 0 && !skip(name):
			files = append(files, name)
		}
		return nil
	})
	return files
}

// save keeps the first version that it is given of a file. A link does if only the name is about to go.
func (r *rescuer) save(name string, mayLink bool) error {
	from, to := filepath.Join(r.root, name), filepath.Join(r.dir, name)
	info, err := os.Lstat(from)
	if err != nil {
		return nil // it has gone meanwhile
	}
	if kept, err := os.Lstat(to); err == nil && (mayLink || !os.SameFile(info, kept)) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if mayLink && os.Link(from, to) == nil {
		return nil
	}
	if info.Size() > r.room {
		return errors.New("undo has no room for a copy")
	}
	r.room -= info.Size()
	return disk.Copy(from, to)
}

// rescuedIn returns the names of the files in a turn's folder.
func rescuedIn(dir string) []string { return filesIn(dir, ".", func(string) bool { return false }) }

// bringBack returns a rescued file to the workspace, and reports whether it was missing there.
// What the turn left in its place is rescued in turn.
func (u *undoer) bringBack(ctx context.Context, name string) (bool, error) {
	kept, abs := filepath.Join(u.store.rescuedDir(u.turn.ID), name), filepath.Join(u.store.root, name)
	old, now := stat(u.store.rescuedDir(u.turn.ID), name), stat(u.store.root, name)
	switch {
	case !old.Version.exists():
		return false, ErrNoCopy
	case now.Stamp.Size == old.Stamp.Size && now.Stamp.Modified == old.Stamp.Modified: // the command's call failed
		return false, nil
	case now.Stamp.Changed > u.turn.Recorded.UnixNano(), throughLink(abs):
		return false, errConflict
	}
	if err := u.beginRedo(ctx); err != nil {
		return false, err
	}
	if err := errors.Join(u.redo.rescuer.save(name, true), os.MkdirAll(filepath.Dir(abs), 0o777)); err != nil {
		return false, err
	}
	if os.Rename(kept, abs) == nil {
		return true, nil
	}
	return true, disk.Copy(kept, abs)
}
