package snapshot

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"twa/internal/host/derived"
)

// programMarks are the first bytes of ELF and Mach-O programs.
var programMarks = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

// isProduct reports whether a change is the work of a compiler or a test run.
// In doubt it is not: a stray file in a patch does less harm than a missing one.
func (m manifest) isProduct(root string, c Change) bool {
	if i, ok := find(m.Entries, c.Path); ok && !m.Entries[i].Untracked && c.Kind() == Deleted {
		return false
	}
	return derived.IsOutputFile(c.Path) || m.inOutputFolder(c.Path) || c.After.exists() && isProgram(filepath.Join(root, c.Path))
}

func (m manifest) inOutputFolder(name string) bool {
	listed := func(file string) bool {
		_, ok := find(m.Entries, file)
		return ok
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if derived.IsOutputFolder(dir, listed) && !m.tracksFilesIn(dir) {
			return true
		}
	}
	return false
}

func (m manifest) tracksFilesIn(dir string) bool {
	prefix := dir + "/"
	for i, _ := find(m.Entries, prefix); i < len(m.Entries) && strings.HasPrefix(m.Entries[i].Path, prefix); i++ {
		if !m.Entries[i].Untracked {
			return true
		}
	}
	return false
}

func isProgram(abs string) bool {
	file, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var mark [4]byte
	_, err = io.ReadFull(file, mark[:])
	return err == nil && slices.Contains(programMarks, string(mark[:]))
}
