package batch

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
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
	{lazy.Regexp(`(?m)^(?:\S*sh|env|xargs|timeout): (?:line \d+: |\d+: )?['‘]?([^:'’\n]+)['’]?: (?:No such file|` +
		`cannot execute|Permission denied)`), "NAME"},
	{lazy.Regexp(`(?m)^\S+: No module named ([\w.]+)$`), "NAME.py"},
	{lazy.Regexp(`(?:can't open file|Error: Cannot find module) '([^']+)'`), "NAME"},
	{lazy.Regexp(`(?:Missing script: "?|error Command ")([^"\s]+)`), "package.json"},
	{lazy.Regexp(`No rule to make target .([^']+)'\.`), makefile},
	{lazy.Regexp("(?:no such command|Failed to spawn): `([^`]+)`"), ""},
	{lazy.Regexp(`git: '([^']+)' is not a git command`), ""},
}

// unsearched matches a search that lacks its file, and so finds nothing.
var unsearched = lazy.Regexp(`(?m)^(?:grep|rg): ([^:\n]+): No such file.*`)

// cannotStart returns an error if the command lacks its own program, which no change to the code
// will mend. That holds even if it passed, as `! rg old` does without rg. A job whose task is to
// write the program is no such case, and nor is a file that is missing if mayBeUnbuilt.
func (o outcome) cannotStart(job jobfile.Job, mayBeUnbuilt bool) error {
	const notFound = 127
	if found := unsearched().FindStringSubmatch(o.output); found != nil && o.passed() && strings.Contains(o.command, found[1]) {
		return fmt.Errorf("verify: `%s` passes only for want of its file: %s", jobs.FirstLine(o.command, 100), found[0])
	}
	for _, absence := range absences {
		for _, found := range absence.pattern().FindAllStringSubmatch(o.output, -1) {
			name := path.Clean(found[1])
			stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
			isOwn := o.code == notFound || slices.Contains(wordsOf(o.command), name)
			toWrite := absence.supplier != "" && strings.Contains(strings.ToLower(job.Task), strings.ToLower(stem)) &&
				(job.Allows(strings.Replace(absence.supplier, "NAME", name, 1)) || strings.Contains(strings.Join(job.Paths, " "), stem))
			if isOwn && !toWrite && (!mayBeUnbuilt || absence.supplier != "NAME") {
				return fmt.Errorf("verify: `%s` cannot start: %s. A checkout has only committed files: install the rest in `setup`",
					jobs.FirstLine(o.command, 100), strings.TrimSpace(found[0]))
			}
		}
	}
	return nil
}
