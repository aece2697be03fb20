package runner

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/text/script"
)

// compileScript stands in for ruff where that is not installed.
const compileScript = `import sys
for f in sys.argv[1:]:
    try: compile(open(f, "rb").read(), f, "exec")
    except SyntaxError as e: print("%s:%s: SyntaxError: %s" % (f, e.lineno or 1, e.msg))`

func (p Project) pythonLinters(strict bool) (linters []Linter) {
	root := module{p, "."}
	projects := p.pythonProjects()
	ruffs := collect(projects, func(dir string) string { return module{p, dir}.pythonTool("ruff") })
	if len(ruffs) > 0 {
		linters = append(linters, p.ruff(ruffs[0], strict))
	} else if interpreters := root.interpreters(); len(interpreters) > 0 {
		linters = append(linters, Linter{Name: "Python syntax check", Weak: true, Command: func(job Job, paths []string) string {
			return withFiles(interpreters[0].command+" -c "+script.Quote(compileScript), p.sourcesIn(job, paths, ".py"))
		}})
	}
	for _, dir := range projects {
		m := module{p, dir}
		if m.configures("[tool.mypy", "[mypy]") || m.hasAny("mypy.ini", ".mypy.ini") {
			linters = append(linters, m.typeChecker("mypy", m.mypyArgs))
		}
		if m.configures("[tool.pyright") || m.hasAny("pyrightconfig.json") {
			linters = append(linters, m.typeChecker("pyright", m.pyrightArgs))
		}
	}
	return linters
}

// pythonTool returns the command of a program in the module's environment or on the PATH, or nothing.
func (m module) pythonTool(name string) string {
	if env := m.virtualEnv(); env != "" && executable(filepath.Join(env, "bin", name)) {
		return script.Quote(filepath.Join(env, "bin", name))
	}
	if m.program(name) != "" {
		return name
	}
	return ""
}

func (m module) configures(sections ...string) bool {
	return lists.AnyIn(m.file("pyproject.toml")+m.file("setup.cfg"), sections)
}

func (m module) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return m.has(path.Join(m.dir, name)) })
}

func (p Project) ruff(program string, strict bool) Linter {
	command := program + " check --no-fix --no-cache --force-exclude --output-format=concise"
	configured := len(p.foldersWith("ruff.toml", ".ruff.toml")) > 0 ||
		slices.ContainsFunc(p.foldersWith("pyproject.toml"), func(dir string) bool { return module{p, dir}.configures("[tool.ruff") })
	if !strict && !configured {
		command += " --isolated --select=E9,F7,F82" // syntax errors and undefined names
	}
	return Linter{Name: "ruff check", Command: func(job Job, paths []string) string {
		return withFiles(command, lists.Keep(paths, func(name string) bool { return len(p.sourcesIn(job, []string{name}, ".py", ".pyi")) > 0 }))
	}}
}

// typeChecker checks the whole module, since a change can break the types of its callers.
func (m module) typeChecker(name string, args func(job Job, sources []string) []string) Linter {
	program := m.pythonTool(name)
	return Linter{Name: m.in(name), Missing: program == "", dir: m.dir, Command: func(job Job, paths []string) string {
		if !slices.ContainsFunc(paths, func(file string) bool { return file == "." || hasEnding(file, ".py", ".pyi") }) {
			return ""
		}
		return m.in(words(program, args(job, m.sourcesIn(job, []string{m.dir}, ".py"))...))
	}}
}

func (m module) mypyArgs(job Job, sources []string) []string {
	args := []string{"--no-pretty", "--no-color-output", "--no-error-summary", "--cache-dir", filepath.Join(job.Cache, "mypy", m.dir)}
	if env := m.virtualEnv(); env != "" {
		args = append(args, "--python-executable", filepath.Join(env, "bin", "python"))
	}
	settings := m.file("pyproject.toml") + m.file("setup.cfg") + m.file("mypy.ini") + m.file(".mypy.ini")
	for _, section := range []string{"tool.mypy", "mypy"} {
		if slices.ContainsFunc([]string{"files", "packages", "modules"}, func(key string) bool { return iniValue(settings, section, key) != nil }) {
			return args
		}
	}
	// Without a list of its own, mypy gets the packages and modules at the top of the source folder.
	source := m.sourceFolder(m.dir)
	return append(args, collect(sources, func(file string) string {
		name, inside := strings.CutPrefix(file, strings.TrimPrefix(source+"/", "./"))
		top, _, _ := strings.Cut(name, "/")
		if !inside || top != name && !m.has(path.Join(source, top, "__init__.py")) {
			return ""
		}
		return m.local(path.Join(source, top))
	})...)
}

func (m module) pyrightArgs(Job, []string) []string {
	if env := m.virtualEnv(); env != "" {
		return []string{"--pythonpath", filepath.Join(env, "bin", "python")}
	}
	return nil
}
