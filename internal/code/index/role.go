package index

import (
	"bytes"
	"path"
	"strings"

	"twa/internal/host/derived"
)

// Role is what a file is for. Lower roles are likelier to be what a search is after.
type Role uint8

// The roles.
const (
	Source    Role = iota // the project's own code
	Other                 // settings, templates and data
	Example               // examples and benchmarks
	Test                  // tests and their fixtures
	Doc                   // prose
	Vendored              // other people's code
	Generated             // build products, minified code, lock files and translations
)

func (r Role) String() string {
	return [...]string{"source", "other", "example", "test", "doc", "vendored", "generated"}[r]
}

// RoleOf classifies a slash-separated path relative to the workspace. File.Role
// knows more: it also sees the marks that generators leave in the text.
func RoleOf(file string) Role {
	dir, name := path.Split(file)
	if isGeneratedName(name) {
		return Generated
	}
	role := folderRole(dir, name)
	switch {
	case role == Vendored || role == Generated:
		return role
	case isVersionedScript(name):
		return Vendored
	case IsTestFile(file):
		return Test
	case role != Source:
		return role
	case isCode(name):
		return Source
	case isProse(name):
		return Doc
	}
	return Other
}

// folderRole returns the role that the outermost telling folder gives its files.
func folderRole(dir, name string) Role {
	depth := 0
	for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
		if derived.IsDependencies(folder) {
			return Vendored
		}
		switch folder {
		case "vendor", "_vendor", "vendored", "third_party", "thirdparty", "3rdparty", "site-packages",
			"extern", "cextern", "externals", "venv":
			return Vendored
		case "__generated__", "__snapshots__":
			return Generated
		case "tests", "__tests__", "__mocks__", "testdata", "testsuite", "e2e":
			return Test
		case "test", "testing", "spec", "specs", "fixtures":
			// Inside a package these may hold the helpers that it offers to its users' tests.
			if depth == 0 || folder == "test" && path.Ext(name) != ".py" {
				return Test
			}
		case "doc", "docs", "documentation", "changelog", "website":
			if depth == 0 {
				return Doc
			}
		case "example", "examples", "demo", "demos", "samples", "tutorials", "galleries", "benchmarks", "benches":
			// com/example is the usual name of a Java package.
			if depth <= 1 && !strings.HasPrefix(dir, "com/") {
				return Example
			}
		case "dist", "target":
			if depth == 0 {
				return Generated
			}
		}
		depth++
	}
	return Source
}

// IsTestFile reports whether a file's name says that it holds tests, as
// opposed to the fixtures and helpers that share their folders.
func IsTestFile(file string) bool {
	_, ok := cutTestMark(path.Base(file))
	return ok
}

// TestSubject returns what a test file is named after: "parser" for
// test_parser.py, parser/tests.py and tests/parser.rs.
func TestSubject(file string) string {
	subject, marked := cutTestMark(path.Base(file))
	switch {
	case !marked:
		return moduleName(file)
	case subject == "":
		return path.Base(path.Dir(file))
	}
	return subject
}

// cutTestMark returns the name of a test file without its ending and without
// the part that marks it as a test: "parser" for test_parser.py.
func cutTestMark(name string) (string, bool) {
	if !isCode(name) {
		return "", false
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	if stem == "tests" {
		return "", true
	}
	for _, prefix := range []string{"test_", "test-", "unittest_"} {
		if subject, ok := strings.CutPrefix(stem, prefix); ok {
			return subject, true
		}
	}
	for _, suffix := range []string{"_test", "_tests", "_spec", "_unittest", "-test", ".test", ".spec", "Test", "Tests"} {
		if subject, ok := strings.CutSuffix(stem, suffix); ok && subject != "" {
			return subject, true
		}
	}
	return "", false
}

func isCode(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyi", ".pyx", ".pxd", ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte",
		".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".rs", ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx",
		".cu", ".m", ".mm", ".cs", ".fs", ".swift", ".dart", ".zig", ".nim", ".rb", ".rake", ".php", ".pl", ".pm", ".lua",
		".r", ".jl", ".ex", ".exs", ".erl", ".hs", ".ml", ".sh", ".bash", ".zsh", ".ps1", ".y", ".l", ".f90", ".sol":
		return true
	}
	return false
}

func isProse(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc", ".rdoc", ".tex", ".ipynb":
		return true
	case ".txt":
		return name != "CMakeLists.txt" && !strings.HasPrefix(name, "requirements")
	case "":
		return name == strings.ToUpper(name) // README, LICENSE, AUTHORS
	}
	return false
}

func isGeneratedName(name string) bool {
	for _, ending := range []string{
		".min.js", ".min.css", ".map", ".pb.go", "_pb2.py", ".lock", "-lock.json", "-lock.yaml", "go.sum", ".po", ".pot", ".snap", ".svg",
	} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// isVersionedScript recognises a copied library such as chart-2.9.js.
func isVersionedScript(name string) bool {
	stem, isScript := strings.CutSuffix(name, ".js")
	version := stem[strings.LastIndexByte(stem, '-')+1:]
	return isScript && version != stem && strings.Contains(version, ".") && strings.Trim(version, "0123456789.") == ""
}

// isBinaryName saves opening the files whose ending tells that they hold no text.
func isBinaryName(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp", ".pdf", ".eps", ".mo", ".jar",
		".zip", ".gz", ".bz2", ".xz", ".ttf", ".otf", ".woff", ".woff2", ".mp3", ".mp4", ".npy", ".npz":
		return true
	}
	return derived.IsCompiled(strings.ToLower(name))
}

// looksGenerated reports whether code is minified or opens with a generator's mark.
func looksGenerated(text []byte) bool {
	const minifiedLine = 500
	if len(text) > 4*minifiedLine && len(text) > minifiedLine*(bytes.Count(text, []byte("\n"))+1) {
		return true
	}
	head := bytes.ToLower(text[:min(len(text), 300)])
	for _, mark := range []string{"code generated", "@generated", "automatically generated", "generated by", "made by gnu bison"} {
		if bytes.Contains(head, []byte(mark)) && (mark != "generated by" || bytes.Contains(head, []byte("do not edit"))) {
			return true
		}
	}
	return false
}
