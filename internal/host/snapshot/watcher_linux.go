package snapshot

import (
	"encoding/binary"
	"errors"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// watcher is inotify, read on demand. The kernel queues an event before the
// write returns, so a drain has seen all that happened before it. A library
// that delivers events on a channel could not promise that.
type watcher struct {
	root    string
	fd      int
	folders map[int32]string // by watch
}

const zfsMagic = 0x2fc12fc1

// localSystems are the file systems that only this kernel writes. On a network
// share or a virtual machine's mount, a save from the other side raises no event.
var localSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

// newWatcher returns nil if the system has none to give.
func newWatcher(root string) *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &watcher{root: root, fd: fd, folders: map[int32]string{}}
}

// add reports whether every change in the folder will be seen.
func (w *watcher) add(folder string) bool {
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	abs := filepath.Join(w.root, folder)
	var system unix.Statfs_t
	if unix.Statfs(abs, &system) != nil || !slices.Contains(localSystems, uint32(system.Type)) {
		return false
	}
	watch, err := unix.InotifyAddWatch(w.fd, abs, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	w.folders[int32(watch)] = folder
	return err == nil
}

// drain returns the names at which something has happened, and whether those are all.
func (w *watcher) drain() (names []string, complete bool) {
	const mostReads = 256 // a process that never stops writing must not hold twa here
	buffer := make([]byte, 64<<10)
	for range mostReads {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			return names, errors.Is(err, unix.EAGAIN)
		}
		for rest := buffer[:n]; len(rest) > 0; {
			folder, mask := w.folders[int32(binary.NativeEndian.Uint32(rest))], binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 || mask&unix.IN_IGNORED != 0 && folder == "" {
				return names, false
			}
			if name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end]); name != "" {
				names = append(names, folder+name)
			}
			rest = rest[end:]
		}
	}
	return names, false
}

func (w *watcher) close() {
	if w != nil {
		unix.Close(w.fd)
	}
}
