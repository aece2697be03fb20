package swebench

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

// runner is a kind of test runner: how it is told what to run, and what it prints.
type runner struct {
	name    string
	parse   func(io.Reader) testlog.Log
	targets func(in Instance, testFiles []string) []string
}

func runnerNamed(name string) (runner, error) {
	var names []string
	for _, r := range []runner{
		{"pytest", testlog.Pytest, pytestTargets},
		{"django", testlog.Unittest, moduleTargets("tests/")},
		{"unittest", testlog.Unittest, moduleTargets("")},
		{"sympy", testlog.SymPy, pythonTargets},
		{"go", testlog.Go, packageTargets},
		{"javascript", testlog.JavaScript, fileTargets},
		{"cargo", testlog.Cargo, fileTargets},
		{"maven", testlog.Maven, fileTargets},
	} {
		if r.name == name {
			return r, nil
		}
		names = append(names, r.name)
	}
	return runner{}, fmt.Errorf("unknown log format %q: use one of %s", name, strings.Join(names, ", "))
}

// command fills in {tests}.
func (r runner) command(template string, in Instance, testFiles []string, exists func(file string) bool) string {
	targets := r.targets(in, testFiles)
	// A list may name tests that another test ran in a folder of its own. With no target, pytest would run all.
	if kept := lists.Keep(lists.Distinct(targets), exists); r.name == "pytest" && kept != nil {
		targets = kept
	}
	slices.Sort(targets)
	targets = slices.Compact(targets)
	for i, target := range targets {
		targets[i] = script.Quote(target)
	}
	return strings.ReplaceAll(template, "{tests}", strings.Join(targets, " "))
}

func fileTargets(_ Instance, testFiles []string) []string { return slices.Clone(testFiles) }

func pythonTargets(_ Instance, testFiles []string) []string {
	return lists.Keep(testFiles, func(file string) bool { return path.Ext(file) == ".py" })
}

// pytestTargets goes by the listed tests, since a test patch may hold only their data.
func pytestTargets(in Instance, testFiles []string) []string {
	var files []string
	for _, name := range slices.Concat(in.FailToPass, in.PassToPass) {
		if file, _, ok := strings.Cut(name, "::"); ok {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return pythonTargets(in, testFiles)
	}
	return files
}

func moduleTargets(root string) func(Instance, []string) []string {
	return func(in Instance, testFiles []string) []string {
		var modules []string
		for _, file := range pythonTargets(in, testFiles) {
			if name, ok := strings.CutPrefix(strings.TrimSuffix(file, ".py"), root); ok {
				modules = append(modules, strings.ReplaceAll(name, "/", "."))
			}
		}
		return modules
	}
}

func packageTargets(_ Instance, testFiles []string) []string {
	var packages []string
	for _, file := range testFiles {
		if strings.HasSuffix(file, "_test.go") {
			packages = append(packages, "./"+path.Dir(file))
		}
	}
	if len(packages) == 0 {
		return []string{"./..."}
	}
	return packages
}

// patchedFiles lists the paths that a patch in git's format touches, under old names and new.
func patchedFiles(patch string) []string {
	var files []string
	add := func(name, prefix string) {
		name, _, _ = strings.Cut(name, "\t")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if name, ok := strings.CutPrefix(name, prefix); ok && !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	inHeader := true
	for line := range strings.SplitSeq(patch, "\n") {
		if pair, ok := strings.CutPrefix(line, "diff --git "); ok {
			// Only this line names a file that is empty or binary.
			if old, renamed := pair[:len(pair)/2], pair[min(len(pair), len(pair)/2+1):]; strings.Replace(old, "a/", "b/", 1) == renamed {
				add(old, "a/")
			}
			inHeader = true
		}
		inHeader = inHeader && !strings.HasPrefix(line, "@@ ")
		for _, mark := range [][2]string{{"--- ", "a/"}, {"+++ ", "b/"}, {"rename from ", ""}, {"rename to ", ""}} {
			if name, ok := strings.CutPrefix(line, mark[0]); ok && (inHeader || mark[0] == "+++ ") {
				add(name, mark[1])
			}
		}
	}
	return files
}
