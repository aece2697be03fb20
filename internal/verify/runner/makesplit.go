package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/text/script"
)

var (
	cmakeTestCall = lazy.Regexp(`(?i)\b(?:add_test|set_tests_properties|\w+_discover_tests|gtest_add_tests|` +
		`set_property\s*\(\s*TEST\b)[^)]*\)|NDEBUG|CMAKE_BUILD_TYPE.*`)
	cmakeBareTest = lazy.Regexp(`(?i)add_test\s*\(\s*(?:NAME\s+\S+\s+COMMAND|[^\s)]+)\s+(?:\$<TARGET_FILE:)?([\w.-]+)>?\s*` +
		`(?:\)|WORKING_DIR)|_discover_tests\s*\(\s*([\w.-]+)`)
	cmakeExecutable = lazy.Regexp(`(?i)add_executable\s*\(\s*([\w.-]+)([^)]*)\)`)
	cMain           = lazy.Regexp(`(?m)\bmain\s*\(|^TEST(?:_F|_P|_CASE)?\(`)
	buildWord       = lazy.Regexp(`[\w-]+`)
)

func isBuildFile(file string) bool {
	return path.Base(file) == "CMakeLists.txt" || slices.Contains(makefileNames, path.Base(file))
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// testPrograms returns the stems of the files from which a build file makes programs
// that it runs with no arguments, and that therefore judge the code themselves.
func testPrograms(file, text string) (stems []string) {
	if path.Base(file) == "CMakeLists.txt" {
		programs := collect(cmakeBareTest().FindAllStringSubmatch(text, -1), func(m []string) string { return m[1] + m[2] })
		for _, m := range cmakeExecutable().FindAllStringSubmatch(text, -1) {
			if slices.Contains(programs, m[1]) && !strings.Contains(text, "PASS_REGULAR_EXPRESSION") {
				stems = append(stems, collect(strings.Fields(strings.ReplaceAll(m[2], `"`, "")), stem)...)
			}
		}
		return stems
	}
	target := testTarget(text)
	needs, _ := makeRules(text)
	for _, call := range script.Calls(makeScript(text, target)) {
		words := slices.DeleteFunc(call.Words, func(word string) bool { return slices.Contains(interpreters, word) })
		if target != "" && len(words) == 1 {
			stems = slices.Concat(stems, []string{stem(words[0])}, collect(append(needs[path.Clean(words[0])], needs[target]...), stem))
		}
	}
	return stems
}

var interpreters = []string{"sh", "bash", "python", "python3", "perl", "ruby", "lua", "php", "node"}

// isTestProgram reports whether a changed file is a test by what the build files do with it.
func (p Project) isTestProgram(change disk.Change) bool {
	text := change.Before.Data + change.After.Data
	isC := hasEnding(change.Path, cEndings()...)
	if isC && !cMain().MatchString(text) || !isC && !lists.AnyIn(stem(change.Path), []string{"test", "check"}) {
		return false
	}
	for _, file := range lists.Keep(p.Files, isBuildFile) {
		if slices.Contains(testPrograms(file, p.read(file)), stem(change.Path)) {
			return true
		}
	}
	return isC && slices.Contains([]string{"test", "testmain", "unittest"}, stem(change.Path))
}

// testDeclarations returns the part of a build file that says which tests run, and how.
func testDeclarations(file, text string) string {
	if path.Base(file) == "CMakeLists.txt" {
		return strings.Join(cmakeTestCall().FindAllString(text, -1), "")
	}
	if testTarget(text) == "" {
		return ""
	}
	return text // make names no tests, so one that a variable or a flag left out would not be missed
}

// buildChange is what a change adds to, and takes from, the files that a build file may list.
type buildChange struct {
	sources []disk.Change // new C and C++ files
	tests   []string      // the stems of tests that came or went
	// reshaped says that the old code cannot be built by the new build files.
	reshaped bool
}

// splitBuildFiles finds test programs, and the Makefiles and CMakeLists.txt in which tests were declared, changed or removed.
func (p Project) splitBuildFiles(changes []disk.Change, isTest func(string) bool, splits map[string]Split) {
	var b buildChange
	for _, change := range changes {
		isProgram := !isTest(change.Path) && !isBuildFile(change.Path) && p.isTestProgram(change)
		if isProgram {
			splits[change.Path] = allTests(change)
		}
		switch {
		case change.Before.Exists == change.After.Exists || !hasEnding(change.Path, cEndings()...):
		case isProgram || isTest(change.Path):
			b.tests = append(b.tests, stem(change.Path))
		case change.Before.Exists || cMain().MatchString(change.After.Data):
			b.reshaped = true
		default:
			b.sources = append(b.sources, change)
		}
	}
	for _, change := range changes {
		if isBuildFile(change.Path) && change.Before.Exists && change.After.Exists {
			b.split(change, isTest(change.Path), splits)
		}
	}
}

func namesAny(text string, stems []string) bool {
	return slices.ContainsFunc(buildWord().FindAllString(text, -1), func(word string) bool { return slices.Contains(stems, word) })
}

// split counts a build file as tests, but for the lines that list new sources. The old code gets
// those sources empty, so that a test fails there only if it needs what they hold.
func (b buildChange) split(change disk.Change, amongTests bool, splits map[string]Split) {
	before, after := change.Before.Data, change.After.Data
	if !amongTests && testDeclarations(change.Path, before) == testDeclarations(change.Path, after) && !namesAny(before+after, b.tests) {
		return
	}
	split := Split{Code: change, NewTests: change.After, OldTests: change.Before}
	stems := collect(b.sources, func(source disk.Change) string { return stem(source.Path) })
	split.OldTests.Data = withSomeEdits(before, after, func(line string) bool { return namesAny(line, stems) && !namesAny(line, b.tests) })
	if b.reshaped {
		split.NewTests = change.Before
	}
	splits[change.Path] = split
	for _, source := range lists.Keep(b.sources, func(source disk.Change) bool { return !hasEnding(source.Path, ".h", ".hpp") }) {
		empty := source.After
		empty.Data = "typedef int twa_empty_file;\n" // ISO C forbids a file with nothing in it
		splits[source.Path] = Split{Code: source, NewTests: empty, OldTests: source.After}
	}
}

// withSomeEdits returns the old text, with the wanted lines of the new text in the place of those that they replace.
func withSomeEdits(before, after string, wanted func(line string) bool) string {
	oldLines, newLines := strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")
	removed, added := disk.ChangedLines(before, after)
	var out []string
	for i, j := 0, 0; i <= len(oldLines) && j <= len(newLines); i, j = i+1, j+1 {
		var gone, come []string
		for ; len(removed) > 0 && removed[0] == i+1; i, removed = i+1, removed[1:] {
			gone = append(gone, oldLines[i])
		}
		for ; len(added) > 0 && added[0] == j+1; j, added = j+1, added[1:] {
			come = append(come, newLines[j])
		}
		if come = lists.Keep(come, wanted); len(come) == 0 {
			come = gone
		}
		out = append(append(out, come...), oldLines[i:min(i+1, len(oldLines))]...)
	}
	return strings.Join(out, "")
}
