package coverage

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed sitecustomize.py
var sitecustomize []byte

// Python writes the module that traces every Python whose search path starts
// with p.Dir. It also leads imports from the folders in origins to those that they map to.
func (p Probe) Python(origins map[string]string) error {
	var settings strings.Builder
	for from, to := range origins {
		fmt.Fprintf(&settings, "origin\t%s\t%s\n", from, to)
	}
	for file, ranges := range p.Watch {
		if path.Ext(file) != ".py" {
			continue
		}
		fmt.Fprintf(&settings, "watch\t%s", filepath.Join(p.Root, file))
		for _, r := range ranges {
			fmt.Fprintf(&settings, "\t%d-%d", r.Start, r.End)
		}
		settings.WriteByte('\n')
	}
	return errors.Join(
		os.WriteFile(filepath.Join(p.Dir, "sitecustomize.py"), sitecustomize, 0o600),
		os.WriteFile(filepath.Join(p.Dir, "python.settings"), []byte(settings.String()), 0o600),
	)
}

// ReadPython returns what ran outside any test, and what ran in each test
// function, under a name such as Class.test_x or test_x.
func (p Probe) ReadPython() (outside Files, byTest map[string]Files) {
	data, err := os.ReadFile(filepath.Join(p.Dir, "python.lines"))
	if err != nil {
		return nil, nil // no Python started
	}
	byTest = map[string]Files{"": {}}
	for file := range p.Watch {
		if path.Ext(file) == ".py" {
			byTest[""][file] = File{}
		}
	}
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 4 {
			continue
		}
		test, file := fields[0], strings.TrimPrefix(fields[1], p.Root+"/")
		number, _ := strconv.Atoi(fields[2])
		state, _ := strconv.Atoi(fields[3])
		if byTest[test] == nil {
			byTest[test] = Files{}
		}
		byTest[test].Mark(file, number, State(state))
	}
	outside = byTest[""]
	delete(byTest, "")
	return outside, byTest
}
