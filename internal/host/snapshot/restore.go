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
	covered  map[uint64]bool    // the inodes of the files with which the turn began
	written  map[linkKey]string // the files restored so far, so that hard links stay together

	redo    *Journal // nil until a file is about to change
	steps   []Step
	failure error // why no redo could be begun
}

// linkKey is the same for hard links that return to the same content.
type linkKey struct {
	inode uint64
	to    version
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
		return false, loadErr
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
	if err := u.put(abs, linkKey{now.Stamp.Inode, c.Before}, old); err != nil {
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

func (u *undoer) put(abs string, key linkKey, old disk.State) error {
	if twin, ok := u.written[key]; ok && key.inode != 0 && old.Exists && !old.IsLink() {
		return disk.Link(twin, abs)
	}
	err := disk.Put(abs, old)
	if err == nil {
		u.written[key] = abs
	}
	return err
}

// safeguard saves a file that is about to be replaced, in the turn that puts the work back.
func (u *undoer) safeguard(ctx context.Context, now entry, data string) error {
	if now.Version.unread() && now.Stamp.Modified < u.turn.Started.UnixNano() {
		return errOnlyCopy
	}
	if u.redo == nil {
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
	}
	if u.failure != nil || now.Version.unread() {
		return u.failure
	}
	return u.store.keep(ctx, true, disk.State{Exists: now.Version.exists(), Mode: now.Version.Mode, Data: data})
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
