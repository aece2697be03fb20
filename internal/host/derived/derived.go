// Package derived knows the names of the files that tools make and people do
// not write: caches, installed packages and build output. It judges by name
// alone. A caller that knows more, such as that git tracks a file, goes by that.
package derived

import (
	"path"
	"slices"
	"strings"
)

const virtualEnvMark = "pyvenv.cfg"

var (
	cacheFolders      = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox"}
	dependencyFolders = []string{"node_modules", ".venv"}
	environmentMarks  = []string{virtualEnvMark, "conda-meta"}

	outputFolders = []string{
		"CMakeFiles", "htmlcov", ".eggs", ".gradle", ".hypothesis", ".next", ".nyc_output", "autom4te.cache",
		".nuxt", ".svelte-kit", ".angular", ".parcel-cache", ".dart_tool", ".stack-work", ".zig-cache",
	}
	buildFolders = []string{"build", "_build", "dist", "target", "coverage"}
	projectFiles = []string{
		"setup.py", "pyproject.toml", "package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts",
		"CMakeLists.txt", "Makefile",
	}

	compiledExtensions = []string{".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".pyc", ".pyo", ".rlib", ".gcda", ".gcno"}
	outputExtensions   = []string{".tsbuildinfo", ".orig", ".rej", ".swp"}
	outputFiles        = []string{".coverage", ".DS_Store", ".eslintcache", ".phpunit.result.cache", "CMakeCache.txt", "nohup.out"}
)

// Folders returns the names for which IsCache or IsDependencies holds.
func Folders() []string { return slices.Concat(dependencyFolders, cacheFolders) }

// IsCache reports whether a path names a folder that its tool rebuilds when it is missing.
func IsCache(name string) bool { return slices.Contains(cacheFolders, path.Base(name)) }

// IsDependencies reports whether a path names a folder of installed packages.
func IsDependencies(name string) bool { return slices.Contains(dependencyFolders, path.Base(name)) }

// InPackage reports whether a path lies in an installed package, or in an environment whose mark exists.
func InPackage(name string, exists func(file string) bool) bool {
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		if IsDependencies(dir) || path.Base(dir) == "site-packages" ||
			slices.ContainsFunc(environmentMarks, func(mark string) bool { return exists(path.Join(dir, mark)) }) {
			return true
		}
	}
	return false
}

// MarksEnvironment reports whether the folder that holds a path is a virtualenv
// or a conda environment, whatever that folder is called.
func MarksEnvironment(name string) bool { return slices.Contains(environmentMarks, path.Base(name)) }

// IsVirtualEnv reports whether a folder is a Python virtualenv, by a mark that exists is asked about.
func IsVirtualEnv(dir string, exists func(file string) bool) bool {
	return exists(path.Join(dir, virtualEnvMark))
}

// IsOutputFolder reports whether a path names a folder that a build or a test
// run fills. A name such as build may hold source too, so it counts only beside
// a project file, which exists is asked about.
func IsOutputFolder(name string, exists func(file string) bool) bool {
	base := path.Base(name)
	if slices.Contains(outputFolders, base) || strings.HasSuffix(base, ".egg-info") {
		return true
	}
	return slices.Contains(buildFolders, base) &&
		slices.ContainsFunc(projectFiles, func(file string) bool { return exists(path.Join(path.Dir(name), file)) })
}

// IsCompiled reports whether a path names a binary file that a compiler writes.
func IsCompiled(name string) bool { return slices.Contains(compiledExtensions, path.Ext(name)) }

// IsOutputFile reports whether a path names a file that a compiler, a test run or an editor leaves behind.
func IsOutputFile(name string) bool {
	return IsCompiled(name) || slices.Contains(outputExtensions, path.Ext(name)) || slices.Contains(outputFiles, path.Base(name))
}
