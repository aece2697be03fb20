package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

// Setup describes all that decides whether the probe of the module in dir succeeds,
// short of the project's own code: the Pythons, what is installed for them, and the settings.
func (p Project) Setup(dir string) string {
	m := module{p, dir}
	var text strings.Builder
	for _, py := range m.interpreters() {
		for _, name := range append(lists.Keep(p.searchPath(py), filepath.IsAbs), py.path) {
			// A folder's time changes when a package is installed in it or removed.
			if info, err := os.Stat(name); err == nil {
				fmt.Fprintln(&text, name, info.ModTime().UnixNano())
			}
		}
	}
	return text.String() + m.pytestConfig() + m.conftests() + m.file("manage.py")
}

// conftests returns the text of those that pytest loads as it starts.
func (m module) conftests() string {
	return m.file("conftest.py") + "\n" + m.file("tests/conftest.py") + "\n" + m.file("test/conftest.py")
}

var (
	importedModule = lazy.Regexp(`(?m)^(?:import|from) +(\w+)`)
	addoptsSetting = lazy.Regexp(`addopts *=.*(?:\n[ \t"'].*)*`)
	option         = lazy.Regexp(`[\s"'=](--?\w[\w-]*)`)
	builtInOption  = lazy.Regexp(`^(?:-[qvsxl]+|-r\w*|-[mkW]|--(?:quiet|verbose|strict.*|tb|doctest-modules|import-mode|color|` +
		`durations|maxfail|showlocals|ignore|ignore-glob|deselect|ds|capture))$`)
	commonModule = lazy.Regexp(`^(?:__future__|asyncio|collections|contextlib|copy|dataclasses|datetime|decimal|functools|importlib|` +
		`io|itertools|json|logging|math|os|pathlib|pytest|random|re|shutil|socket|sqlite3|subprocess|sys|tempfile|textwrap|threading|` +
		`time|types|typing|unittest|uuid|warnings)$`)
)

// mayLackSomething reports whether the settings or the conftest files ask for
// a plugin or a module that is not plainly there.
func (r pytest) mayLackSomething() bool {
	conftests := r.conftests()
	if strings.Contains(conftests, "pytest_plugins") || slices.ContainsFunc(importedModule().FindAllStringSubmatch(conftests, -1), func(m []string) bool {
		return !commonModule().MatchString(m[1]) && !r.installed(r.interpreter, m[1])
	}) {
		return true
	}
	return slices.ContainsFunc(option().FindAllStringSubmatch(addoptsSetting().FindString(r.pytestConfig()), -1), func(m []string) bool {
		return !builtInOption().MatchString(m[1]) && (!strings.HasPrefix(m[1], "--cov") || !r.installed(r.interpreter, "pytest_cov"))
	})
}
