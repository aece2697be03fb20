// Package disk reads and replaces one file at a time, exactly and atomically.
// It knows no boundary: callers decide which paths may be written.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Reasons why a path cannot be loaded.
var (
	ErrFolder   = errors.New("is a folder")
	ErrSpecial  = errors.New("is a pipe, socket or device")
	ErrTooLarge = errors.New("is too large")
)

// TooLarge is ErrTooLarge with the figures.
func TooLarge(size, limit int64) error {
	return fmt.Errorf("%w (%d bytes; the limit is %d MiB)", ErrTooLarge, size, limit>>20)
}

// State is what stands at a path: a file, a symbolic link, or nothing.
type State struct {
	Exists bool
	Mode   fs.FileMode
	Data   string // a file's bytes or a link's target
}

// IsLink reports whether the state is a symbolic link.
func (s State) IsLink() bool { return s.Mode&fs.ModeSymlink != 0 }

// IsFile reports whether the state is a plain file.
func (s State) IsFile() bool { return s.Exists && !s.IsLink() }

// IsBinary applies git's test: a NUL among the first 8000 bytes.
func (s State) IsBinary() bool { return strings.Contains(s.Data[:min(len(s.Data), 8000)], "\x00") }

// IsAbsent reports whether err says that nothing stands at a path. That includes
// a path through a plain file, as under HOME=/dev/null.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Named words err as being about name, in place of the system call and the absolute path.
func Named(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Load returns the state of path, without following a link that path itself is.
func Load(path string, limit int64) (State, error) {
	info, err := os.Lstat(path)
	switch {
	case IsAbsent(err):
		return State{}, nil
	case err != nil:
		return State{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return State{Exists: true, Mode: fs.ModeSymlink, Data: target}, err
	case info.IsDir():
		return State{}, ErrFolder
	case !info.Mode().IsRegular():
		return State{}, ErrSpecial
	case info.Size() > limit:
		return State{}, TooLarge(info.Size(), limit)
	}
	data, err := read(path, info.Size(), limit)
	return State{Exists: true, Mode: info.Mode(), Data: data}, err
}

// read trusts neither the kind nor the size that it was told: the file may have
// been swapped for a pipe, and files under /proc claim to be empty.
func read(path string, size, limit int64) (string, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(fd)
	var data strings.Builder
	data.Grow(int(size))
	var buffer [32 << 10]byte
	for int64(data.Len()) <= limit {
		n, err := syscall.Read(fd, buffer[:])
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		case n == 0:
			return data.String(), nil
		default:
			data.Write(buffer[:n])
		}
	}
	return "", ErrTooLarge
}

// WriteNew creates a file that must not exist yet, with exactly the state's mode.
// It is not atomic, and so is for places that nobody else is looking at.
func WriteNew(path string, s State) error { return writeNew(path, s, false) }

// CopyNew is WriteNew for the bytes of another file, however large. The umask applies to mode.
func CopyNew(from, to string, mode fs.FileMode) error {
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

func writeNew(path string, s State, sync bool) error {
	if s.IsLink() {
		return os.Symlink(s.Data, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, s.Data)
	_ = file.Chmod(s.Mode) // some file systems have no modes
	if sync && err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
