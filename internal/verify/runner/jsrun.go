package runner

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

// jsSelection narrows what a runner finds by its own settings. Its paths are those in the copy.
type jsSelection struct {
	// Only, unless it is empty, lists the files to run. Skip lists files and folders to leave out.
	Only, Skip []string
	// Titles is a regular expression for the tests to run, with their groups.
	Titles string
}

// selection gives the tests that the gate does not know for units to the job with the first unit, so that they run once.
func (r npm) selection(job Job) jsSelection {
	inCopy := func(file string) string { return filepath.Join(job.Root, file) }
	chosen := jsSelection{Skip: collect(r.members, inCopy), Titles: titlePattern(job.Tests, false)}
	switch units := r.units(); {
	case len(job.Units) == 0 || len(units) == 0:
	case slices.Contains(job.Units, units[0]) && len(job.Tests) == 0:
		chosen.Skip = append(chosen.Skip, collect(lists.Keep(units, func(unit string) bool { return !slices.Contains(job.Units, unit) }), inCopy)...)
	case !slices.ContainsFunc(job.Units, func(unit string) bool { return r.UnitOf(unit) == "" }):
		chosen.Only = collect(job.Units, inCopy)
	}
	return chosen
}

var repeatCount = lazy.Regexp(` \(\d+\)$`)

// titlePattern matches the full titles of some tests, or their own titles alone. It is empty to match all.
func titlePattern(tests []testlog.ID, ownTitles bool) string {
	var titles []string
	for _, id := range tests {
		if id.Name == "" || id.Name == id.Suite {
			continue
		}
		for _, name := range []string{id.Name, repeatCount().ReplaceAllString(id.Name, "")} {
			parts := strings.Split(regexp.QuoteMeta(name), testlog.GroupSeparator)
			if ownTitles {
				parts = parts[len(parts)-1:]
			}
			titles = append(titles, strings.Join(parts, " (?:> )?"))
		}
	}
	if len(titles) == 0 {
		return ""
	}
	return "^ ?(?:" + strings.Join(lists.Distinct(titles), "|") + ")$"
}

// testRun is one call of a runner in one job.
type testRun struct {
	npm
	call   testCall
	job    Job
	prefix string // of the files that it writes
}

func (r testRun) hook(name string) string { return filepath.Join(r.job.Dir, "js", name) }

// command returns the project's call, made to run the job's tests once and to report on them.
func (r testRun) command(chosen jsSelection) string {
	head := joinWords(r.call.head)
	if r.watches(r.job) && (r.call.tool == nodeTest || r.call.tool == mocha) {
		head = r.job.Node() + " " + head
	}
	switch r.call.tool {
	case jest:
		return words(head+" "+r.call.keptArgs(true), r.jestArgs(chosen)...)
	case mocha:
		return "TWA_REPORT=" + script.Quote(r.prefix+".report") + " " +
			words(head+" "+r.call.keptArgs(true), "--require", r.hook("mocha.cjs"), "--no-bail", "--no-parallel", "--no-watch", "--exit")
	}
	files, narrowed := r.files(chosen)
	switch {
	case narrowed && len(files) == 0:
		return ": >" + script.Quote(r.prefix+".idle")
	case r.call.tool == vitest: // under CI it would fail a test whose snapshot is new
		return "CI= " + words(words(head+" run", files...)+" "+r.call.keptArgs(!narrowed), r.vitestArgs(chosen)...)
	}
	args := []string{"--test-reporter=spec", "--test-reporter-destination=stdout",
		"--test-reporter=" + r.hook("node.cjs"), "--test-reporter-destination=" + r.prefix + ".report"}
	return words(words(head, append(args, r.titleOption("--test-name-pattern", titlePattern(r.job.Tests, true))...)...)+
		" "+r.call.keptArgs(!narrowed), files...)
}

// files returns those to name on the command line, if the selection leaves any out.
func (r testRun) files(chosen jsSelection) (files []string, narrowed bool) {
	if len(r.units()) == 0 && len(r.testSide()) > 0 || len(chosen.Only)+len(chosen.Skip) == 0 ||
		r.call.tool == vitest && len(r.job.Units) == 0 {
		return nil, false
	}
	candidates := r.testSide()
	if r.call.tool == nodeTest { // it runs whatever its arguments match
		candidates = lists.Keep(r.Files, r.owns)
	}
	for _, file := range lists.Distinct(append(candidates, lists.Keep(r.job.Changed, func(file string) bool { return r.UnitOf(file) != "" })...)) {
		inCopy := filepath.Join(r.job.Root, file)
		if exists(r.job.Root, file) && r.call.mayRun(r.local(file)) && !slices.Contains(chosen.Skip, inCopy) &&
			(len(chosen.Only) == 0 || slices.Contains(chosen.Only, inCopy)) {
			files = append(files, "./"+r.local(file))
		}
	}
	return files, true
}

// titleOption is left out where the project has one of its own.
func (r testRun) titleOption(option, pattern string) []string {
	if pattern == "" || lists.AnyIn(" "+joinWords(r.call.args), []string{" -t", " " + option}) {
		return nil
	}
	return []string{option + "=" + pattern}
}

func watchedScripts(job Job) []string {
	return lists.Keep(slices.Sorted(maps.Keys(job.Watch)), npm{}.Module().Speaks)
}

// watchedGlobs names the watched files from any folder above them, since a runner's settings may move its root.
func (r testRun) watchedGlobs(option string) (args []string) {
	for _, file := range lists.Keep(watchedScripts(r.job), r.Module().Owns) {
		for rest, ok := r.local(file), true; ok; _, rest, ok = strings.Cut(rest, "/") {
			args = append(args, option+"="+script.Escape(rest, `*?[]{}()!+@`))
		}
	}
	return lists.Distinct(args)
}

func (r testRun) jestArgs(chosen jsSelection) []string {
	args := append(r.titleOption("--testNamePattern", chosen.Titles), "--json", "--outputFile="+r.prefix+".report",
		"--ci=false", "--bail=0", "--watchAll=false", "--watchman=false", "--passWithNoTests", "--filter="+r.hook("jest.cjs"),
		"--cacheDirectory="+filepath.Join(filepath.Dir(r.job.Dir), "jest")) // its entries are for one copy, and go with it
	globs := r.watchedGlobs("--collectCoverageFrom")
	if len(globs) == 0 {
		return append(args, "--coverage=false")
	}
	return slices.Concat(args, globs,
		[]string{"--coverage", "--coverageReporters=json", "--coverageThreshold={}", "--coverageDirectory=" + r.prefix + ".coverage"})
}

var viteConfig = lazy.Regexp(`^vite(?:st)?\.config\.`)

func (r testRun) vitestArgs(chosen jsSelection) []string {
	args := append(r.titleOption("--testNamePattern", chosen.Titles), "--reporter=default", "--reporter=json",
		"--outputFile.json="+r.prefix+".report", "--bail=0", "--passWithNoTests", "--allowOnly=false")
	for _, dir := range r.members {
		args = append(args, "--exclude="+r.local(dir)+"/**")
	}
	// Its type check writes into its own package, which a copy holds read-only. The gate runs tsc itself.
	if _, checked := r.typeScript(); checked && slices.ContainsFunc(r.Files, func(file string) bool {
		return path.Dir(file) == r.dir && viteConfig().MatchString(path.Base(file)) && strings.Contains(r.read(file), "typecheck")
	}) {
		args = append(args, "--typecheck.enabled=false")
	}
	globs := r.watchedGlobs("--coverage.include")
	providers := lists.Keep([]string{"istanbul", "v8"}, func(name string) bool { return r.installed("@vitest/coverage-" + name) })
	if len(globs) == 0 || len(providers) == 0 {
		return append(args, "--coverage.enabled=false")
	}
	for _, measure := range []string{"lines", "functions", "branches", "statements"} {
		args = append(args, "--coverage.thresholds."+measure+"=0")
	}
	return slices.Concat(args, globs, []string{"--coverage.enabled", "--coverage.provider=" + providers[0], "--coverage.reporter=json",
		"--coverage.reportOnFailure", "--coverage.reportsDirectory=" + r.prefix + ".coverage"})
}
