package runner

import (
	"go/format"
	"path"
	"strings"

	"twa/internal/text/script"
)

// Fixer rewrites files without changing what they do: a formatter, or the safe fixes of a linter.
type Fixer struct {
	Name string
	Module
	// Command rewrites the files that follow it. Rewrite, if set, does the same to a text.
	Command string
	Rewrite func(text string) string
}

// Script returns the command for some files.
func (f Fixer) Script(files []string) string { return withFiles(f.Command, files) }

// Fixers returns those that the project has chosen and that are installed, in the order in which to run them.
func (p Project) Fixers() []Fixer {
	fixers := []Fixer{{Name: "gofmt", Module: Module{".", []string{".go"}}, Rewrite: gofmt}}
	for _, dir := range p.pythonProjects() {
		fixers = append(fixers, module{p, dir}.pythonFixers()...)
	}
	for _, dir := range p.foldersWith("package.json") {
		fixers = append(fixers, module{p, dir}.scriptFixers()...)
	}
	for _, dir := range p.foldersWith("Cargo.toml") {
		// A member that inherits its edition is formatted with its workspace.
		edition := tomlStrings(p.cargoTable(dir, "package")+"\n"+p.cargoTable(dir, "workspace.package"), "edition")
		if len(edition) > 0 && p.program("rustfmt") != "" {
			fixers = append(fixers, Fixer{Name: "rustfmt", Module: Module{dir, []string{".rs"}}, Command: words("rustfmt --edition", edition[0])})
		}
	}
	return fixers
}

func gofmt(text string) string {
	formatted, err := format.Source([]byte(text))
	if err != nil {
		return text
	}
	return string(formatted)
}

func (m module) pythonFixers() (fixers []Fixer) {
	ruff := m.file("ruff.toml") + m.file(".ruff.toml")
	// A formatter that needs no settings shows only where it is called.
	callers := m.file(".pre-commit-config.yaml") + m.file("Makefile") + m.file("tox.ini")
	usesRuffFormat := m.configures("[tool.ruff.format") || strings.Contains(ruff, "[format]") ||
		strings.Contains(callers, "ruff-format") || strings.Contains(callers, "ruff format")
	for _, tool := range []struct {
		name, args string
		chosen     bool
	}{
		{"ruff", " check --fix-only --no-unsafe-fixes --no-cache --force-exclude", ruff != "" || m.configures("[tool.ruff")},
		{"isort", " --filter-files", m.configures("[tool.isort", "[isort]") || m.hasAny(".isort.cfg")},
		{"ruff", " format --no-cache --force-exclude", usesRuffFormat},
		{"black", " --quiet", !usesRuffFormat && (m.configures("[tool.black") || strings.Contains(callers, "id: black"))},
	} {
		if !tool.chosen {
			continue
		}
		if program := m.pythonTool(tool.name); program != "" {
			name, _, _ := strings.Cut(tool.name+tool.args, " -")
			fixers = append(fixers, Fixer{Name: name, Module: Module{m.dir, []string{".py", ".pyi"}}, Command: program + tool.args})
		}
	}
	return fixers
}

func (m module) scriptFixers() (fixers []Fixer) {
	code := Module{m.dir, []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue"}}
	for _, tool := range []struct{ dependency, args string }{
		{"eslint", " --fix"}, {"oxlint", " --fix"}, {"@biomejs/biome", " check --write"}, {"prettier", " --write"}, {"oxfmt", " --write"},
	} {
		name := path.Base(tool.dependency)
		program := path.Join(m.dir, "node_modules/.bin", name)
		if m.has(program) && strings.Contains(m.file("package.json"), `"`+tool.dependency+`"`) {
			fixers = append(fixers, Fixer{Name: name, Module: code, Command: script.Quote(program) + tool.args})
		}
	}
	return fixers
}
