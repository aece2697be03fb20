package runner

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/text/script"
	"twa/internal/verify/coverage"
)

// Replay returns a script that runs any command in a job's copy, under the probes of all languages.
func (p Project) Replay(job Job, command string) (string, error) {
	lines, err := python{module: module{p, "."}, projects: p.pythonProjects()}.prepare(job)
	if r, ok := p.watchedGoModule(job); ok {
		flags := "'" + strings.Join(r.coverageFlags(job), "' '") + "'"
		lines += `export GOFLAGS="$GOFLAGS "` + script.Quote(flags) + "\n"
	}
	command, cErr := p.replayC(job, keepProbe(command))
	return lines + p.replayNode(job) + command, errors.Join(err, cErr)
}

// replayC measures what a command compiles, in the copy or in a temporary folder. Both lie beside the job's folder.
func (p Project) replayC(job Job, command string) (string, error) {
	if !slices.ContainsFunc(job.Changed, Module{Endings: cEndings()}.Speaks) || p.program("gcov") == "" {
		return command, nil
	}
	wrap, err := p.instrumentC(job)
	around := "cd " + script.Quote(filepath.Dir(job.Dir))
	return strings.Join([]string{
		"(" + around + " && " + coverage.ClearGcov + ")", wrap, "(", command, ")", "code=$?", around, job.GcovScript(), "exit $code",
	}, "\n"), err
}

// Replayed returns what that script ran.
func (p Project) Replayed(job Job) coverage.Files {
	outside, byTest := job.ReadPython()
	inNode, _ := p.readNode(job)
	all := append(slices.Collect(maps.Values(byTest)), outside, inNode, job.ReadGcov(func(string) bool { return false }))
	if r, ok := p.watchedGoModule(job); ok {
		all = append(all, job.ReadGo(r.watched(job)))
	}
	return coverage.Merge(all...)
}

func (p Project) watchedGoModule(job Job) (goTest, bool) {
	modules := p.foldersWith("go.mod")
	for _, dir := range modules {
		if r := (goTest{module: module{p, dir}, modules: modules}); len(r.watched(job)) > 0 {
			return r, true
		}
	}
	return goTest{}, false
}
