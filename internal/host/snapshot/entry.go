package snapshot

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"twa/internal/host/disk"
)

// version is one state of a file. The zero value is a file that does not exist.
type version struct {
	Mode fs.FileMode
	// Blob is the content's git blob id. For content that was not read it is
	// unreadMark followed by whatever else tells one state from another.
	Blob string
}

const unreadMark = "?"

func (v version) exists() bool { return v.Blob != "" }
func (v version) unread() bool { return strings.HasPrefix(v.Blob, unreadMark) }

func versionOf(s disk.State) version {
	if !s.Exists {
		return version{}
	}
	return version{s.Mode & (fs.ModePerm | fs.ModeSymlink), blobID(s.Data)}
}

func blobID(data string) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(data))
	_, _ = io.WriteString(hash, data)
	return hex.EncodeToString(hash.Sum(nil))
}

// stamp changes whenever a file does. A program can set the time of
// modification back, but not the time of the last change to the inode.
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

func stampOf(st *unix.Stat_t) stamp {
	return stamp{Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Inode: st.Ino}
}

// clockTick bounds how far the time that a file is given lags behind the clock.
const clockTick = 50 * time.Millisecond

// settledBy reports whether any write after the given moment must alter the
// stamp. File times are coarse: two writes within one tick look the same.
func (s stamp) settledBy(moment time.Time) bool {
	tick := clockTick
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.Changed < moment.Add(-tick).UnixNano()
}

// entry is what a scan found at one path.
type entry struct {
	Path      string
	Version   version
	Stamp     stamp
	Settled   bool // the same stamp means the same content
	Untracked bool // git does not track the file
	Ignored   bool
	Linked    bool // the file has other hard links
}

// stat returns the entry of a file without reading it. Folders and special files count as absent.
func stat(root, name string) entry {
	var st unix.Stat_t
	if err := unix.Lstat(filepath.Join(root, name), &st); disk.IsAbsent(err) {
		return entry{Path: name}
	} else if err != nil {
		return entry{Path: name, Version: version{Blob: unreadMark}}
	}
	var mode fs.FileMode
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		mode = fs.FileMode(st.Mode).Perm()
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	default:
		return entry{Path: name}
	}
	s := stampOf(&st)
	unread := version{mode, fmt.Sprint(unreadMark, s.Size, s.Modified, s.Inode)}
	return entry{Path: name, Stamp: s, Linked: st.Nlink > 1, Version: unread}
}

// read identifies the entry by its content, and returns that. A file that is
// too large or cannot be read stays as it was.
func (e *entry) read(root string, limit int64) (data string, ok bool) {
	state, err := disk.Load(filepath.Join(root, e.Path), limit)
	if err != nil || !state.Exists {
		return "", false
	}
	e.Version.Blob = blobID(state.Data)
	return state.Data, true
}

// current returns the version that a file has now.
func (s *Store) current(name string) version {
	e := stat(s.root, name)
	if e.Version.exists() && throughLink(filepath.Join(s.root, name)) {
		return version{}
	}
	e.read(s.root, s.limits.fileBytes)
	return e.Version
}

// find looks a path up in entries, which are sorted by path.
func find(entries []entry, name string) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.Path, name) })
}

// covers reports whether name, or a folder above it, is in the sorted paths.
// Folders are listed with a slash at the end.
func covers(paths []string, name string) bool {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end-1], '/') + 1 {
		if _, ok := slices.BinarySearch(paths, name[:end]); ok {
			return true
		}
	}
	return false
}
