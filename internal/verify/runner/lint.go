package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
)

// Linter finds faults without running the code: a compiler, a type checker or a linter proper.
type Linter struct {
	Name string
	// Command returns the script that checks a job's copy, after a change to some
	// files or folders. It is empty if none of them is for this linter.
	Command func(job Job, paths []string) string
	// Weak marks a check that is too little to settle a task about lint.
	Weak bool
	// Missing says that the project configures the linter, and it is not installed.
	Missing bool

	dir  string                      // the folder that the findings' paths start from
	read func(text string) []Finding // if they do not have the form file:line: message
}

// Finding is one complaint of a linter.
type Finding struct {
	File    string
	Line    string
	Message string
}

func (f Finding) String() string { return f.File + ":" + f.Line + ": " + f.Message }

var (
	findingLine = lazy.Regexp(`^(?:vet: | +)?(.+?\.\w+):(\d+)(?::\d+)?(?::| -) (.+)$`)
	notFinding  = lazy.Regexp(`^(?:note|warning|information):`)
	number      = lazy.Regexp(`\b\d+\b`)
)

// Key is the same for a finding before and after an edit that moves it.
func (f Finding) Key() string { return f.File + ": " + number().ReplaceAllString(f.Message, "") }

// Linters returns those that suit the project. Unless strict is set, one that
// the project has not configured reports only real errors.
func (p Project) Linters(strict bool) []Linter {
	linters := append(p.pythonLinters(strict), p.javaScriptLinters(strict)...)
	if p.program("go") != "" {
		for _, dir := range p.foldersWith("go.mod") {
			linters = append(linters, goVet(module{p, dir}))
		}
	}
	return linters
}

// Read returns the findings in a linter's output.
func (l Linter) Read(text string) []Finding {
	read := l.read
	if read == nil {
		read = readFindings
	}
	findings := read(text)
	for i, finding := range findings {
		if !subpath.Within(finding.File, l.dir) {
			finding.File = path.Join(l.dir, finding.File)
		}
		findings[i].File = path.Clean(finding.File)
	}
	return findings
}

func readFindings(text string) (findings []Finding) {
	for line := range strings.Lines(text) {
		if m := findingLine().FindStringSubmatch(strings.TrimRight(line, "\r\n")); m != nil && !notFinding().MatchString(m[3]) {
			findings = append(findings, Finding{File: m[1], Line: m[2], Message: m[3]})
		}
	}
	return findings
}

// sourcesIn returns the files of a job's copy that lie within paths and have one of the endings.
func (p Project) sourcesIn(job Job, paths []string, endings ...string) []string {
	return lists.Distinct(lists.Keep(slices.Concat(job.Changed, p.Files), func(file string) bool {
		return hasEnding(file, endings...) && subpath.WithinAny(file, paths) && exists(job.Root, file)
	}))
}

// withFiles is words, but empty if there are no files.
func withFiles(command string, files []string) string {
	if len(files) == 0 {
		return ""
	}
	return words(command, collect(files, func(file string) string {
		if strings.HasPrefix(file, "-") {
			return "./" + file
		}
		return file
	})...)
}
