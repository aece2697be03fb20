// Package coverage finds out which lines a command runs, through coverage.py and
// go test, and scores lines by how much they go with failure.
package coverage

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/script"
)

//go:embed sitecustomize.py
var sitecustomize []byte

// Line is a line of a file, whose path is relative to the project's root.
type Line struct {
	Path   string
	Number int
}

// Lines is a set of lines.
type Lines map[Line]bool

// Run is one test, and the lines that it ran.
type Run struct {
	Failed bool
	Lines  Lines
	// Setup marks what ran outside any test, as on import. It is no test itself,
	// but every test that passed has depended on it.
	Setup bool
}

// Ochiai scores each line that a failing test ran, from 0 to 1. The top score
// goes to a line that all failing tests run, and no passing one.
func Ochiai(runs []Run) map[Line]float64 {
	var failures, passes float64
	failing, passing, setup := map[Line]float64{}, map[Line]float64{}, Lines{}
	count := func(lines Lines, into map[Line]float64) {
		for line := range lines {
			into[line]++
		}
	}
	for _, run := range runs {
		switch {
		case run.Setup:
			maps.Copy(setup, run.Lines)
		case run.Failed:
			failures++
			count(run.Lines, failing)
		default:
			passes++
			count(run.Lines, passing)
		}
	}
	for line, failed := range failing {
		if setup[line] {
			passing[line] = passes
		}
		failing[line] = failed / math.Sqrt(failures*(failed+passing[line]))
	}
	return failing
}

// Probe measures commands in one project. It keeps its files outside it.
type Probe struct {
	root, dir string
	modules   map[string]string
}

// NewProbe returns a probe for the project at root. modules gives the folder of each Go module path.
func NewProbe(root string, modules map[string]string) (*Probe, error) {
	dir, err := os.MkdirTemp("", "twa-coverage-")
	if err != nil {
		return nil, err
	}
	p := &Probe{root: root, dir: dir, modules: modules}
	if err := os.WriteFile(filepath.Join(dir, "sitecustomize.py"), sitecustomize, 0o600); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close removes the probe's files.
func (p *Probe) Close() error { return os.RemoveAll(p.dir) }

func (p *Probe) profile() string { return filepath.Join(p.dir, "go.out") }

// Around returns a command that runs another under measurement.
func (p *Probe) Around(command string) string {
	return fmt.Sprintf("export TWA_COVERAGE_ROOT=%s PYTHONPATH=%s\"${PYTHONPATH:+:$PYTHONPATH}\" GOFLAGS=\"$GOFLAGS \"%s\n%s",
		script.Quote(p.root), script.Quote(p.dir), script.Quote("-coverpkg=./... '-coverprofile="+p.profile()+"'"), command)
}

// coveredBlock matches a block of a Go profile that ran: its file, first line and last.
var coveredBlock = lazy.Regexp(`(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ [1-9]\d*$`)

// Take returns, and forgets, what has been measured. Python's lines come by test
// function, as module.Class.name. Those that ran outside any, and all of Go's, come under "".
func (p *Probe) Take() map[string]Lines {
	tests := map[string]Lines{}
	add := func(test string, line Line) {
		if tests[test] == nil {
			tests[test] = Lines{}
		}
		tests[test][line] = true
	}
	reports, _ := filepath.Glob(filepath.Join(p.dir, "*.json")) // the pattern is valid
	for _, report := range reports {
		var files map[string]map[int][]string
		_ = json.Unmarshal(consume(report), &files) // a killed process has measured nothing
		for file, lines := range files {
			for number, names := range lines {
				for _, name := range names {
					add(name, Line{file, number})
				}
			}
		}
	}
	for _, m := range coveredBlock().FindAllStringSubmatch(string(consume(p.profile())), -1) {
		first, _ := strconv.Atoi(m[2])
		last, _ := strconv.Atoi(m[3])
		for file, number := p.goFile(m[1]), first; number <= last; number++ {
			add("", Line{file, number})
		}
	}
	return tests
}

// goFile turns a profile's import path into a path in the project.
func (p *Probe) goFile(name string) string {
	for module := path.Dir(name); module != "." && module != "/"; module = path.Dir(module) {
		if dir, ok := p.modules[module]; ok {
			return path.Join(dir, strings.TrimPrefix(name, module))
		}
	}
	return name
}

// consume returns a file's content, if there is such a file, and removes it.
func consume(file string) []byte {
	data, _ := os.ReadFile(file)
	_ = os.Remove(file)
	return data
}
