package verify

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"twa/internal/verify/runner"
)

// absentLitter returns the caches and build products that a check may leave and
// that are not there yet. Nothing else is ever removed: any other new file may be the user's.
func absentLitter(project runner.Project) []string {
	names := []string{".pytest_cache", ".ruff_cache", ".mypy_cache", ".hypothesis", ".coverage", ".nyc_output"}
	for _, file := range project.Files {
		dir, name := path.Split(file)
		if path.Ext(name) == ".py" {
			names = append(names, dir+"__pycache__") // tests may start a Python with an environment of their own
		}
		switch name {
		case "Cargo.toml":
			names = append(names, dir+"target", dir+"Cargo.lock")
		case "package.json":
			names = append(names, dir+"node_modules") // Vitest makes one for its cache
		case "pom.xml":
			names = append(names, dir+"target")
		}
	}
	var absent []string
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		file := filepath.Join(project.Root, name)
		if _, err := os.Lstat(file); os.IsNotExist(err) {
			absent = append(absent, file)
		}
	}
	return absent
}
