package derived

import "testing"

func TestNamesAreJudgedByTheirLastPart(t *testing.T) {
	beside := func(name string) bool {
		return IsOutputFolder(name, func(file string) bool { return file == "web/package.json" })
	}
	for kind, c := range map[string]struct {
		holds   func(string) bool
		yes, no []string
	}{
		"cache":         {IsCache, []string{"__pycache__", "a/b/.ruff_cache"}, []string{"cache", "__pycache__/a.py", "node_modules"}},
		"dependencies":  {IsDependencies, []string{"web/node_modules", ".venv"}, []string{"venv", "vendor"}},
		"environment":   {MarksEnvironment, []string{"env/pyvenv.cfg", "conda-meta"}, []string{"setup.cfg"}},
		"output folder": {beside, []string{"web/dist", "src/a.egg-info", "htmlcov"}, []string{"dist", "web/src/build", "web/src"}},
		"output file":   {IsOutputFile, []string{"a/b.o", "a.py.orig", "sub/.coverage"}, []string{"a.go", ".coveragerc", "lib.so/a.c"}},
	} {
		for _, name := range c.yes {
			if !c.holds(name) {
				t.Errorf("%s is not taken for: %s", name, kind)
			}
		}
		for _, name := range c.no {
			if c.holds(name) {
				t.Errorf("%s is taken for: %s", name, kind)
			}
		}
	}
}
