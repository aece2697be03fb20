package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

// Uses reports whether one of the files belongs to a crate that this one depends on, directly or not.
func (r cargo) Uses(files []string) bool {
	for found, i := []string{r.dir}, 0; i < len(found); i++ {
		crate := cargo{module{r.Project, found[i]}}
		if i > 0 && slices.ContainsFunc(files, crate.Owns) {
			return true
		}
		found = lists.Distinct(append(found, crate.dependencies()...))
	}
	return false
}

// dependencies returns the folders that the crate's manifest names, and those
// that a workspace above it gives to a name that the manifest has.
func (r cargo) dependencies() (dirs []string) {
	own := r.read(path.Join(r.dir, "Cargo.toml"))
	for dir := r.dir; ; dir = path.Dir(dir) {
		for name, target := range cargoPaths(r.read(path.Join(dir, "Cargo.toml"))) {
			if dir == r.dir || slices.Contains(cargoKey().FindAllString(own, -1), name) {
				dirs = append(dirs, path.Join(dir, target))
			}
		}
		if dir == "." {
			return lists.Keep(dirs, func(dir string) bool { return slices.Contains(r.Files, path.Join(dir, "Cargo.toml")) })
		}
	}
}

var (
	cargoKey   = lazy.Regexp(`[\w-]+`)
	cargoEntry = lazy.Regexp(`^\s*(?:\[.*\.([\w-]+)\]|"?([\w-]+)"?(?:\.|\s*=\s*\{))`)
	cargoPath  = lazy.Regexp(`\bpath\s*=\s*["']([^"']+)`)
)

// cargoPaths returns the paths in a manifest, by the table or key that holds each.
func cargoPaths(manifest string) map[string]string {
	paths, name := map[string]string{}, ""
	for line := range strings.Lines(manifest) {
		if m := cargoEntry().FindStringSubmatch(line); m != nil {
			name = m[1] + m[2]
		} else if strings.HasPrefix(line, "[") {
			name = "" // the path of a target is no dependency
		}
		if m := cargoPath().FindStringSubmatch(line); m != nil && name != "" {
			paths[name] = m[1]
		}
	}
	return paths
}
