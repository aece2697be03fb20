package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Put makes s the state of path in one step: a crash leaves the old state or
// the new one. Missing folders are created, and a replaced file keeps its owner.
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
