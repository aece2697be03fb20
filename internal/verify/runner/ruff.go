package runner

import (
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

func (p Project) pythonLinter(strict bool) (Linter, bool) {
	if ruff := p.ruffProgram(); ruff != "" {
		return p.ruff(ruff, strict), true
	}
	interpreters := p.interpreters()
	if len(interpreters) == 0 {
		return Linter{}, false
	}
	return Linter{Name: "Python syntax check", SyntaxOnly: true, Command: func(paths []string, root string) string {
		files := p.sourcesIn(root, paths, ".py")
		if len(files) == 0 {
			return ""
		}
		return words(interpreters[0].command+" -c "+script.Quote(compileScript), files...)
	}}, true
}

func (p Project) ruffProgram() string {
	if env := p.virtualEnv(); env != "" && executable(filepath.Join(env, "bin", "ruff")) {
		return script.Quote(filepath.Join(env, "bin", "ruff"))
	}
	if p.program("ruff") != "" {
		return "ruff"
	}
	return ""
}

func (p Project) ruff(program string, strict bool) Linter {
	command := program + " check --no-fix --force-exclude --output-format=concise"
	if !strict && !p.configuresRuff() {
		command += " --isolated --select=E9,F7,F82" // syntax errors and undefined names
	}
	return Linter{Name: "ruff check", Command: func(paths []string, root string) string {
		paths = lists.Keep(paths, func(name string) bool { return len(p.sourcesIn(root, []string{name}, ".py", ".pyi")) > 0 })
		if len(paths) == 0 {
			return ""
		}
		return words(command, paths...)
	}}
}

func (p Project) configuresRuff() bool {
	return slices.ContainsFunc(p.manifests("ruff.toml", ".ruff.toml", "pyproject.toml"), func(file string) bool {
		return strings.HasSuffix(file, "ruff.toml") || strings.Contains(p.read(file), "[tool.ruff")
	})
}
