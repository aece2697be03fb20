package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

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

	made   sync.Map // the names that the turn's commands have created, and so may destroy
	linked sync.Map // by fileID, the names of the files that are saved as hard links
	marks  sync.Map // whether a file exists that would mark an environment

	mu   sync.Mutex // held while a file is saved
	room int64      // for copies; a hard link takes none
}

type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	st := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(st.Dev), st.Ino} //nolint:unconvert // it is narrower on macOS
}

func (s *Store) newRescuer(turnID string) *rescuer {
	return &rescuer{root: s.root, dir: s.rescuedDir(turnID), room: s.limits.storeBytes}
}

func (s *Store) rescuedDir(turnID string) string { return filepath.Join(s.dir, turnID+rescuedSuffix) }

// Guard is the trace.Guard of the turn's commands. It rescues what they are about to destroy, or else refuses.
func (j *Journal) Guard(name string, effect trace.Effect) error {
	if inRebuildable(name) {
		return nil
	}
	r := j.rescuer
	info, err := os.Lstat(filepath.Join(r.root, name))
	if disk.IsAbsent(err) && effect != trace.Remove && effect != trace.Move {
		r.made.Store(name, true)
	}
	if err != nil {
		return nil //nolint:nilerr // there is nothing to lose
	}
	if effect == trace.Truncate || effect == trace.Alter && info.Size() <= j.store.limits.fileBytes {
		if err := r.separate(name, info); err != nil {
			return disk.Named(name, err)
		}
	}
	if effect == trace.Alter || effect != trace.Move && (info.IsDir() || !j.lacksCopy(name)) {
		return nil
	}
	for _, file := range filesIn(r.root, name, r.replaceable) {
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

// replaceable reports whether a file, or a folder with a slash at its end, is the work of this turn or of a tool.
func (r *rescuer) replaceable(name string) bool {
	for above := strings.TrimSuffix(name, "/"); above != "."; above = path.Dir(above) {
		if _, made := r.made.Load(above); made {
			return true
		}
	}
	return rebuildable(name) || derived.InPackage(name, func(mark string) bool {
		exists, asked := r.marks.Load(mark)
		if !asked {
			exists = disk.Exists(filepath.Join(r.root, mark))
			r.marks.Store(mark, exists)
		}
		return exists.(bool)
	})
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
	r.mu.Lock()
	defer r.mu.Unlock()
	from, to := filepath.Join(r.root, name), filepath.Join(r.dir, name)
	info, err := os.Lstat(from)
	if err != nil || disk.Exists(to) {
		return nil // it has gone meanwhile, or is saved
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if mayLink && os.Link(from, to) == nil {
		r.linked.Store(idOf(info), name)
		return nil
	}
	return r.copy(from, to, info.Size())
}

// separate puts a copy in place of the link that saves a file. After a move, a write under the new name would reach both.
func (r *rescuer) separate(name string, info fs.FileInfo) error {
	if _, ok := r.linked.Load(idOf(info)); !ok {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	saved, ok := r.linked.Load(idOf(info))
	if !ok {
		return nil // another write came first
	}
	err := r.copy(filepath.Join(r.root, name), filepath.Join(r.dir, saved.(string)), info.Size())
	if err == nil {
		r.linked.Delete(idOf(info))
	}
	return err
}

func (r *rescuer) copy(from, to string, size int64) error {
	if size > r.room {
		return errors.New("undo has no room for a copy")
	}
	r.room -= size
	return disk.Copy(from, to)
}

// rescuedIn returns the names of the files in a turn's folder, without a copy that a kill has cut short.
func rescuedIn(dir string) []string {
	return filesIn(dir, ".", func(name string) bool { return disk.IsTemporary(path.Base(name)) })
}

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
