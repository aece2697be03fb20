package batch

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/jobs"
	"twa/internal/jobs/batch/jobfile"
)

// absences are the words in which shells and launchers say that they lack what they were told to run.
// The group is its name. Supplier is the file of a project that could provide it, with NAME for the name.
var absences = []struct {
	pattern  func() *regexp.Regexp
	supplier string
}{
	{lazy.Regexp(`(?m)([^\s:]+): (?:command )?not found$`), ""},
	{lazy.Regexp(`(?m)^(?:\S*sh|env|xargs|timeout|make(?:\[\d+\])?): (?:line \d+: |\d+: )?['‘]?([^:'’\n]+)['’]?: ` +
		`(?:No such file|cannot execute|Permission denied)`), "NAME"},
	{lazy.Regexp(`\A\S*sh: line 1: cd: ([^:\n]+): No such file`), "NAME"},
	{lazy.Regexp(`(?m)^\S+: (?:No module named |Error while finding module specification for ')([\w.]+).*`), "NAME.py"},
	{lazy.Regexp(`(?:can't open file|Error: Cannot find module) '([^']+)'`), "NAME"},
	{lazy.Regexp(`(?:Missing script: "?|error Command ")([^"\s]+)`), "package.json"},
	{lazy.Regexp(`npx canceled due to missing packages.*\["(.[^@"]*)`), ""},
	{lazy.Regexp(`No rule to make target .([^']+)'\.`), makefile},
	{lazy.Regexp("(?:no such command:|Failed to spawn:|go: no such tool) [`\"]([^`\"]+)."), ""},
	{lazy.Regexp(`git: '([^']+)' is not a git command`), ""},
}

var (
	// faultySearch matches a search that has a faulty pattern or option.
	faultySearch = lazy.Regexp(`\A(?:(?:grep|rg): (?:Unmatched|Invalid|Trailing|invalid option|unrecognized|regex parse error)|` +
		`fatal: (?:-e option|command line), ).*`)
	// refusedOption matches how a checker turns down the option in the group, as pytest does one of a plugin that it lacks.
	refusedOption = lazy.Regexp(`(?i)(?:unrecognized|unknown|invalid|unexpected|no such) (?:option|argument)s?:? ['"]?(--[\w-]+).*`)
	checker       = lazy.Regexp(`^(?:\S*python\S* -m |npx |uv run |\S+/)?(?:pytest|ruff|mypy|flake8|pylint|black|eslint|prettier|vitest) `)
	// makeSummary is what make adds after the output of a command that has failed.
	makeSummary = lazy.Regexp(`(?m)^make(?:\[\d+\])?: (?:\*\*\* \[|Leaving directory).*`)
)

// cannotStart returns an error for a check that no change to the code will mend, even if it passed, as `! rg old`
// does without rg. A file that is missing is no such case if mayBeUnbuilt.
func (w *worker) cannotStart(o outcome, mayBeUnbuilt bool) error {
	command := jobs.FirstLine(o.command, 100)
	if fault := o.faultyArgument(); fault != "" {
		return fmt.Errorf("verify: `%s` cannot start: %s", command, fault)
	}
	if name := w.uncommittedIn(o); name != "" {
		return fmt.Errorf("verify: `%s` needs %s, which is not committed", command, name)
	}
	if line := w.missingTest(o); line != "" {
		return fmt.Errorf("verify: `%s` cannot start, for it finds no test: %s. If the job is to write one, say so in the task or in `paths`",
			command, line)
	}
	if lack := cmp.Or(o.missingProgram(w.job, mayBeUnbuilt), w.missingDependency(o)); lack != "" {
		return fmt.Errorf("verify: `%s` cannot start: %s. A checkout has only committed files: install the rest in `setup`", command, lack)
	}
	return nil
}

// faultyArgument returns the line in which a search or a well-known checker turns down what the command gave it.
func (o outcome) faultyArgument() string {
	if line := faultySearch().FindString(o.output); line != "" && lists.AnyIn(o.command, []string{"grep ", "rg "}) {
		return line
	}
	const testsFailed = 1 // and may have printed anything
	found := refusedOption().FindStringSubmatch(o.output)
	if found != nil && o.code > testsFailed && checker().MatchString(o.command) && slices.Contains(wordsOf(o.command), found[1]) {
		return found[0]
	}
	return ""
}

// missingProgram returns the line that says that the command lacks its program, unless the job is to write that.
func (o outcome) missingProgram(job jobfile.Job, mayBeUnbuilt bool) string {
	const notFound = 127
	lines := strings.Split(strings.TrimSpace(makeSummary().ReplaceAllString(o.output, "")), "\n")
	for _, absence := range absences {
		for _, found := range absence.pattern().FindAllStringSubmatch(o.output, -1) {
			name := path.Clean(found[1])
			stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
			// A script or a Makefile ended there. A test that merely prints such words goes on to its summary.
			endedThere := !o.passed() && absence.supplier != "" && strings.HasPrefix(lines[len(lines)-1], found[0])
			isOwn := o.code == notFound || slices.Contains(wordsOf(o.command), name) || endedThere && !strings.ContainsAny(name, "/.")
			toWrite := absence.supplier != "" && strings.Contains(strings.ToLower(job.Task), strings.ToLower(stem)) &&
				(job.Allows(strings.Replace(absence.supplier, "NAME", name, 1)) || strings.Contains(strings.Join(job.Paths, " "), stem))
			unbuilt := mayBeUnbuilt || strings.Contains(o.command, "&& cd "+name)
			if isOwn && !toWrite && (!unbuilt || absence.supplier != "NAME") {
				return strings.TrimRight(found[0], ". ")
			}
		}
	}
	return ""
}

// uncommittedIn returns a test or script that a failed check names, and that only the user's folder has.
// The agent would write its own, and pass that.
func (w *worker) uncommittedIn(o outcome) string {
	if o.passed() || !w.job.FollowsWorkingTree() {
		return ""
	}
	for _, name := range checksAmong(wordsOf(o.command)) {
		if _, err := os.Lstat(filepath.Join(w.Site.Place.Dir, name)); err != nil && slices.Contains(w.uncommitted[w.job.Repo], name) {
			return name
		}
	}
	return ""
}
