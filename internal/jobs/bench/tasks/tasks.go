// Package tasks holds the bundled benchmark tasks.
//
// Each task is one txtar archive, which keeps its buggy code and its go.mod away
// from this module's tools. The reference fixes are in testdata, so the binary
// that an agent runs beside does not hold them.
package tasks

import (
	"embed"
	"io/fs"
	"strings"

	"golang.org/x/tools/txtar"
)

const ending = ".txtar"

//go:embed *.txtar
var archives embed.FS

// Names returns the names of the tasks, in order.
func Names() []string {
	entries, _ := archives.ReadDir(".") // the root of an embedded folder is always there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ending)
	}
	return names
}

// Files returns a task's folder: issue.md, src, tests and gold_tests.
func Files(name string) (fs.FS, error) {
	data, err := archives.ReadFile(name + ending)
	if err != nil {
		return nil, err
	}
	return txtar.FS(txtar.Parse(data))
}
