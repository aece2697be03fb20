package runner

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/verify/testlog"
)

var (
	// npmLastCommand matches a script that ends in a runner, which therefore gets npm's further arguments.
	npmLastCommand = lazy.Regexp(`\b(jest|vitest|mocha|react-scripts test)\b[^&|;]*$`)
	npmNoTests     = lazy.Regexp(`^(echo\b[^&|;]*)?([&; ]*(exit \d|true))?$`)
)

type npm struct {
	module
	whole
	script  string
	scripts map[string]string
}

func newNPM(m module) Runner {
	var manifest struct {
		Scripts map[string]any // some hold a list, as a comment
	}
	text := m.file("package.json")
	if json.Unmarshal([]byte(text), &manifest) != nil || m.program("npm") == "" {
		return nil
	}
	r := npm{module: m, scripts: map[string]string{}}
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

func (r npm) Module() Module {
	return Module{r.dir, []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}}
}

func (r npm) Usage() string { return r.in("npm test") }

func (r npm) Command(Job) (string, error) { return r.run(), nil }

func (r npm) Read(_ Job, output Output) Report {
	return readWhole(r.Usage(), testlog.JavaScript(strings.NewReader(output.Text)), output)
}

func (r npm) Plain(files []string) (command, logFormat string) {
	if files = collect(lists.Keep(files, r.Module().Owns), r.local); len(files) == 0 {
		return "", ""
	} else if !r.takesFiles() {
		files = nil
	}
	return r.run(files...), "javascript"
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
