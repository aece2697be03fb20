package shell

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"twa/internal/host/disk"
)

const scratchPrefix = "twa-scratch-"

// Scratch makes a private temporary folder, which is removed even if twa is
// killed. A Shell has one at a time. A workspace gets the same name whenever
// that is free, because compilers cache their work by path.
func (s *Shell) Scratch() (dir string, remove func(), err error) {
	base := filepath.Join(disk.WithoutLinks(os.TempDir()), fmt.Sprintf("%s%.4x", scratchPrefix, sha256.Sum256([]byte(s.opts.Dir))))
	if strings.Contains(base, "\n") { // the reaper would take a part of the name for the whole
		return "", nil, errors.New("the temporary folder has a line break in its name")
	}
	if err := s.reaper.start(s.mark); err != nil {
		return "", nil, err
	}
	for n := 0; ; n++ {
		dir = fmt.Sprint(base, "-", n)
		if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		lock, err := lockFolder(dir)
		if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
			continue // another twa has taken it for abandoned
		} else if err != nil {
			return "", nil, errors.Join(err, os.Remove(dir))
		}
		s.reaper.removeOnDeath(dir)
		return dir, func() {
			_ = disk.RemoveTree(dir) // sweepScratch tries again
			s.reaper.removeOnDeath("")
			lock.Close()
		}, nil
	}
}

// lockFolder marks a folder as in use until the file is closed, or its process ends.
func lockFolder(dir string) (*os.File, error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		_, err = os.Lstat(dir) // the last holder may have removed it
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// sweepScratch removes the folders of processes that died along with their reapers.
func sweepScratch() {
	dirs, _ := fs.Glob(os.DirFS(os.TempDir()), scratchPrefix+"*") // the pattern is valid
	for _, name := range dirs {
		dir := filepath.Join(os.TempDir(), name)
		if lock, err := lockFolder(dir); err == nil {
			_ = disk.RemoveTree(dir) // it may be another user's
			lock.Close()
		}
	}
}
