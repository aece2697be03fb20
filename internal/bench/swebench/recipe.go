package swebench

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"twa/internal/bench"
	"twa/internal/isolate"
)

//go:embed recipes.yaml
var builtinRecipes []byte

// Recipe says how a repository's tests run. Python, PythonPath and Setup
// describe a local checkout: an instance's image has its own.
type Recipe struct {
	// Python is the interpreter that python, python3 and pytest stand for.
	Python string `yaml:"python"`
	// PythonPath adds to that of earlier recipes. Relative folders are in the checkout.
	PythonPath []string          `yaml:"pythonpath"`
	Env        map[string]string `yaml:"env"`
	// Setup is a script that readies a new checkout. {version} is the instance's.
	Setup string `yaml:"setup"`
	// Test is a script that runs {tests}, and Log names the format of its output.
	Test string `yaml:"test"`
	Log  string `yaml:"log"`
}

// Recipes are layers of recipes, each by "*", "owner/name" or "owner/name@version".
type Recipes []map[string]Recipe

// LoadRecipes lays a default interpreter and then a user's file over the
// built-in recipes. Either may be empty.
func LoadRecipes(python, path string) (Recipes, error) {
	builtin, err := parseRecipes(builtinRecipes, "")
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
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	own, err := parseRecipes(data, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return append(recipes, own), nil
}

func parseRecipes(data []byte, dir string) (map[string]Recipe, error) {
	var parsed map[string]Recipe
	if err := yaml.UnmarshalWithOptions(data, &parsed, yaml.Strict()); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	recipes := map[string]Recipe{}
	for name, recipe := range parsed {
		var err error
		if recipe.Python, err = bench.FindPython(recipe.Python, dir); err == nil && recipe.Log != "" {
			_, err = runnerNamed(recipe.Log)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		recipes[strings.ToLower(name)] = recipe
	}
	return recipes, nil
}

// For merges the recipes that apply to an instance.
func (layers Recipes) For(in Instance) Recipe {
	merged := Recipe{Env: map[string]string{}}
	repo := strings.ToLower(in.Repo)
	for _, layer := range layers {
		for _, name := range []string{"*", repo, repo + "@" + string(in.Version)} {
			r := layer[name]
			merged.Python, merged.Setup = cmp.Or(r.Python, merged.Python), cmp.Or(r.Setup, merged.Setup)
			merged.Test, merged.Log = cmp.Or(r.Test, merged.Test), cmp.Or(r.Log, merged.Log)
			merged.PythonPath = append(merged.PythonPath, r.PythonPath...)
			maps.Copy(merged.Env, r.Env)
		}
	}
	merged.Test, merged.Log = cmp.Or(in.TestCommand, merged.Test), cmp.Or(in.LogFormat, merged.Log)
	merged.Setup = strings.ReplaceAll(merged.Setup, "{version}", cmp.Or(strings.Map(versionRune, string(in.Version)), "0"))
	return merged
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
