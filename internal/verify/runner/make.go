package runner

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/text/script"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// makeTest runs a Makefile's target, which counts as one test.
type makeTest struct {
	module
	whole
	target  string
	endings []string
}

// makeRunners returns those for C and C++ that the other runners leave out, and if there are no others, for any language.
func (p Project) makeRunners(others []Runner) (runners []Runner) {
	for _, dir := range p.foldersWith(append([]string{"Makefile.am"}, makefileNames...)...) {
		r := makeTest{module: module{p, dir}}
		r.target = testTarget(r.makefile())
		if r.target == "" || p.program("make") == "" || slices.ContainsFunc(append(runners, others...), func(other Runner) bool {
			return other.Module().Dir == dir || subpath.Within(dir, other.Module().Dir) && other.Module().Speaks("a.c")
		}) {
			continue
		}
		r.endings = collect(p.Files, func(file string) string {
			if ending := path.Ext(file); subpath.Within(file, dir) && index.RoleOf("a"+ending) == index.Source {
				return ending
			}
			return ""
		})
		if len(others) > 0 {
			r.endings = lists.Keep(r.endings, func(ending string) bool { return slices.Contains(cEndings(), ending) })
		}
		if len(r.endings) > 0 {
			runners = append(runners, r)
		}
	}
	return runners
}

func (m module) makefile() string { return cmp.Or(collect(makefileNames, m.file)...) }

var (
	makeRule = lazy.Regexp(`(?m)^([^\s#:=][^#:=\n]*)::?((?:[^=\n].*)?)((?:\n(?:\t.*|#.*|\r)?$)*)`)
	// outsideWork matches a command that reaches beyond the project's folder.
	outsideWork = lazy.Regexp(`(?m)(?:^\t[@+-]*|[;&|]\s*)(?:(?:sudo|docker(?:-compose)?|podman|ssh|kubectl|terraform)\s|` +
		`(?:\S+ -m )?(?:pip3?|npm|gem|apt|apt-get|brew|cargo|go|\$\(MAKE\)|make) install\b)`)
)

// makeRules returns the prerequisites and the recipe of each target.
func makeRules(makefile string) (needs map[string][]string, recipes map[string]string) {
	needs, recipes = map[string][]string{}, map[string]string{}
	for _, m := range makeRule().FindAllStringSubmatch(strings.ReplaceAll(makefile, "\\\n", " "), -1) {
		for target := range strings.FieldsSeq(m[1]) {
			needs[target] = append(needs[target], strings.Fields(m[2])...)
			recipes[target] += "\n" + strings.Trim(m[3], "\r\n")
		}
	}
	return needs, recipes
}

// testTarget returns the target that runs the tests, unless it also installs, deploys or starts containers.
func testTarget(makefile string) string {
	needs, recipes := makeRules(makefile)
	for _, target := range []string{"test", "check", "tests"} {
		made := []string{target}
		for i := 0; i < len(made); i++ {
			made = lists.Distinct(append(made, needs[made[i]]...))
		}
		// A rule that only builds a program called test runs nothing.
		onlyBuilds := strings.Contains(recipes[target], " -o ") && strings.Count(recipes[target], "\n") == 1 &&
			!strings.ContainsAny(recipes[target], ";&")
		if recipes[target] != "" && !onlyBuilds && !slices.ContainsFunc(made, func(name string) bool {
			return name == "install" || outsideWork().MatchString(recipes[name])
		}) {
			return target
		}
	}
	return ""
}

func (r makeTest) Module() Module { return Module{r.dir, r.endings} }

func (r makeTest) Usage() string { return r.in("make " + r.target) }

// Command has all rebuilt, since a copy holds the user's own build and few Makefiles know of every header.
func (r makeTest) Command(job Job) (string, error) {
	everything := job
	everything.Changed = nil // this copy's own earlier builds are out of date too
	err := r.touch(everything, time.Now(), r.endings...)
	report := job.GcovScript()
	if report == "" || r.program("gcov") == "" {
		return r.Usage(), err
	}
	wrap, wrapErr := r.instrumentC(job)
	lines := []string{r.in(coverage.ClearGcov), wrap, "make " + r.target, "code=$?", report, "exit $code"}
	return strings.Join(lines, "\n"), errors.Join(err, wrapErr)
}

// instrumentC returns the line after which C and C++ are compiled for gcov.
// A Makefile or a command may set its own flags, but it finds its compiler on the PATH.
func (p Project) instrumentC(job Job) (line string, err error) {
	for _, name := range []string{"cc", "c++", "gcc", "g++"} {
		if compiler := p.program(name); compiler != "" {
			wrapper := "#!/bin/sh\n" + words("exec env", "PATH="+p.Getenv("PATH"), compiler) + " --coverage \"$@\"\n"
			err = errors.Join(err, os.WriteFile(filepath.Join(job.Dir, name), []byte(wrapper), 0o700)) //nolint:gosec // it is a program
		}
	}
	return "export PATH=" + script.Quote(job.Dir) + `:"$PATH"`, err
}

// Read cannot tell a failed build from a failed test.
func (r makeTest) Read(job Job, output Output) Report {
	test := testlog.Test{ID: testlog.ID{Name: r.Usage()}, Status: testlog.Passed}
	if output.ExitCode != 0 {
		test.Status = testlog.Failed
	}
	report := Report{Coverage: job.ReadGcov(r.Module().Owns)}
	if report.Aborted = output.ExitCode != 0 && output.ExitCode != makeFailure; !report.Aborted {
		report.Add(test)
	}
	return report
}

// makeFailure is the status of a make that was neither missing nor killed.
const makeFailure = 2

// touch moves the times of a copy's source files up to a moment, so that what was built before it is out of date.
// It leaves the changed files, which were written when the copy was made.
func (p Project) touch(job Job, moment time.Time, endings ...string) error {
	for _, file := range p.Files {
		name := filepath.Join(job.Root, file)
		if !hasEnding(file, endings...) || slices.Contains(job.Changed, file) {
			continue
		}
		if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() && info.ModTime().Before(moment) {
			if err := os.Chtimes(name, time.Time{}, moment); err != nil {
				return err
			}
		}
	}
	return nil
}
