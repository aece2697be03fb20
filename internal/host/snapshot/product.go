package snapshot

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

var (
	productExtensions = []string{".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".pyo", ".rlib", ".gcda", ".gcno", ".tsbuildinfo", ".orig", ".rej", ".swp"}
	productNames      = []string{".coverage", ".DS_Store", ".eslintcache", ".phpunit.result.cache", "CMakeCache.txt", "nohup.out"}
	// Only tools use these names for a folder.
	toolFolders = []string{"CMakeFiles", "htmlcov", ".eggs", ".gradle", ".hypothesis", ".next", ".nyc_output", "autom4te.cache"}
	// These hold output when they stand beside a project file, and may hold source elsewhere.
	outputFolders = []string{"build", "_build", "dist", "target", "coverage"}
	projectFiles  = []string{"setup.py", "pyproject.toml", "package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt", "Makefile"}
	// The first bytes of ELF and Mach-O programs.
	programMarks = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}
)

// isProduct reports whether a change is the work of a compiler or a test run.
// In doubt it is not: a stray file in a patch does less harm than a missing one.
func (m manifest) isProduct(root string, c Change) bool {
	if slices.Contains(m.Edited, c.Path) {
		return false
	}
	if i, ok := find(m.Entries, c.Path); ok && !m.Entries[i].Untracked && c.Kind() == Deleted {
		return false
	}
	if m.inOutputFolder(c.Path) || c.After.exists() && isProgram(filepath.Join(root, c.Path)) {
		return true
	}
	return slices.Contains(productExtensions, path.Ext(c.Path)) || slices.Contains(productNames, path.Base(c.Path))
}

func (m manifest) inOutputFolder(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		base := path.Base(dir)
		output := slices.Contains(toolFolders, base) || strings.HasSuffix(base, ".egg-info") ||
			slices.Contains(outputFolders, base) && m.isProject(path.Dir(dir))
		if output && !m.tracksFilesIn(dir) {
			return true
		}
	}
	return false
}

func (m manifest) isProject(dir string) bool {
	return slices.ContainsFunc(projectFiles, func(file string) bool {
		_, ok := find(m.Entries, path.Join(dir, file))
		return ok
	})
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
