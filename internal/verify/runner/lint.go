package runner

import (
	"io"
	"path"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
)

// Linter finds faults without running the code.
type Linter struct {
	Name string
	// Command returns the command that checks files and folders in the tree at
	// root, or nothing if none of them is for this linter.
	Command func(paths []string, root string) string
	// SyntaxOnly marks a check that is too weak to settle a task about lint.
	SyntaxOnly bool

	dir string // the folder that the findings' paths start from
}

// Finding is one complaint of a linter.
type Finding struct {
	File    string
	Line    string
	Message string
}

func (f Finding) String() string { return f.File + ":" + f.Line + ": " + f.Message }

var (
	findingLine = lazy.Regexp(`^(?:vet: )?(.+?\.(?:pyi?|go)):(\d+)(?::\d+)?: (.+)$`)
	number      = lazy.Regexp(`\b\d+\b`)
)

// Key is the same for a finding before and after an edit that moves it.
func (f Finding) Key() string { return f.File + ": " + number().ReplaceAllString(f.Message, "") }

// Linters returns the installed linters that suit the project. Unless strict is
// set, a linter that the project has not configured reports only real errors.
func (p Project) Linters(strict bool) []Linter {
	var linters []Linter
	if linter, ok := p.pythonLinter(strict); ok {
		linters = append(linters, linter)
	}
	if p.program("go") != "" {
		for _, manifest := range p.manifests("go.mod") {
			linters = append(linters, goVet(module{p, path.Dir(manifest)}))
		}
	}
	return linters
}

// Parse reads the findings in a linter's output.
func (l Linter) Parse(r io.Reader) []Finding {
	output, _ := io.ReadAll(r) // what is cut off gives the findings that it holds
	var findings []Finding
	for line := range strings.Lines(string(output)) {
		if m := findingLine().FindStringSubmatch(strings.TrimRight(line, "\r\n")); m != nil {
			findings = append(findings, Finding{File: path.Join(l.dir, m[1]), Line: m[2], Message: m[3]})
		}
	}
	return findings
}

// sourcesIn returns the project's files with one of the endings that lie within paths and exist under root.
func (p Project) sourcesIn(root string, paths []string, endings ...string) []string {
	return lists.Keep(p.Files, func(file string) bool {
		return hasEnding(file, endings...) && subpath.WithinAny(file, paths) && exists(root, file)
	})
}
