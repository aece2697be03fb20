package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/disk"
)

// cache is a place to which a toolchain writes in ordinary work. Folders of
// installed programs, such as ~/.cargo/bin, are left out: what is put there runs
// later, outside the sandbox.
type cache struct {
	path string
	// program, if it is installed, will want to create the folder.
	program string
}

type caches []cache

func toolchainCaches() caches {
	home := os.Getenv("HOME")
	place := func(variable, underHome string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(home, underHome))
	}
	cargo := place("CARGO_HOME", ".cargo")
	data := place("XDG_DATA_HOME", ".local/share")
	goConfig := filepath.Join(place("XDG_CONFIG_HOME", ".config"), "go")
	goEnv := goSettings(cmp.Or(os.Getenv("GOENV"), filepath.Join(goConfig, "env")))
	goPath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), filepath.Join(home, "go")), ":")

	all := caches{
		{place("XDG_CACHE_HOME", ".cache"), "sh"}, // pip, uv, poetry, go, yarn and many more
		{filepath.Join(goPath, "pkg"), "go"},
		{goEnv("GOMODCACHE"), "go"},
		{goEnv("GOCACHE"), "go"},
		{path: goEnv("GOTMPDIR")},
		{path: filepath.Join(goConfig, "telemetry")},
		{cmp.Or(os.Getenv("NPM_CONFIG_CACHE"), place("npm_config_cache", ".npm")), "npm"},
		{filepath.Join(data, "pnpm/store"), "pnpm"},
		{filepath.Join(home, ".yarn/berry"), "yarn"},
		{filepath.Join(home, ".bun/install/cache"), "bun"},
		{filepath.Join(cargo, "registry"), "cargo"},
		{filepath.Join(cargo, "git"), "cargo"},
		{path: filepath.Join(cargo, ".package-cache")},
		{path: filepath.Join(cargo, ".package-cache-mutate")},
		{os.Getenv("CARGO_TARGET_DIR"), "cargo"},
		{filepath.Join(home, ".m2/repository"), "mvn"},
		{filepath.Join(home, ".m2/wrapper"), "mvn"},
		{place("GRADLE_USER_HOME", ".gradle"), "gradle"},
		{filepath.Join(home, ".nuget"), "dotnet"},
		{os.Getenv("PIP_CACHE_DIR"), "sh"},
		{os.Getenv("UV_CACHE_DIR"), "uv"},
		{filepath.Join(data, "virtualenvs"), "pipenv"},
		{path: filepath.Join(data, "virtualenv")},
		{path: filepath.Join(home, ".ivy2")},
		{path: place("CCACHE_DIR", ".ccache")},
	}
	return slices.DeleteFunc(all, func(c cache) bool { return !filepath.IsAbs(c.path) })
}

// goSettings reads variables as the go command does, including `go env -w`.
func goSettings(file string) func(name string) string {
	data, _ := os.ReadFile(file)
	return func(name string) string {
		_, rest, _ := strings.Cut("\n"+string(data), "\n"+name+"=")
		written, _, _ := strings.Cut(rest, "\n")
		return cmp.Or(os.Getenv(name), written)
	}
}

func (all caches) paths() []string {
	var paths []string
	for _, c := range all {
		paths = append(paths, c.path)
	}
	return paths
}

// create makes the missing folders that a confined toolchain could not make for
// itself. If that fails, the toolchain would have failed too, and will say so.
func (all caches) create(workspace string, writable []string) {
	for _, c := range all {
		if c.program == "" || exists(c.path) || !slices.Contains(writable, disk.WithoutLinks(c.path)) {
			continue
		}
		wrapper := filepath.Join(workspace, c.program+"w") // mvnw, gradlew
		if _, err := exec.LookPath(c.program); err == nil || exists(wrapper) {
			_ = os.MkdirAll(c.path, 0o755)
		}
	}
}
