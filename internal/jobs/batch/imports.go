package batch

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
	"twa/internal/host/disk"
)

var (
	failedImport = lazy.Regexp(`(?:No module named|Cannot find (?:module|package)) '(@?\w[\w/-]*)'`)
	// aboutImports matches a task that may be to write, move or drop a module that it does not name.
	aboutImports = lazy.Regexp(`(?i)\b(?:import|module|packag|dependenc)`)
)

// unaskedImport returns a module that an output lacks and that the task does not name, and the words that say so.
func (w *worker) unaskedImport(output string) (module, line string) {
	found := failedImport().FindStringSubmatch(output)
	const distinctive = 4 // so long a name counts inside a word too, as greet does in "greeting"
	if found == nil || speaksOf(w.job.Task, found[1]) ||
		len(found[1]) >= distinctive && strings.Contains(strings.ToLower(w.job.Task), strings.ToLower(found[1])) {
		return "", ""
	}
	return found[1], found[0]
}

// missingDependency returns a failed import, with the evidence that it is of a package to install.
// With no such evidence, the import may be the very fault that the job is to mend.
func (w *worker) missingDependency(o outcome) string {
	module, line := w.unaskedImport(o.output)
	if module == "" || o.passed() {
		return ""
	}
	if manifest := declaredIn(w.Site.Place.Dir, module); manifest != "" {
		return fmt.Sprintf("%s, which %s lists", line, manifest)
	}
	inVirtualEnv := "*/lib/python*/site-packages/" + module
	for _, pattern := range []string{"node_modules/" + module, inVirtualEnv, inVirtualEnv + ".py"} {
		if found, _ := fs.Glob(os.DirFS(w.job.Repo), pattern); found != nil { // a module's name has no wildcard
			return fmt.Sprintf("%s, which you have in %s", line, found[0])
		}
	}
	if importer := w.fixedImporter(o, module); importer != "" {
		return fmt.Sprintf("%s, which %s imports and the task does not name", line, importer)
	}
	return ""
}

// declaredIn returns the file in which the project in dir lists a package.
func declaredIn(dir, module string) string {
	name := strings.ReplaceAll(regexp.QuoteMeta(module), "_", "[-_]")
	declared := regexp.MustCompile(`(?im)(?:^[\s-]*|["'])(?:py|python-)?` + name + `(?:\s*$|\s*[=<>~!]|\[|":|["']\s*[,\]])`)
	for _, pattern := range []string{
		"*requirements*", "requirements/*", "pyproject.toml", "setup.cfg", "Pipfile", "environment.y*ml", "package.json",
	} {
		manifests, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, manifest := range manifests {
			if declared.MatchString(textOf(dir, manifest)) {
				return manifest
			}
		}
	}
	return ""
}

// fixedImporter returns what imports a module although the job may not change it: the command, or a file of the traceback.
// Only writing the module could then pass the check, so it returns nothing if there is a sign that the job is to.
func (w *worker) fixedImporter(o outcome, module string) string {
	if aboutImports().MatchString(w.job.Task) || speaksOf(strings.Join(w.job.Paths, " "), module) {
		return ""
	}
	name := regexp.QuoteMeta(module)
	imports := regexp.MustCompile(`\b(?:import|from|require\() ?['"]?` + name + `\b`)
	uses := regexp.MustCompile(`\b` + name + `(?:\.|[\w.]* import \(?\s*)(\w+(?:,\s*\w+)*)`)
	asksForItsNames := func(text string) bool {
		return slices.ContainsFunc(uses.FindAllStringSubmatch(text, -1), func(use []string) bool {
			return slices.ContainsFunc(word().FindAllString(use[1], -1), func(used string) bool { return speaksOf(w.job.Task, used) })
		})
	}
	if imports.MatchString(o.command) && !asksForItsNames(o.command) {
		return "the command"
	}
	for _, file := range wordsOf(o.output) {
		isTest := checksAmong([]string{file}) != nil
		if w.job.Allows(file) && (!isTest || len(w.job.Paths) > 0) {
			continue
		}
		text := textOf(w.Site.Place.Dir, file)
		if imports.MatchString(text) && !asksForItsNames(text) && (!isTest || index.TestSubject(file) != module) {
			return file
		}
	}
	return ""
}

// stillLacks returns the failed import that an attempt has left as it was. A model that could mend it would have.
func (w *worker) stillLacks(feedback string) string {
	module, line := w.unaskedImport(feedback)
	if before, _ := w.unaskedImport(w.Opening); module != before || aboutImports().MatchString(w.job.Task) {
		return ""
	}
	return line
}

// textOf returns nothing for what is not a small plain file in dir.
func textOf(dir, name string) string {
	if !filepath.IsLocal(name) {
		return ""
	}
	state, _ := disk.Load(filepath.Join(dir, name), 1<<20)
	return state.Data
}
