//go:build amd64 || arm64

package trace

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"twa/internal/base/subpath"
)

const (
	writingFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	none         = -1 // in place of an argument's index
)

// call is a system call that may change files.
type call struct {
	openFlags int // the index of the argument that holds those of open, or 0
	admit     func(*Trace, notification) bool
}

// operand says which arguments of a call hold a folder's descriptor, and a path that starts there.
type operand struct {
	folder, path int
	followsLink  bool
}

var calls = sync.OnceValue(func() map[uint32]call {
	all := map[uint32]call{
		unix.SYS_OPENAT:         opening(operand{0, 1, true}, 2),
		unix.SYS_OPENAT2:        {admit: admitOpenat2},
		unix.SYS_TRUNCATE:       having(Truncate, operand{none, 0, true}),
		unix.SYS_UNLINKAT:       having(Remove, operand{0, 1, false}),
		unix.SYS_RENAMEAT:       renaming(operand{0, 1, false}, operand{2, 3, false}, none),
		unix.SYS_RENAMEAT2:      renaming(operand{0, 1, false}, operand{2, 3, false}, 4),
		unix.SYS_LINKAT:         having(Alter, operand{0, 1, true}, operand{2, 3, false}), // either name can then be written
		unix.SYS_MKNODAT:        having(Alter, operand{0, 1, false}),
		unix.SYS_SYMLINKAT:      having(Alter, operand{1, 2, false}),
		unix.SYS_FCHMOD:         having(Alter, operand{0, none, true}),
		unix.SYS_FCHMODAT:       having(Alter, operand{0, 1, true}),
		unix.SYS_FCHMODAT2:      having(Alter, operand{0, 1, true}),
		unix.SYS_CONNECT:        {admit: admitConnect},
		unix.SYS_IO_URING_SETUP: {admit: admitRing},
		unix.SYS_MOUNT:          {admit: admitMount},
		unix.SYS_MOVE_MOUNT:     {admit: admitMount},
		unix.SYS_CHROOT:         {admit: admitBlindly},
		unix.SYS_SETNS:          {admit: admitBlindly},
	}
	maps.Copy(all, olderCalls())
	return all
})

func having(effect Effect, operands ...operand) call {
	return call{admit: func(t *Trace, n notification) bool {
		return !slices.ContainsFunc(operands, func(o operand) bool { return !t.admitOperand(n, o, effect) })
	}}
}

func renaming(from, to operand, flags int) call {
	return call{admit: func(t *Trace, n notification) bool {
		effect := Replace
		if flags != none && n.args[flags]&unix.RENAME_EXCHANGE != 0 {
			effect = Move
		}
		return t.admitOperand(n, from, Move) && t.admitOperand(n, to, effect)
	}}
}

func opening(file operand, flags int) call {
	return call{openFlags: flags, admit: func(t *Trace, n notification) bool { return t.admitOpen(n, file, n.args[flags]) }}
}

func admitOpenat2(t *Trace, n notification) bool {
	return t.admitOpen(n, operand{0, 1, true}, binary.NativeEndian.Uint64(t.read(n, 2, 8)))
}

func (t *Trace) admitOpen(n notification, file operand, flags uint64) bool {
	if flags&unix.O_TRUNC != 0 {
		return t.admitOperand(n, file, Truncate)
	}
	return flags&writingFlags == 0 || t.admitOperand(n, file, Alter)
}

// admitConnect loses track of a command that talks to a service of this machine, such as Docker
// or Gradle's daemon, which may write for it. Those that look up names or take logs do not.
func admitConnect(t *Trace, n notification) bool {
	const dns = 53
	address := t.read(n, 1, unix.SizeofSockaddrUnix)
	var host netip.Addr
	switch binary.NativeEndian.Uint16(address) {
	case unix.AF_INET:
		host = netip.AddrFrom4([4]byte(address[4:]))
	case unix.AF_INET6:
		host = netip.AddrFrom16([16]byte(address[8:])).Unmap()
	case unix.AF_UNIX:
		harmless := []string{"/var/run/nscd", "/run/nscd", "/run/systemd", "/var/lib/sss", "/dev/log"}
		if !subpath.WithinAny(unix.ByteSliceToString(address[2:]), harmless) {
			t.loseTrack()
		}
	}
	if (host.IsLoopback() || host.IsUnspecified()) && binary.BigEndian.Uint16(address[2:]) != dns {
		t.loseTrack()
	}
	return true
}

// admitRing loses track of a command that may open files through an io_uring.
// It knows the one ring that every Node has, which only waits for events.
func admitRing(t *Trace, n notification) bool {
	const nodeEntries, flagsAt, polled = 256, 8, 2
	if uint32(n.args[0]) != nodeEntries || binary.NativeEndian.Uint32(t.read(n, 1, flagsAt+4)[flagsAt:])&polled != 0 {
		t.loseTrack()
	}
	return true
}

// admitMount loses track of a command that has a container of its own, where files go by other paths.
// The first thread to mount is twa's bubblewrap, which keeps the paths. Under Landlock none succeeds.
func admitMount(t *Trace, n notification) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mounter = cmp.Or(t.mounter, n.thread)
	t.lost = t.lost || t.mounter != n.thread
	return true
}

// admitBlindly is for a call after which a path may mean one file to the command and another to twa.
func admitBlindly(t *Trace, _ notification) bool {
	t.loseTrack()
	return true
}

func (t *Trace) admitOperand(n notification, o operand, effect Effect) bool {
	var path string
	if o.path != none {
		path = unix.ByteSliceToString(t.read(n, o.path, unix.PathMax))
	}
	if path == os.DevNull || path == "" && effect != Alter { // only a change of mode or a link can go by a descriptor alone
		return true
	}
	process := fmt.Sprint("/proc/", n.thread)
	switch {
	case filepath.IsAbs(path):
	case o.folder == none || int32(n.args[o.folder]) == unix.AT_FDCWD:
		path = process + "/cwd/" + path
	default:
		path = fmt.Sprint(process, "/fd/", int32(n.args[o.folder]), "/", path)
	}
	place, err := resolve(strings.TrimRight(path, "/"), process, o.followsLink)
	if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) { // with those, the call fails too
		t.loseTrack()
	}
	name, inside := subpath.Rel(t.root, place)
	return !inside || t.admit(name, effect)
}

// read returns the memory to which an argument points, with zeros where that ends.
// The system may forbid reading it, as for a process that has left its parent.
func (t *Trace) read(n notification, argument, size int) []byte {
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0], Len: uint64(size)}
	remote := unix.RemoteIovec{Base: uintptr(n.args[argument]), Len: size}
	_, err := unix.ProcessVMReadv(int(n.thread), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	if err != nil && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.ESRCH) { // with those, the call has no effect
		t.loseTrack()
	}
	return data
}

// ownFolders lead each process to its own folder in /proc, and to this place in it.
var ownFolders = [][2]string{{"/proc/self/", "/"}, {"/proc/thread-self/", "/"}, {"/dev/fd/", "/fd/"}}

// resolve returns the place that a path leads to for a process, where no file need be yet.
// The kernel resolves it, since a .. after a link cannot be cleaned away.
func resolve(path, process string, followsLink bool) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		for _, own := range ownFolders {
			if rest, ok := strings.CutPrefix(path, own[0]); ok {
				path = process + own[1] + rest
			}
		}
		folder, name := filepath.Split(path)
		fd, err := unix.Open(folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return "", err
		}
		folder, err = os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
		unix.Close(fd)
		place := filepath.Join(folder, name)
		if err != nil || !followsLink {
			return place, err
		}
		if path, err = os.Readlink(place); err != nil {
			return place, nil //nolint:nilerr // it is no link
		} else if !filepath.IsAbs(path) {
			path = folder + "/" + path
		}
	}
	return "", unix.ELOOP
}
