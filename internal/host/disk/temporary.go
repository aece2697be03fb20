package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const temporaryPrefix = ".twa-tmp-"

// No write takes this long. By then its writer's pid may be another process's.
const longestWrite = time.Hour

// IsTemporary reports whether name is that of a file that Put or Replace had not finished.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// TemporaryBeside returns an unused path in the folder of path. It names its writer, for Sweep.
func TemporaryBeside(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%d-%s", temporaryPrefix, os.Getpid(), rand.Text()))
}

// Sweep removes the temporary files that killed processes have left in dir.
// What cannot be removed waits for the next sweep.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && isAbandoned(entry) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func isAbandoned(entry os.DirEntry) bool {
	var writer int
	if _, err := fmt.Sscanf(entry.Name(), temporaryPrefix+"%d-", &writer); err != nil || writer <= 0 {
		return false
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > longestWrite || errors.Is(syscall.Kill(writer, 0), syscall.ESRCH)
}
