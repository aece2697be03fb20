// Package runner finds a project's test runners and linters by looking at its
// files, and words the commands that drive them. It starts no process.
package runner

import (
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

// smallSuite is the number of test files up to which all of them are run.
const smallSuite = 12

// Project is a tree of files and the environment that its commands get.
type Project struct {
	Root   string
	Files  []string // slash-separated and relative to Root
	Getenv func(string) string
}

// Runner drives the tests of one project. Its commands start in the root of
// the tree and name nothing else in it by an absolute path but the
// interpreter, so they work in a copy too.
type Runner interface {
	// Usage is the plain command that a person would type. Targets may follow it.
	Usage() string
	// Probe is a quick command that succeeds if Usage can start. It is empty if
	// the files leave no doubt.
	Probe() string
	// Owns reports whether a change to a file can affect these tests.
	Owns(file string) bool
	// Select returns the job that tests a scope, if any test does.
	Select(Scope) (Job, bool)
	// Retry returns a command that runs little more than the given tests of a
	// job in the tree at root. It is empty if that tree has none of them.
	Retry(job Job, tests []testlog.ID, root string) string
	// Parse reads what a job prints.
	Parse(io.Reader) testlog.Log
	// LogFormat is the name of that in an instance's log_format, for a command that is stored and run later.
	LogFormat() string
}

// Dependent is a Runner whose module may be built on others in the project.
type Dependent interface {
	// Uses reports whether one of the files belongs to such a module.
	Uses(files []string) bool
}

// Builder is a Runner whose build may leave out files that it owns.
type Builder interface {
	// ListBuilt returns a command that tells which of the files are compiled. It is empty if all are.
	ListBuilt(files []string) string
	// LeftOut returns the files that the output of that command lacks.
	LeftOut(files []string, listing string) []string
}

// Member is a Runner whose tests the command of an outer module may run too.
type Member interface {
	// PartOf returns what a run of all its tests printed within such a command's output, if anything.
	PartOf(output string) string
}

// Scope says what to test.
type Scope struct {
	// Named are files and folders to test whole; "." is everything.
	Named []string
	// Changed are the edited files, and Related the test files that bear on them, best first.
	Changed, Related []string
}

// Job is a command that runs tests.
type Job struct {
	Command string
	// Targets are the arguments that make Usage run the same tests. None means all.
	Targets []string
	// Opaque says that the command may not list its tests, so status 0 is all the proof there is.
	Opaque bool
	// StopsEarly says that a failing test may keep others from running.
	StopsEarly bool
}

// Runners returns the test runners that are installed and that the project
// uses, those at its root first.
func (p Project) Runners() []Runner {
	var runners []Runner
	if python := p.pythonRunner(); python != nil {
		runners = append(runners, python)
	}
	detectors := map[string]func(module) Runner{"go.mod": newGoTest, "Cargo.toml": newCargo, "pom.xml": newMaven, "package.json": newNPM}
	for _, manifest := range p.manifests(slices.Collect(maps.Keys(detectors))...) {
		if runner := detectors[path.Base(manifest)](module{p, path.Dir(manifest)}); runner != nil {
			runners = append(runners, runner)
		}
	}
	return runners
}

// manifests returns the project's own files with the given names, outermost first.
func (p Project) manifests(names ...string) []string {
	found := lists.Keep(p.Files, func(file string) bool {
		return slices.Contains(names, path.Base(file)) && index.RoleOf(file) <= index.Other
	})
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

// testFiles returns the test files with one of the given endings.
func (p Project) testFiles(endings ...string) []string {
	return lists.Keep(p.Files, func(file string) bool {
		return hasEnding(file, endings...) && index.IsTestFile(file) && index.RoleOf(file) == index.Test
	})
}

func (p Project) has(file string) bool { return exists(p.Root, file) }

// read returns the text of a file, or nothing if it cannot be read.
func (p Project) read(file string) string {
	state, _ := disk.Load(disk.WithoutLinks(filepath.Join(p.Root, file)), 32<<20)
	return state.Data
}

// program returns the path of a program on the PATH, or nothing.
func (p Project) program(name string) string {
	for _, dir := range filepath.SplitList(p.Getenv("PATH")) {
		if file := filepath.Join(dir, name); filepath.IsAbs(file) && executable(file) {
			return file
		}
	}
	return ""
}

func hasEnding(file string, endings ...string) bool { return slices.Contains(endings, path.Ext(file)) }

func exists(root, file string) bool {
	_, err := os.Stat(filepath.Join(root, file))
	return err == nil
}

func executable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// words appends arguments to a command.
func words(command string, args ...string) string {
	if len(args) == 0 {
		return command
	}
	return command + " " + script.Join(args...)
}

// collect maps items to strings, in order, without empty ones and repeats.
func collect[T any](items []T, convert func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = convert(item)
	}
	return lists.Distinct(texts)
}
