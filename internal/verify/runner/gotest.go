package runner

import (
	"io"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/verify/testlog"
)

// maxImporters bounds the packages that are tested because they import a changed one.
const maxImporters = 15

var goModulePath = lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`)

type goTest struct{ module }

func newGoTest(m module) Runner {
	if m.program("go") == "" {
		return nil
	}
	return goTest{m}
}

func (r goTest) Usage() string { return r.in("go test ./...") }

func (goTest) Probe() string { return "" }

// Owns leaves out the modules that lie inside this one.
func (r goTest) Owns(file string) bool {
	if !r.owns(file, ".go", ".s", ".c", ".h") {
		return false
	}
	for dir := path.Dir(file); dir != r.dir && dir != "."; dir = path.Dir(dir) {
		if r.has(dir + "/go.mod") {
			return false
		}
	}
	return true
}

func (r goTest) Select(scope Scope) (Job, bool) {
	sources := lists.Keep(r.Files, func(file string) bool {
		return hasEnding(file, ".go") && !strings.Contains("/"+file, "/testdata/") && !strings.Contains("/"+file, "/vendor/") && r.Owns(file)
	})
	packages := collect(sources, path.Dir)
	if slices.Contains(scope.Named, ".") || len(scope.Changed) > 0 && len(packages) <= smallSuite {
		return Job{Command: r.run("./...")}, len(packages) > 0
	}
	changed := collect(scope.Changed, func(file string) string { return enclosing(file, packages) })
	named := collect(lists.Keep(sources, func(file string) bool { return subpath.WithinAny(file, scope.Named) }), path.Dir)
	targets := collect(slices.Concat(named, changed, r.importers(changed, sources)), r.target)
	return Job{Command: r.run(targets...), Targets: targets}, len(targets) > 0
}

// enclosing returns the innermost of dirs that holds a file.
func enclosing(file string, dirs []string) string {
	for file != "." {
		if file = path.Dir(file); slices.Contains(dirs, file) {
			return file
		}
	}
	return ""
}

// importers returns the folders of the sources that import one of the packages in dirs.
func (r goTest) importers(dirs, sources []string) []string {
	if len(dirs) == 0 {
		return nil
	}
	modulePath := r.modulePath()
	quoted := collect(dirs, func(dir string) string { return `"` + path.Join(modulePath, r.local(dir)) + `"` })
	found := collect(lists.Keep(sources, func(file string) bool {
		text := r.read(file)
		return slices.ContainsFunc(quoted, func(name string) bool { return strings.Contains(text, name) })
	}), path.Dir)
	return found[:min(len(found), maxImporters)]
}

func (r goTest) modulePath() string {
	if m := goModulePath().FindStringSubmatch(r.read(path.Join(r.dir, "go.mod"))); m != nil {
		return m[1]
	}
	return ""
}

// GoModules returns the folder of each of the project's Go modules, by module path.
func (p Project) GoModules() map[string]string {
	dirs := map[string]string{}
	for _, manifest := range p.manifests("go.mod") {
		dirs[goTest{module{p, path.Dir(manifest)}}.modulePath()] = path.Dir(manifest)
	}
	return dirs
}

// target spells a folder as the go command wants it.
func (m module) target(dir string) string { return strings.TrimSuffix("./"+m.local(dir), "/.") }

func (r goTest) Retry(job Job, tests []testlog.ID, root string) string {
	modulePath := r.modulePath()
	if slices.ContainsFunc(tests, func(id testlog.ID) bool { return !subpath.Within(id.Suite, modulePath) }) {
		return job.Command
	}
	dirs := collect(tests, func(id testlog.ID) string { return path.Join(r.dir, strings.TrimPrefix(id.Suite, modulePath)) })
	args := collect(lists.Keep(dirs, func(dir string) bool { return exists(root, dir) }), r.target)
	if len(args) == 0 {
		return ""
	}
	if names := shortNames(tests); len(names) > 0 {
		args = append(args, "-run", "^("+strings.Join(names, "|")+")$")
	}
	return r.run(args...)
}

// run leaves vetting to go vet, whose old findings would keep a package's tests from running.
func (r goTest) run(args ...string) string { return r.in(words("go test -v -vet=off", args...)) }

func (goTest) Parse(r io.Reader) testlog.Log { return testlog.Go(r) }

func (goTest) LogFormat() string { return "go" }
