package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// java is what Maven and Gradle share. Its units are the files of test classes.
type java struct {
	module
	start string
	// byClass is off where naming a class would override the project's choice of tests.
	byClass bool
}

// launcher returns the project's wrapper, which pins the version, or else the installed program.
func (m module) launcher(wrapper, settings, program string) string {
	switch hasWrapper := m.has(path.Join(m.dir, wrapper)) && m.has(path.Join(m.dir, settings)); {
	case hasWrapper && executable(filepath.Join(m.Root, m.dir, wrapper)):
		return "./" + wrapper
	case m.program(program) != "":
		return program
	case hasWrapper:
		return "sh " + wrapper
	}
	return ""
}

func (r java) Module() Module {
	return Module{r.dir, []string{".java", ".kt", ".kts", ".scala", ".groovy"}}
}

var (
	javaTestClass = lazy.Regexp(`(?:^|/)src/test/\w+/((?:.*/)?(?:Test\w*|\w+(?:Tests?|TestCase|Spec)))\.\w+$`)
	javaPackage   = lazy.Regexp(`(?m)^package\s+([\w.]+)`)
	javaMethod    = lazy.Regexp(`^(\w+)(?:\(\))?$`)
	javaError     = lazy.Regexp(`(?m)^(?:\[ERROR\] |e: (?:file://)?)?(\S+\.(?:java|kt|scala|groovy)):(?:\[\d+,|\d+: error|\d+:\d+ )`)
)

func (r java) UnitOf(file string) string {
	if !r.byClass || !r.Module().Owns(file) || !javaTestClass().MatchString(file) {
		return ""
	}
	// Base classes and helpers are named like tests too, and any test may use them.
	if text := r.read(file); strings.Contains(text, "abstract class "+stem(file)) ||
		text != "" && !lists.AnyIn(text, []string{"Test\n", "Test\r", "@Test", "Test(", "extends ", "Spec("}) {
		return ""
	}
	return file
}

func (r java) Units([]string) []string { return collect(r.Files, r.UnitOf) }

// selection returns the classes of a job, each with its methods if those are all plain ones.
func (r java) selection(job Job) (classes []string, methods map[string][]string) {
	methods = map[string][]string{}
	for _, file := range job.Units {
		class := stem(file)
		if m := javaPackage().FindStringSubmatch(Project{Root: job.Root}.read(file)); m != nil {
			class = m[1] + "." + class
		}
		classes = append(classes, class)
		tests := lists.Keep(job.Tests, func(id testlog.ID) bool { return id.Suite == file })
		if !slices.ContainsFunc(tests, func(id testlog.ID) bool { return !javaMethod().MatchString(id.Name) }) {
			methods[class] = collect(tests, func(id testlog.ID) string { return strings.TrimSuffix(id.Name, "()") })
		}
	}
	return classes, methods
}

// The places of reports in a copy.
var (
	javaResults  = lazy.Regexp(`/(?:surefire-reports|twa-results)/TEST-[^/]*\.xml$`)
	javaCoverage = lazy.Regexp(`/(?:site/jacoco|twa-results)/jacoco\.xml$`)
)

func (r java) reports(job Job) (results, covered []string) {
	_ = filepath.WalkDir(filepath.Join(job.Root, r.dir), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && slices.Contains([]string{".git", ".gradle", "classes", "test-classes", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case strings.Contains(strings.TrimPrefix(name, job.Root), "/src/test/"): // a fixture
		case javaResults().MatchString(name):
			results = append(results, name)
		case javaCoverage().MatchString(name):
			covered = append(covered, name)
		}
		return nil //nolint:nilerr // a folder that cannot be read holds no report
	})
	return results, covered
}

// removeReports keeps those of an earlier run from being read again.
func (r java) removeReports(job Job) (err error) {
	results, covered := r.reports(job)
	for _, name := range append(results, covered...) {
		err = errors.Join(err, os.Remove(name))
	}
	return err
}

// locator returns a function that finds the one source file whose path has a given end, preferably in a module.
func (r java) locator(job Job) func(end, report string) string {
	byStem := map[string][]string{}
	for _, file := range lists.Keep(lists.Distinct(slices.Concat(r.Files, job.Changed)), r.Module().Owns) {
		byStem[stem(file)] = append(byStem[stem(file)], file)
	}
	return func(end, report string) string {
		found := lists.Keep(byStem[path.Base(end)], func(file string) bool {
			return strings.HasSuffix("/"+strings.TrimSuffix(file, path.Ext(file)), "/"+end) && exists(job.Root, file)
		})
		if len(found) > 1 {
			found = lists.Keep(found, func(file string) bool {
				dir := filepath.Join(job.Root, javaModuleOf(file))
				return strings.HasPrefix(report, dir+"/target/") || strings.HasPrefix(report, dir+"/build/")
			})
		}
		if len(found) != 1 {
			return ""
		}
		return found[0]
	}
}

func javaModuleOf(file string) string {
	dir, _, _ := strings.Cut("./"+file, "/src/")
	return dir
}

// report takes the outcomes from the XML files. The build goes on past failing tests, so aborted means another failure.
func (r java) report(job Job, output Output, aborted bool) Report {
	results, covered := r.reports(job)
	locate := r.locator(job)
	var tests []testlog.Test
	var failures strings.Builder
	for _, name := range results {
		data, _ := os.ReadFile(name)
		cases, err := testlog.JUnit(data)
		aborted = aborted || err != nil
		for _, c := range cases {
			test := testlog.Test{ID: javaTestID(c, name, locate), Status: c.Status}
			if tests = append(tests, test); c.Status == testlog.Failed {
				fmt.Fprintf(&failures, "FAILED %s\n%s\n\n", test.ID, frameworkFrame().ReplaceAllString(c.Detail, ""))
			}
		}
	}
	report := Report{Log: testlog.Numbered(tests), Text: failures.String()}
	if report.Aborted = aborted; aborted {
		report.Text = ""
		r.failUncompiled(&report.Log, job, output.Text)
	}
	for _, name := range covered {
		report.Coverage = coverage.Merge(report.Coverage, job.ReadJaCoCo(name, func(end string) string {
			return locate(strings.TrimSuffix(end, path.Ext(end)), name)
		}))
	}
	return report
}

var frameworkFrame = lazy.Regexp(`\n\s+at (?:app//)?(?:org\.junit|org\.gradle|org\.apache\.maven|org\.testng|java\.base|jdk\.|worker\.).*`)

func javaTestID(c testlog.JUnitCase, report string, locate func(end, report string) string) testlog.ID {
	// A class may go by a display name, but its report does not.
	for _, class := range []string{c.Class, strings.TrimPrefix(stem(report), "TEST-")} {
		outer, inner, _ := strings.Cut(class, "$")
		if file := locate(strings.ReplaceAll(outer, ".", "/"), report); file != "" {
			return testlog.ID{Suite: file, Name: strings.TrimPrefix(inner+"."+c.Name, ".")}
		}
	}
	return testlog.ID{Name: c.Class + "." + c.Name}
}

// failUncompiled fails the test classes of the modules that did not compile, where those of others have run.
func (r java) failUncompiled(log *testlog.Log, job Job, output string) {
	broken := collect(javaError().FindAllStringSubmatch(output, -1), func(m []string) string { return javaModuleOf(m[1]) })
	for _, file := range r.Files {
		if len(log.Tests) > 0 && slices.Contains(broken, javaModuleOf(file)) && javaTestClass().MatchString(file) &&
			exists(job.Root, file) && (len(job.Units) == 0 || slices.Contains(job.Units, file)) {
			log.Add(testlog.Test{ID: testlog.ID{Suite: file}, Status: testlog.Failed})
		}
	}
}

var javaTestDependency = lazy.Regexp(`<scope>test</scope>|\btest(?:Implementation|RuntimeOnly|CompileOnly)\b`)

// splitJavaManifests lends the old code the new tests' dependencies, lest they fail for want of them.
func splitJavaManifests(changes []disk.Change, splits map[string]Split) {
	count := func(state disk.State) int { return len(javaTestDependency().FindAllString(state.Data, -1)) }
	for _, change := range changes {
		isManifest := slices.Contains([]string{"pom.xml", "build.gradle", "build.gradle.kts"}, path.Base(change.Path))
		if isManifest && change.Before.Exists && count(change.After) > count(change.Before) {
			splits[change.Path] = Split{Code: change, NewTests: change.After, OldTests: change.After}
		}
	}
}
