package coverage

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
)

func (p Probe) goProfile() string { return filepath.Join(p.Dir, "go.out") }

// GoFlags returns the flags by which go test measures some packages.
func (p Probe) GoFlags(packages []string) []string {
	if len(packages) == 0 {
		return nil
	}
	return []string{"-coverpkg=" + strings.Join(packages, ","), "-coverprofile=" + p.goProfile()}
}

// goBlock matches a block of a profile: its file, first line, last line and count.
var goBlock = lazy.Regexp(`(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$`)

// ReadGo returns what go test ran of the watched files. names gives each as a profile spells it.
func (p Probe) ReadGo(names map[string]string) Files {
	data, err := os.ReadFile(p.goProfile())
	if err != nil {
		return nil
	}
	files := Files{}
	for _, m := range goBlock().FindAllStringSubmatch(string(data), -1) {
		file, state := names[m[1]], Ran
		if m[4] == "0" {
			state = Missed
		}
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[3])
		for line := first; line <= last && file != ""; line++ {
			files.Mark(file, line, state)
		}
	}
	for _, file := range names {
		if _, ok := files[file]; !ok { // it has no statements, or was left out of the build
			built, _ := build.Default.MatchFile(filepath.Join(p.Root, path.Dir(file)), path.Base(file))
			files[file] = File{Loaded: built}
		}
	}
	return files
}
