package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Put makes s the state of path in one step: a crash leaves the old state or
// the new one. Missing folders are created, and a replaced file keeps its owner
// and its extended attributes. Its other hard links keep the old state: see Overwrite.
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

// Copy makes path a copy of a file or a link of any size, with its mode and time, in one step.
func Copy(file, path string) error {
	info, err := os.Lstat(file)
	if err != nil {
		return err
	}
	return throughTemporary(path, func(temporary string) error {
		if target, err := os.Readlink(file); err == nil {
			return os.Symlink(target, temporary)
		}
		if err := CopyNew(file, temporary, 0o600); err != nil {
			return err
		}
		_ = os.Chmod(temporary, info.Mode()) // some file systems have no modes
		return os.Chtimes(temporary, info.ModTime(), info.ModTime())
	})
}

// HasHardLinks reports whether the file at path has other names.
func HasHardLinks(path string) bool {
	var st syscall.Stat_t
	return syscall.Lstat(path, &st) == nil && st.Nlink > 1
}

// Overwrite is Put for a file whose hard links are to follow. It cannot be atomic, so save both states first.
// What the file gains in length is written first, so that a full disk leaves the old state.
func Overwrite(path string, s State) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	oldSize, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	size := int64(len(s.Data))
	if _, err := file.WriteString(s.Data[min(oldSize, size):]); err != nil {
		return errors.Join(err, file.Truncate(oldSize))
	}
	if _, err := file.WriteAt([]byte(s.Data), 0); err != nil {
		return err
	}
	_ = file.Chmod(s.Mode) // some file systems have no modes
	return errors.Join(file.Truncate(size), file.Sync())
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
