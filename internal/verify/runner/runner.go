// Package runner finds a project's test runners and linters by looking at its
// files, and words the commands that drive them. It starts no process.
package runner

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/lazy"
	"twa/internal/shell/script"
	"twa/internal/subpath"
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
	Parse(io.Reader) testlog.Log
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
}

// Runners returns the test runners that are installed and that the project
// uses, those at its root first.
func (p Project) Runners() []Runner {
	var runners []Runner
	if python := p.pythonRunner(); python != nil {
		runners = append(runners, python)
	}
	detectors := map[string]func(module) Runner{"go.mod": newGoTest, "Cargo.toml": newCargo, "pom.xml": newMaven, "package.json": newNPM}
	for _, manifest := range p.manifests("go.mod", "Cargo.toml", "pom.xml", "package.json") {
		if runner := detectors[path.Base(manifest)](module{p, path.Dir(manifest)}); runner != nil {
			runners = append(runners, runner)
		}
	}
	return runners
}

// manifests returns the project's own files with the given names, outermost first.
func (p Project) manifests(names ...string) []string {
	found := filter(p.Files, func(file string) bool {
		return slices.Contains(names, path.Base(file)) && index.RoleOf(file) <= index.Other
	})
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

// testFiles returns the test files with one of the given endings.
func (p Project) testFiles(endings ...string) []string {
	return filter(p.Files, func(file string) bool {
		return hasEnding(file, endings...) && index.IsTestFile(file) && index.RoleOf(file) == index.Test
	})
}

func (p Project) has(file string) bool { return exists(p.Root, file) }

// read returns the text of a file, or nothing if it cannot be read.
func (p Project) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(p.Root, file))
	return string(data)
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

// module is a folder with a manifest of its own, in which its commands run.
type module struct {
	Project
	dir string
}

// in makes a command start in the module's folder.
func (m module) in(command string) string {
	if m.dir == "." {
		return command
	}
	return "cd " + script.Quote(m.dir) + " && " + command
}

// local returns the path of a file as seen from the module's folder.
func (m module) local(file string) string {
	if subpath.Within(m.dir, file) {
		return "."
	}
	return strings.TrimPrefix(file, m.dir+"/")
}

// owns reports whether a file of the module is code with one of the endings, or data that such code may read.
func (m module) owns(file string, endings ...string) bool {
	return subpath.Within(file, m.dir) && (hasEnding(file, endings...) || isData(file))
}

// named returns those of the scope's named paths that overlap the module.
func (m module) named(scope Scope) []string {
	return filter(scope.Named, func(name string) bool { return subpath.Within(name, m.dir) || subpath.Within(m.dir, name) })
}

// nested reports whether a folder above the module has the given manifest.
func (m module) nested(manifest string) bool {
	for dir := m.dir; dir != "."; {
		if dir = path.Dir(dir); m.has(path.Join(dir, manifest)) {
			return true
		}
	}
	return false
}

// isData reports whether a file is neither code nor prose.
func isData(file string) bool {
	return index.RoleOf(path.Base(file)) == index.Other || hasEnding(file, ".snap")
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

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// collect maps items to strings, in order, without empty ones and repeats.
func collect[T any](items []T, convert func(T) string) []string {
	var result []string
	seen := map[string]bool{"": true}
	for _, item := range items {
		if text := convert(item); !seen[text] {
			seen[text] = true
			result = append(result, text)
		}
	}
	return result
}

func unique(items []string) []string { return collect(items, func(item string) string { return item }) }

var testFunction = lazy.Regexp(`^(?:[^:]+\.py::(?:\w+::)*(\w+)(?:\[.*)?|(\w+) \([\w.]+\)|((?:Test|Fuzz)[\pL\w]*)/.*|(?:\w+::)+(\w+))$`)

// ShortName returns the name of a test's function without its class, module or
// parameters. A test that is known by a title keeps it.
func ShortName(id testlog.ID) string {
	if m := testFunction().FindStringSubmatch(id.Name); m != nil {
		return strings.Join(m[1:], "")
	}
	return id.Name
}

// shortNames returns the functions of tests, or nothing if a whole suite is among them.
func shortNames(tests []testlog.ID) []string {
	if slices.ContainsFunc(tests, func(id testlog.ID) bool { return id.Name == "" }) {
		return nil
	}
	return collect(tests, ShortName)
}

// suitesIn returns the suites of tests that are files or folders under root.
func suitesIn(root string, tests []testlog.ID) []string {
	suites := collect(tests, func(id testlog.ID) string { return id.Suite })
	return filter(suites, func(suite string) bool { return exists(root, suite) })
}
