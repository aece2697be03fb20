package runner

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/text/script"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// jsHooks are loaded by the runners, from a job's folder.
//
//go:embed js
var jsHooks embed.FS

var (
	noTests      = lazy.Regexp(`^(echo\b[^&|;]*)?([&; ]*(exit \d|true))?$`)
	browserTests = lazy.Regexp(`^(?:npx )?(?:playwright|cypress) `)
	declaresTest = lazy.Regexp(`(?m)^\s*(?:describe|it|test|suite)(?:\.\w+)?\(|['"]node:test['"]`)
)

// npm tests one package, whichever manager installed it. Its units are test files.
type npm struct {
	npmPackage
	name    string    // of the script, or empty for a package that has none
	command string    // what is run then
	members []string  // the folders within it that have runners of their own
	found   expansion // what the script holds
	units   func() []string
}

func (p Project) npmRunners() (runners []Runner) {
	if p.program("node") == "" && p.program("npm") == "" {
		return nil
	}
	var tested []string
	packages := p.npmPackages()
	for _, pkg := range slices.Backward(packages) {
		r := npm{npmPackage: pkg, name: pkg.testScript()}
		r.members = lists.Keep(tested, func(dir string) bool { return subpath.Within(dir, pkg.dir) })
		if r.name == "" && !slices.ContainsFunc(packages, func(outer npmPackage) bool {
			return subpath.Within(pkg.dir, outer.dir) && outer.testScript() != ""
		}) {
			r.command = r.unscriptedCommand()
		}
		if _, r.found = r.expand(nil); r.canStart() {
			r.units = sync.OnceValue(r.findUnits)
			runners, tested = append(runners, r), append(tested, pkg.dir)
		}
	}
	slices.Reverse(runners)
	return runners
}

func (p npmPackage) testScript() string {
	for _, name := range []string{"test", "test:unit", "test:ci", "test:run", "test-unit", "unit", "tests", "test:watch"} {
		if text := p.manifest.Scripts[name]; !noTests().MatchString(text) && !browserTests().MatchString(text) {
			return name
		}
	}
	return ""
}

// unscriptedCommand returns the runner that a package's dependencies or tests call for.
func (r npm) unscriptedCommand() string {
	for _, tool := range []string{"vitest", "jest", "mocha"} {
		if r.dependsOn(tool) && len(r.testSide()) > 0 {
			return "npx " + tool
		}
	}
	if tests := r.testSide(); slices.ContainsFunc(tests[:min(len(tests), 5)], func(file string) bool {
		return strings.Contains(r.read(file), "node:test")
	}) {
		return "node --test"
	}
	return ""
}

func (r npm) expand(rewrite func(int, testCall) string) (string, expansion) {
	e := expansion{npmPackage: r.npmPackage, hasMembers: len(r.members) > 0, lintsApart: len(r.found.calls) > 0, rewrite: rewrite}
	if r.name == "" {
		return e.text(r.command), e
	}
	return e.script(r.name, nil), e
}

func (r npm) canStart() bool {
	if len(r.found.calls) > 0 {
		return slices.ContainsFunc(r.found.calls, func(call testCall) bool { return r.canRun(call.head[0].value) })
	}
	if len(r.found.others) == 0 || r.found.delegates && len(r.testSide()) == 0 {
		return false
	}
	program := r.found.others[0][0].value
	return r.installed("") || r.canRun(program) || program == "cd"
}

func (r npm) Module() Module {
	return Module{r.dir, append([]string{".vue", ".svelte"}, nodeEndings...)}
}

func (r npm) Usage() string { return r.in(r.start()) }

func (r npm) start() string {
	switch r.name {
	case "":
		return r.command
	case "test":
		return r.manager() + " test"
	}
	return words(r.manager()+" run", r.name)
}

// owns reports whether a file is this runner's to run, and no member's.
func (r npm) owns(file string) bool {
	return Module{r.dir, nodeEndings}.Owns(file) && !subpath.WithinAny(file, r.members)
}

// testSide returns the runner's tests and their helpers.
func (r npm) testSide() []string {
	return lists.Keep(r.Files, func(file string) bool {
		return r.owns(file) && (index.RoleOf(file) == index.Test || strings.TrimSuffix(path.Base(file), path.Ext(file)) == "test")
	})
}

// findUnits returns none if the tests are built before they run, since a source file then names no test.
func (r npm) findUnits() []string {
	outputs := r.ownOutputs()
	if len(r.found.calls) == 0 || len(outputs) > 0 && mentionOf(outputs).MatchString(r.testSettings()) ||
		slices.ContainsFunc(r.found.calls, testCall.hasUnknownPaths) {
		return nil
	}
	return lists.Keep(r.testSide(), func(file string) bool {
		return r.mayRun(file) && (index.IsTestFile(file) || holdsTests(r.read(file)))
	})
}

// holdsTests tells a file of tests, or a script that asserts, from a helper.
func holdsTests(text string) bool {
	return declaresTest().MatchString(text) || strings.Contains(text, "assert") && !strings.Contains(text, "export")
}

// testSettings returns the text that may say where the tests are.
func (r npm) testSettings() string {
	texts := collect(r.found.calls, func(call testCall) string { return joinWords(call.args) })
	return strings.Join(append(texts, collect([]string{".js", ".cjs", ".json", ".yml", ".yaml"}, func(ending string) string {
		return r.file(".mocharc" + ending)
	})...), " ")
}

func (r npm) mayRun(file string) bool {
	return slices.ContainsFunc(r.found.calls, func(call testCall) bool { return call.mayRun(r.local(file)) })
}

func (r npm) Units([]string) []string { return r.units() }

func (r npm) UnitOf(file string) string {
	if len(r.units()) > 0 && (slices.Contains(r.units(), file) || r.owns(file) && isTestFile(file, nodeEndings...) && r.mayRun(file)) {
		return file
	}
	return ""
}

// Command goes on after a runner's failure, so that an old one hides no later step.
func (r npm) Command(job Job) (string, error) {
	steps, err := r.builds(job)
	chosen := r.selection(job)
	text, _ := r.expand(func(n int, call testCall) string {
		run := testRun{r, call, job, filepath.Join(job.Dir, fmt.Sprint(n))}
		return "{ " + run.command(chosen) + " || : >" + script.Quote(run.prefix+".failed") + "; }"
	})
	if len(r.found.calls) == 0 && r.watches(job) {
		text = "export " + job.Node() + "\n" + text
	}
	steps = append(steps, r.asScript(job, "export CI=true\n"+text), ": >"+script.Quote(filepath.Join(job.Dir, "finished")),
		"! compgen -G "+script.Quote(filepath.Join(job.Dir, "*.failed"))+" >/dev/null")
	data, _ := json.Marshal(chosen) // it holds only strings
	return strings.Join(steps, " && "),
		errors.Join(err, os.CopyFS(job.Dir, jsHooks), os.WriteFile(filepath.Join(job.Dir, "js", "selection.json"), data, 0o600))
}

// builds returns the commands that bring what the tests load up to date, unless the script does that itself.
func (r npm) builds(job Job) ([]string, error) {
	steps, err := r.rebuildDependencies(job)
	others := strings.Join(collect(r.found.others, joinWords), " ")
	compiles := slices.ContainsFunc(r.found.others, func(args []shellWord) bool { return args[0].value == "tsc" && indexOf(args, "--noEmit") < 0 })
	if err != nil || compiles || slices.Contains(r.found.scripts, "build") || !r.loadsOutputs(r.testSettings()+" "+others) {
		return steps, err
	}
	own, err := r.rebuild(job, r.ownOutputs())
	if err != nil && len(r.found.others) > 0 {
		err = nil // one of the script's own steps may be the build
	}
	return append(steps, own...), err
}

func (r npm) Read(job Job, output Output) Report {
	var report Report
	if len(r.found.calls) == 0 {
		report = readWhole(r.Usage(), testlog.JavaScript(strings.NewReader(output.Text)), output)
	} else {
		report.Aborted = !exists(job.Dir, "finished")
	}
	measured, complete := r.readNode(job)
	for n, call := range r.found.calls {
		run := testRun{r, call, job, filepath.Join(job.Dir, fmt.Sprint(n))}
		log := run.log()
		report.Aborted = report.Aborted || log.Aborted
		for _, test := range log.Tests {
			report.Add(test)
		}
		measured = coverage.Merge(measured, job.ReadIstanbul(run.prefix+".coverage/coverage-final.json"))
	}
	for file := range job.Watch {
		if _, seen := measured[file]; !seen && complete && hasEnding(file, nodeEndings...) && !r.testedElsewhere(file) {
			measured[file] = coverage.File{}
		}
	}
	report.Coverage = measured
	return report
}

// testedElsewhere reports whether a file is in another package with tests, which may not be measurable.
func (r npm) testedElsewhere(file string) bool {
	dir := innermost(file, collect(*r.all, func(pkg npmPackage) string {
		if pkg.testScript() == "" && pkg.dir != r.dir {
			return ""
		}
		return pkg.dir
	}))
	return dir != r.dir && dir != ""
}

func (p Project) readNode(job Job) (files coverage.Files, complete bool) {
	return job.ReadNode(func(file string) bool { return slices.Contains(p.Files, file) || slices.Contains(job.Changed, file) })
}

func (r npm) watches(job Job) bool { return len(watchedScripts(job)) > 0 }

// replayNode returns the lines that prepare a copy for a command which may start Node.
func (p Project) replayNode(job Job) string {
	if !slices.ContainsFunc(job.Changed, npm{}.Module().Speaks) {
		return ""
	}
	lines := "export " + offline + "\n"
	packages := p.npmPackages()
	var done []string
	for _, top := range packages {
		for _, pkg := range append(top.dependencies(), top) {
			if outputs := pkg.ownOutputs(); !slices.Contains(done, pkg.dir) && pkg.hasAny(outputs...) && pkg.isLibrary() {
				steps, _ := pkg.rebuild(job, outputs) // what cannot be built is the same on both sides, and gives no witness
				lines += strings.Join(steps, "") + "\n"
			}
			done = append(done, pkg.dir)
		}
	}
	if len(watchedScripts(job)) > 0 {
		lines += "export " + job.Node() + "\n"
	}
	return lines
}

// isLibrary tells output that Node may load from that of an application for browsers, which is slow to build.
func (p npmPackage) isLibrary() bool {
	return len(p.entryOutputs()) > 0 || outDir().MatchString(p.file("tsconfig.json")+p.file("tsconfig.build.json"))
}

// lastCommand matches a script that ends in a runner, which therefore gets the manager's further arguments.
var lastCommand = lazy.Regexp(`\b(jest|vitest|mocha|react-scripts test)\b[^&|;]*$`)

// Plain sets CI, which keeps runners from watching for changes and from writing snapshots.
func (r npm) Plain(files []string) (command, logFormat string) {
	if files = collect(lists.Keep(files, r.owns), r.local); len(files) == 0 {
		return "", ""
	}
	var args []string
	switch strings.Join(captured(lastCommand(), r.manifest.Scripts[r.name]+r.command), "") {
	case "jest", "react-scripts test": // Jest takes its arguments for regular expressions. A dot matches itself
		args = append([]string{"--verbose", "--coverage=false", "--watchAll=false"}, collect(files, func(file string) string {
			return script.Escape(file, `\+*?()|[]{}^$`)
		})...)
	case "vitest":
		args = append([]string{"--reporter=verbose"}, files...)
	case "mocha":
		args = []string{"--reporter=tap"}
	}
	if len(args) > 0 && r.name != "" && r.manager() == "npm" {
		args = append([]string{"--"}, args...)
	}
	return r.in(words("CI=true "+r.start(), args...)), "javascript"
}
