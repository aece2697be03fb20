package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"twa/internal/host/disk"
)

var (
	errConflict = errors.New("changed since")
	errOnlyCopy = errors.New("was moved here and is too large to keep a copy of")
	errMovedIn  = errors.New("was moved here from an ignored file or from outside; move it back yourself")
)

// undoer takes back the changes of one turn.
type undoer struct {
	store    *Store
	contents contents
	turn     Turn
	start    manifest
	covered  map[uint64]bool // the inodes of the files with which the turn began

	redo    *Journal // nil until a file is about to change
	steps   []Step
	failure error // why no redo could be begun
}

// restore takes back one change, and reports whether there was anything to do.
func (u *undoer) restore(ctx context.Context, c Change) (bool, error) {
	root := u.store.root
	abs := filepath.Join(root, c.Path)
	old, loadErr := u.contents.load(c.Path, c.Before)
	now := stat(root, c.Path)
	unread := now.Version
	data, _ := now.read(root, u.store.limits.fileBytes)
	_, shared := u.turn.Disowned[c.Path]
	switch {
	case now.Version == c.Before || unread == c.Before:
		return false, nil
	case shared, !sameContent(now.Version, c.After) && !sameContent(unread, c.After), throughLink(abs):
		return false, errConflict
	case loadErr != nil:
		return u.bringBack(ctx, c.Path)
	case c.Kind() == Added && u.movedIn(now):
		return false, errMovedIn
	}
	if now.Version.Mode != c.After.Mode && !old.IsLink() {
		old.Mode = now.Version.Mode // the user has set it since
		if now.Version.Blob == c.Before.Blob {
			return false, nil
		}
	}
	if err := u.safeguard(ctx, now, data); err != nil {
		return false, err
	}
	if err := u.put(now, old); err != nil {
		return false, err
	}
	u.steps = append(u.steps, Step{
		Path: c.Path, Before: now.Version, After: versionOf(old), Author: Editor, Ignored: c.Ignored, Time: time.Now(),
	})
	disk.RemoveEmptyParents(abs, root)
	return true, nil
}

// movedIn reports whether a new path is the only one of a file that is older
// than the turn, and that undo will not bring back under its former path.
func (u *undoer) movedIn(now entry) bool {
	abs := filepath.Join(u.store.root, now.Path)
	var st unix.Stat_t
	return unix.Lstat(abs, &st) == nil && st.Nlink == 1 && !u.covered[st.Ino] && birth(abs, &st).Before(u.turn.Started.Add(-clockTick))
}

// put lets the hard links follow that a file had when the turn began.
func (u *undoer) put(now entry, old disk.State) error {
	abs := filepath.Join(u.store.root, now.Path)
	if i, ok := find(u.start.Entries, now.Path); ok && now.Linked && u.start.Entries[i].Stamp.Inode == now.Stamp.Inode && old.IsFile() {
		return disk.Overwrite(abs, old)
	}
	return disk.Put(abs, old)
}

// safeguard saves a file that is about to be replaced, in the turn that puts the work back.
func (u *undoer) safeguard(ctx context.Context, now entry, data string) error {
	if now.Version.unread() && now.Stamp.Modified < u.turn.Started.UnixNano() && !now.Linked {
		return errOnlyCopy
	}
	if err := u.beginRedo(ctx); err != nil {
		return err
	}
	if now.Version.unread() {
		return u.redo.rescuer.save(now.Path, true)
	}
	return u.store.keep(ctx, true, disk.State{Exists: now.Version.exists(), Mode: now.Version.Mode, Data: data})
}

func (u *undoer) beginRedo(ctx context.Context) error {
	if u.redo != nil {
		return u.failure
	}
	// Work that is put back is a turn like any other, and the next undo takes it back again.
	redo := Turn{Label: undoLabel + u.turn.Label, IsUndo: true}
	if u.turn.IsUndo {
		redo = Turn{Label: strings.TrimPrefix(u.turn.Label, undoLabel)}
	}
	if u.redo, u.failure = u.store.begin(ctx, redo); u.failure == nil {
		// The steps are recorded at the end. After a kill, they are then found as unclaimed.
		u.redo.turn.Idle = false
		u.failure = u.store.saveTurn(ctx, u.redo.turn)
	}
	return u.failure
}

func sameContent(a, b version) bool {
	return a.Blob == b.Blob && a.Mode&fs.ModeSymlink == b.Mode&fs.ModeSymlink
}

// throughLink reports whether a folder on the way to abs has become a link,
// which could lead a write out of the workspace.
func throughLink(abs string) bool {
	parent := disk.ExistingParent(abs)
	resolved, err := filepath.EvalSymlinks(parent)
	return err != nil || resolved != parent
}
