package jobfile

import (
	"embed"
	"path/filepath"
	"strings"

	"twa/internal/config"
)

//go:embed runbooks/*.yaml
var bundled embed.FS

// readWithRunbook reads a job over its runbook, and that over the defaults.
func readWithRunbook(dir string, defaults, job config.Node) (*entry, error) {
	e, err := readEntry(defaults, job)
	if err != nil || e.runbook == "" {
		return e, err
	}
	runbook, err := e.readRunbook(dir)
	if err != nil {
		return nil, err
	}
	return readEntry(defaults, runbook, job)
}

func (e *entry) readRunbook(dir string) (config.Node, error) {
	if data, err := bundled.ReadFile("runbooks/" + e.runbook + ".yaml"); err == nil {
		return config.ParseDocument("runbook "+e.runbook, data)
	}
	if filepath.Ext(e.runbook) == "" {
		return config.Node{}, e.Errorf("runbook", "%q is not one of %s, or the path of a YAML file", e.runbook, strings.Join(Runbooks(), ", "))
	}
	runbook, err := config.ReadDocument(resolvePath(dir, e.runbook))
	if err != nil {
		return runbook, e.Errorf("runbook", "%w", err)
	}
	return runbook, nil
}

// Runbooks lists the names of the bundled runbooks.
func Runbooks() (names []string) {
	files, _ := bundled.ReadDir("runbooks") // the compiler has checked that it is there
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}
