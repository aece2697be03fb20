package runner

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

var goModulePath = lazy.Regexp(`(?m)^module\s+"?([^\s"]+)`)

// goTest tests one module. Its units are packages, also those without tests, which must still compile.
type goTest struct {
	module
	modules []string // the folders of all the project's modules
	own     ownCall
	// importers returns the folders of the packages that import each path.
	importers func() map[string][]string
}

func newGoTest(m module) Runner {
	if m.program("go") == "" {
		return nil
	}
	r := goTest{module: m, modules: m.foldersWith("go.mod"), own: m.ownCallOf("go", "test")}
	r.importers = sync.OnceValue(r.readImporters)
	return r
}

func (r goTest) Module() Module { return Module{r.dir, []string{".go"}} }

func (r goTest) Usage() string { return r.in(words(r.own.prefix()+"go test", r.tags()...) + " ./...") }

// tags returns the build tags with which the project runs its tests.
func (r goTest) tags() []string {
	for i, arg := range r.own.args {
		if strings.HasPrefix(arg, "-tags=") {
			return []string{arg}
		} else if arg == "-tags" && i+1 < len(r.own.args) {
			return []string{"-tags=" + r.own.args[i+1]}
		}
	}
	return nil
}

// builds reports whether ./... takes in a file.
func (r goTest) builds(file string) bool {
	return hasEnding(file, ".go") && innermost(file, r.modules) == r.dir &&
		!lists.AnyIn("/"+r.local(file), []string{"/testdata/", "/vendor/", "/_", "/."})
}

func (r goTest) UnitOf(file string) string {
	if r.builds(file) && strings.HasSuffix(file, "_test.go") {
		return path.Dir(file)
	}
	return ""
}

// Units orders the packages by how many imports lie between them and the change.
func (r goTest) Units(changed []string) []string {
	packages := collect(lists.Keep(r.Files, r.builds), path.Dir)
	near := r.withImporters(collect(changed, func(file string) string { return innermost(file, append(packages, path.Dir(file))) }))
	return lists.Distinct(append(lists.Keep(near, func(dir string) bool { return slices.Contains(packages, dir) }), packages...))
}

// withImporters returns some packages and then all that import them, the nearest first.
func (r goTest) withImporters(packages []string) []string {
	importers := r.importers()
	for i := 0; i < len(packages); i++ {
		packages = lists.Distinct(append(packages, importers[r.importPath(packages[i])]...))
	}
	return packages
}

func (r goTest) readImporters() map[string][]string {
	importers := map[string][]string{}
	for _, file := range lists.Keep(r.Files, func(file string) bool { return hasEnding(file, ".go") }) {
		for _, m := range goImport().FindAllStringSubmatch(r.read(file), -1) {
			importers[m[1]] = append(importers[m[1]], path.Dir(file))
		}
	}
	return importers
}

var goImport = lazy.Regexp(`(?m)^(?:import )?\t?(?:[\w.]+ )?"([^"\s]+)"`)

// importPath returns that of a folder in any of the project's modules.
func (r goTest) importPath(dir string) string {
	owner := module{r.Project, innermost(dir, r.modules)}
	if m := goModulePath().FindStringSubmatch(owner.file("go.mod")); m != nil {
		return path.Join(m[1], owner.local(dir))
	}
	return ""
}

// target spells a folder as the go command wants it.
func (m module) target(dir string) string { return strings.TrimSuffix("./"+m.local(dir), "/.") }

// watched returns the watched files that this module can import, by their names in a profile.
func (r goTest) watched(job Job) map[string]string {
	names, paths := map[string]string{}, map[string]string{}
	for file := range job.Watch {
		dir, owner := path.Dir(file), innermost(file, r.modules)
		if !hasEnding(file, ".go") || owner == "" || owner != r.dir && !r.has("go.work") && !r.nested("go.work") {
			continue
		}
		if paths[dir] == "" {
			paths[dir] = r.importPath(dir)
		}
		names[paths[dir]+"/"+path.Base(file)] = file
	}
	return names
}

func (r goTest) coverageFlags(job Job) []string {
	return job.GoFlags(collect(slices.Sorted(maps.Keys(r.watched(job))), path.Dir))
}

// Command leaves vetting to go vet, whose old findings would keep a package's tests from running.
func (r goTest) Command(job Job) (string, error) {
	args := slices.Concat(r.tags(), r.coverageFlags(job), collect(job.Units, r.target))
	if len(job.Units) == 0 {
		args = append(args, "./...")
	}
	if names := collect(job.Tests, func(id testlog.ID) string {
		return regexp.QuoteMeta(strings.FieldsFunc(id.Name+" .", func(r rune) bool { return r == '/' || r == ' ' })[0])
	}); len(names) > 0 {
		args = append(args, "-run", "^("+strings.Join(names, "|")+")$")
	}
	return r.in(words(r.own.prefix()+"go test -json -vet=off -count=1", args...)), nil
}

func (r goTest) Read(job Job, output Output) Report {
	prefix := r.importPath(r.dir)
	events := goEvents{running: map[testlog.ID]string{}, ends: map[testlog.ID]int{}, failing: map[string]bool{}}
	for line := range strings.Lines(output.Text) {
		var event goEvent
		if json.Unmarshal([]byte(line), &event) != nil {
			events.text.WriteString(line)
			continue
		}
		events.apply(event, testlog.ID{Suite: path.Join(r.dir, strings.TrimPrefix(event.Package, prefix)), Name: event.Test})
	}
	log := events.log
	log.Aborted = log.Aborted || output.ExitCode != 0 && len(events.failing) == 0
	covered := job.ReadGo(r.watched(job))
	for name, file := range covered { // a profile also lists the packages that no test has linked
		if len(coverage.Files{name: file}.Executed()) > 0 {
			continue
		}
		users := r.withImporters([]string{path.Dir(name)})
		if !slices.ContainsFunc(log.Tests, func(test testlog.Test) bool { return test.Name != "" && slices.Contains(users, test.Suite) }) {
			covered[name] = coverage.File{}
		}
	}
	return Report{Log: log, Text: events.text.String(), Coverage: covered}
}

func (r goTest) Plain(files []string) (command, logFormat string) {
	packages := collect(collect(files, r.UnitOf), r.target)
	if len(packages) == 0 {
		return "", ""
	}
	return r.in(words("go test -v -vet=off", append(r.tags(), packages...)...)), "go"
}
