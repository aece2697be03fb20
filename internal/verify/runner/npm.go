package runner

import (
	"encoding/json"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/verify/testlog"
)

var (
	// npmLastCommand matches a script that ends in a runner, which therefore gets npm's further arguments.
	npmLastCommand = lazy.Regexp(`\b(jest|vitest|mocha|react-scripts test)\b[^&|;]*$`)
	npmListsTests  = lazy.Regexp(`\b(jest|vitest)\b[^&|;]*$|\bnode\b.* --test\b`)
	npmNoTests     = lazy.Regexp(`^(echo\b[^&|;]*)?([&; ]*(exit \d|true))?$`)
)

type npm struct {
	module
	id      string // name@version
	script  string
	scripts map[string]string
}

func newNPM(m module) Runner {
	var manifest struct {
		Name, Version any
		Scripts       map[string]any // some hold a list, as a comment
	}
	text := strings.TrimPrefix(m.read(path.Join(m.dir, "package.json")), "\ufeff")
	if json.Unmarshal([]byte(text), &manifest) != nil || m.program("npm") == "" {
		return nil
	}
	r := npm{module: m, id: fmt.Sprintf("%v@%v", manifest.Name, manifest.Version), scripts: map[string]string{}}
	for name, script := range manifest.Scripts {
		r.scripts[name], _ = script.(string)
	}
	if r.script = r.scripts["test"]; npmNoTests().MatchString(r.script) {
		return nil
	}
	program, _, _ := strings.Cut(r.script, " ")
	installed := m.has(path.Join(m.dir, "node_modules")) || m.nested("node_modules") || m.program(r.framework()) != ""
	if !installed && (r.framework() != "" || !strings.ContainsAny(program, "=/") && m.program(program) == "") {
		return nil
	}
	return r
}

func (r npm) Usage() string { return r.in("npm test") }

func (npm) Probe() string { return "" }

func (r npm) Owns(file string) bool { return r.owns(file, jsEndings()...) }

func jsEndings() []string {
	return []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}
}

func (r npm) Select(scope Scope) (Job, bool) {
	isCode := func(file string) bool { return subpath.Within(file, r.dir) && hasEnding(file, jsEndings()...) }
	named := lists.Keep(r.Files, func(file string) bool { return isCode(file) && subpath.WithinAny(file, scope.Named) })
	if len(named)+len(scope.Changed) == 0 {
		return Job{}, false
	}
	var targets []string
	if r.takesFiles() && len(scope.Changed) == 0 {
		targets = lists.Keep(collect(r.named(scope), r.local), func(name string) bool { return name != "." })
	} else if r.takesFiles() && len(r.testFiles(jsEndings()...)) > smallSuite {
		targets = collect(lists.Keep(scope.Related, isCode), r.local)
	}
	return Job{Command: r.run(targets...), Targets: targets, Opaque: !npmListsTests().MatchString(r.script), StopsEarly: r.stopsEarly()}, true
}

func (r npm) Retry(job Job, tests []testlog.ID, root string) string {
	if !r.takesFiles() {
		return job.Command
	}
	files := suitesIn(path.Join(root, r.dir), tests)
	if len(files) == 0 {
		return ""
	}
	return r.run(files...)
}

func (r npm) framework() string {
	if m := npmLastCommand().FindStringSubmatch(r.script); m != nil {
		return m[1]
	}
	return ""
}

func (r npm) takesFiles() bool { return r.framework() != "" && r.framework() != "mocha" }

// run sets CI, which keeps runners from watching for changes and from writing snapshots.
func (r npm) run(files ...string) string {
	command := "CI=true npm test"
	switch r.framework() {
	case "jest", "react-scripts test":
		command += " -- --verbose --coverage=false"
		files = collect(files, jestPattern)
	case "vitest":
		command += " -- --reporter=verbose"
	case "mocha":
		command += " -- --reporter=tap"
	}
	return r.in(words(command, files...))
}

// jestPattern matches a path such as app/[id]/page.test.js, since Jest takes its
// arguments for regular expressions. A dot matches itself, and is left readable.
func jestPattern(file string) string { return strings.ReplaceAll(regexp.QuoteMeta(file), `\.`, ".") }

func (npm) Parse(r io.Reader) testlog.Log { return testlog.JavaScript(r) }

func (npm) LogFormat() string { return "javascript" }
