package batch

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/jobs/batch/jobfile"
)

// outOfScope says which of the files the job may not change, or is empty.
func outOfScope(job jobfile.Job, protected, files []string) string {
	if outside := lists.Keep(files, func(name string) bool { return !job.Allows(name) }); outside != nil {
		return "changed paths outside its scope: " + listSome(outside)
	}
	if checks := lists.Keep(files, func(name string) bool { return slices.Contains(protected, name) }); checks != nil {
		return "changed its own checks, which `paths` does not list: " + listSome(checks)
	}
	return ""
}

// protectedChecks returns the tests and scripts in dir that the job's checks
// name. A job may change them if its paths allow that, or if its task is about
// them and not about making them pass.
func protectedChecks(job jobfile.Job, dir string) []string {
	if len(job.Paths) > 0 || job.Flaky {
		return nil
	}
	named := wordsOf(strings.Join(job.Verify, " "))
	if slices.Contains(named, "make") {
		named = append(named, makefile)
	}
	task := wordsOf(job.Task)
	toPass := slices.ContainsFunc(task, func(word string) bool { return strings.HasPrefix(strings.ToLower(word), "pass") })
	return lists.Keep(checksAmong(named), func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && !info.IsDir() && (toPass || !slices.Contains(task, name))
	})
}

const makefile = "Makefile"

// checksAmong returns the files whose names say that they take part in checking.
func checksAmong(files []string) []string {
	return lists.Keep(files, func(name string) bool {
		base := path.Base(name)
		isCheckWord := func(word string) bool {
			return slices.Contains([]string{"check", "checks", "test", "tests", "verify", "validate", "lint", "ci"}, word)
		}
		isScript := path.Ext(base) == ".sh" || path.Ext(base) == "" || path.Dir(name) == "." || path.Dir(name) == "scripts"
		return index.IsTestFile(name) || base == "conftest.py" || base == makefile ||
			isScript && slices.ContainsFunc(strings.FieldsFunc(base, unicode.IsPunct), isCheckWord)
	})
}

// wordsOf returns what may be paths in a command or a sentence, each once.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`;|&()<>=:,", r) })
	for i, word := range words {
		words[i] = path.Clean(strings.TrimRight(word, ".?!"))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func listSome(names []string) string { return lists.Some(names, ", ", 10) }
