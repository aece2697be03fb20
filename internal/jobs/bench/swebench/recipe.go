package swebench

import (
	"cmp"
	_ "embed"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/config"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
)

//go:embed recipes.yaml
var builtinRecipes []byte

// Recipe says how a repository's tests run. Python, PythonPath and Setup
// describe a local checkout: an instance's image has its own.
type Recipe struct {
	// Python is the interpreter that python, python3 and pytest stand for.
	Python string
	// PythonPath adds to that of earlier recipes. Relative folders are in the checkout.
	PythonPath []string
	Env        map[string]string
	// Setup is a script that readies a new checkout. {version} is the instance's.
	Setup string
	// Test is a script that runs {tests}, and Log names the format of its output.
	Test string
	Log  string
	// EvalScript is the instance's, unless the user has named a test command. In its image, it replaces Test.
	EvalScript string
}

// Recipes are layers of recipes, each by "*", "owner/name" or "owner/name@version".
type Recipes []map[string]Recipe

// LoadRecipes lays a default interpreter and then a user's file over the
// built-in recipes. Either may be empty.
func LoadRecipes(python, path string) (Recipes, error) {
	document, err := config.ParseDocument("recipes.yaml", builtinRecipes)
	if err != nil {
		return nil, err
	}
	builtin, err := readRecipes(document, "")
	if err != nil {
		return nil, err
	}
	if python, err = bench.FindPython(python, "."); err != nil {
		return nil, err
	}
	recipes := Recipes{builtin, {"*": {Python: python}}}
	if path == "" {
		return recipes, nil
	}
	if document, err = config.ReadDocument(path); err != nil {
		return nil, err
	}
	own, err := readRecipes(document, filepath.Dir(path))
	return append(recipes, own), err
}

func readRecipes(document config.Node, dir string) (map[string]Recipe, error) {
	entries, err := document.Entries()
	if err != nil {
		return nil, err
	}
	recipes := map[string]Recipe{}
	for _, entry := range entries {
		if recipes[strings.ToLower(entry.Key())], err = readRecipe(entry, dir); err != nil {
			return nil, err
		}
	}
	return recipes, nil
}

func readRecipe(entry config.Node, dir string) (r Recipe, err error) {
	text := func(into *string) func(config.Node) error {
		return func(n config.Node) (err error) { *into, err = n.Verbatim(); return err }
	}
	err = entry.Fields(map[string]func(config.Node) error{
		"python": text(&r.Python), "setup": text(&r.Setup), "test": text(&r.Test), "log": text(&r.Log),
		"pythonpath": func(n config.Node) (err error) { r.PythonPath, err = n.Texts(); return err },
		"env":        r.readEnv,
	})
	if err != nil {
		return r, err
	}
	if r.Python, err = bench.FindPython(r.Python, dir); err == nil && r.Log != "" {
		_, err = runnerNamed(r.Log)
	}
	if err != nil {
		return r, entry.Errorf("%w", err)
	}
	return r, nil
}

func (r *Recipe) readEnv(n config.Node) error {
	variables, err := n.Entries()
	if err != nil {
		return err
	}
	r.Env = map[string]string{}
	for _, variable := range variables {
		if r.Env[variable.Key()], err = variable.Verbatim(); err != nil {
			return err
		}
	}
	return nil
}

// For merges the recipes that apply to an instance.
func (layers Recipes) For(in Instance) Recipe {
	merged := Recipe{Env: map[string]string{}}
	repo := strings.ToLower(in.Repo)
	for i, layer := range layers {
		for _, name := range []string{"*", repo, repo + "@" + string(in.Version)} {
			merged.overlay(layer[name])
		}
		if _, known := layer[repo]; i == 0 { // what a row says beats the built-in recipes, and not the user's
			merged.overlay(in.recipe(known))
		}
	}
	merged.overlay(Recipe{Test: in.TestCommand, Log: in.LogFormat})
	merged.Setup = strings.ReplaceAll(merged.Setup, "{version}", cmp.Or(strings.Map(versionRune, string(in.Version)), "0"))
	return merged
}

func (r *Recipe) overlay(top Recipe) {
	r.Python, r.Setup, r.Log = cmp.Or(top.Python, r.Python), cmp.Or(top.Setup, r.Setup), cmp.Or(top.Log, r.Log)
	if top.Test != "" || top.EvalScript != "" {
		r.Test, r.EvalScript = cmp.Or(top.Test, r.Test), top.EvalScript
	}
	r.PythonPath = append(r.PythonPath, top.PythonPath...)
	maps.Copy(r.Env, top.Env)
}

// recipe is what the row says of its tests. A checkout runs only the tests of its script, whose other lines
// need the image. For a known repository it keeps the built-in command, since theirs may need the image too.
func (in Instance) recipe(known bool) Recipe {
	r := Recipe{EvalScript: in.EvalScript, Log: logFormat(in.LogParser)}
	if tests, _ := betweenMarks(in.EvalScript); !known {
		r.Test = tests
	}
	if strings.EqualFold(in.Language, "go") && r.Test == "" {
		r.Test, r.Log = "go test -v {tests}", "go"
	}
	return r
}

// versionRune drops what could make a version more than a word of a script.
func versionRune(r rune) rune {
	if r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
		return r
	}
	return -1
}

func (r Recipe) variables() []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		env = append(env, name+"="+r.Env[name])
	}
	return env
}

func (r Recipe) pythonPath(place isolate.Place) string {
	var folders []string
	for _, folder := range r.PythonPath {
		if filepath.IsAbs(folder) {
			folders = append(folders, folder)
		} else if _, err := os.Stat(filepath.Join(place.Dir, folder)); err == nil {
			folders = append(folders, filepath.Join(place.Workspace(), folder))
		}
	}
	return "PYTHONPATH=" + strings.Join(folders, ":")
}
