package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Put makes s the state of path in one step: a crash leaves the old state or
// the new one. Missing folders are created, and a replaced file keeps its owner
// and its extended attributes. Its other hard links keep the old state: see Link.
func Put(path string, s State) error {
	if !s.Exists {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return throughTemporary(path, func(temporary string) error {
		err := writeNew(temporary, s, true)
		if err == nil {
			keepOwner(path, temporary, s)
			keepAttributes(path, temporary, s)
		}
		return err
	})
}

// keepOwner matters when root edits another user's files, as in a container.
// Others may not give a file away, so failure is no error.
func keepOwner(path, temporary string, s State) {
	var old syscall.Stat_t
	if syscall.Lstat(path, &old) != nil {
		return
	}
	_ = os.Lchown(temporary, int(old.Uid), int(old.Gid))
	if s.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		_ = os.Chmod(temporary, s.Mode) // a change of owner clears these bits
	}
}

// keepAttributes carries over extended attributes, which hold access control lists and
// tags. Not every file system has them, and not all may be set, so failure is no error.
func keepAttributes(path, temporary string, s State) {
	size, err := unix.Llistxattr(path, nil)
	if err != nil || size == 0 || s.IsLink() {
		return
	}
	names, value := make([]byte, size), make([]byte, 64<<10)
	size, _ = unix.Llistxattr(path, names)
	for name := range strings.SplitSeq(string(names[:max(size, 0)]), "\x00") {
		// Writing to a program takes its capabilities away, and so does this.
		if n, err := unix.Lgetxattr(path, name, value); err == nil && name != "security.capability" {
			_ = unix.Lsetxattr(temporary, name, value[:n], 0)
		}
	}
	_ = os.Chmod(temporary, s.Mode) // an access control list brings the old mode along
}

// Link makes path a hard link to a file, in one step.
func Link(file, path string) error {
	return throughTemporary(path, func(temporary string) error { return os.Link(file, temporary) })
}

// NewFileMode returns the mode that the umask gives a new file in dir. It asks
// by creating one, as the umask cannot be read without changing it for all threads.
func NewFileMode(dir string) fs.FileMode {
	const usual = 0o644
	probe := TemporaryBeside(filepath.Join(dir, "file"))
	file, err := os.OpenFile(probe, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return usual
	}
	defer os.Remove(probe)
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return usual
	}
	return info.Mode()
}
