package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/text/script"
)

func (p Project) javaScriptLinters(strict bool) (linters []Linter) {
	if p.program("node") == "" {
		return nil
	}
	linters = append(linters, Linter{Name: "JavaScript syntax check", Weak: true, Command: func(job Job, paths []string) string {
		files := p.sourcesIn(job, paths, ".js", ".mjs", ".cjs")
		if len(files) == 0 || os.CopyFS(job.Dir, jsHooks) != nil {
			return ""
		}
		return withFiles(words("node", filepath.Join(job.Dir, "js", "syntax.cjs")), files)
	}})
	packages := p.npmPackages()
	linted := collect(lists.Keep(packages, npmPackage.configuresESLint), func(pkg npmPackage) string { return pkg.dir })
	for _, pkg := range packages {
		if linter, ok := pkg.typeScript(); ok {
			linters = append(linters, linter)
		}
		if slices.Contains(linted, pkg.dir) {
			linters = append(linters, pkg.eslint(linted, strict))
		}
	}
	return linters
}

// isLinter reports whether one of the package's linters does all that a command does.
func (p npmPackage) isLinter(args []shellWord) bool {
	if args[0].value == "tsc" && len(args) == 2 && args[1].value == "--noEmit" {
		_, checked := p.typeScript()
		return checked && checkedProject(p.callsOf("tsc")) == "tsconfig.json"
	}
	// An option such as --max-warnings may ask for more than the gate does.
	return args[0].value == "eslint" && p.configuresESLint() && !slices.ContainsFunc(args, isOption)
}

// callsOf returns the arguments with which the package's scripts call a program.
func (p npmPackage) callsOf(program string) (calls [][]shellWord) {
	e := expansion{npmPackage: p}
	for _, name := range slices.Sorted(maps.Keys(p.manifest.Scripts)) {
		if strings.Contains(p.manifest.Scripts[name], program) {
			e.text(p.manifest.Scripts[name])
		}
	}
	for _, args := range e.others {
		if args[0].value == program {
			calls = append(calls, args[1:])
		}
	}
	return calls
}

// typeScript checks the whole package, since a change can break the types of its callers.
func (p npmPackage) typeScript() (Linter, bool) {
	if !p.hasAny("tsconfig.json") {
		return Linter{}, false
	}
	program := "tsc"
	if p.dependsOn("vue-tsc") {
		program = "vue-tsc"
	}
	calls := p.callsOf(program)
	// Unless a script says otherwise, the settings at a workspace's root are there to be extended, and tsc cannot read components.
	if len(calls) == 0 && (slices.ContainsFunc(*p.all, func(other npmPackage) bool {
		return other.dir != p.dir && subpath.Within(other.dir, p.dir) && other.hasAny("tsconfig.json")
	}) || program == "tsc" && slices.ContainsFunc(p.Files, Module{p.dir, []string{".vue", ".svelte", ".astro"}}.Owns)) {
		return Linter{}, false
	}
	config := checkedProject(calls)
	command := words(program+" --pretty false --noEmit --project", config)
	if strings.Contains(p.file(config), `"references"`) { // those are checked only as they are built
		command = words(program+" --build --force --pretty false", config)
	}
	endings := append([]string{".vue", ".json"}, nodeEndings...)
	return Linter{Name: p.in(program), Missing: !p.canRun(program), dir: p.dir, read: readTypeScript, Command: func(job Job, paths []string) string {
		if !p.affected(lists.Keep(paths, func(name string) bool { return hasEnding(name, endings...) || path.Ext(name) == "" })) {
			return ""
		}
		builds, _ := p.rebuildDependencies(job) // the tests say what cannot be built
		return strings.Join(append(builds, p.asScript(job, command)), " >/dev/null\n")
	}}, true
}

// checkedProject returns tsconfig.json, unless all calls name another file, as to leave the tests out.
func checkedProject(calls [][]shellWord) string {
	named := make([]string, len(calls))
	for i, args := range calls {
		if at := indexOf(args, "-p", "--project"); at >= 0 && at+1 < len(args) && path.Ext(args[at+1].value) == ".json" {
			named[i] = path.Clean(args[at+1].value)
		}
	}
	if len(named) == 0 || slices.Contains(named, "") || slices.Contains(named, "tsconfig.json") {
		return "tsconfig.json"
	}
	return named[0]
}

var typeScriptError = lazy.Regexp(`(?m)^(\S.*)\((\d+),\d+\): error (TS\d+: .*?)\r?$`)

func readTypeScript(text string) (findings []Finding) {
	for _, m := range typeScriptError().FindAllStringSubmatch(text, -1) {
		findings = append(findings, Finding{File: m[1], Line: m[2], Message: m[3]})
	}
	return findings
}

func (p npmPackage) hasFlatESLintConfig() bool {
	return p.hasAny("eslint.config.js", "eslint.config.mjs", "eslint.config.cjs", "eslint.config.ts", "eslint.config.mts")
}

func (p npmPackage) configuresESLint() bool {
	return p.hasFlatESLintConfig() || p.manifest.ESLintConfig != nil ||
		p.hasAny(".eslintrc", ".eslintrc.js", ".eslintrc.cjs", ".eslintrc.json", ".eslintrc.yml", ".eslintrc.yaml")
}

// eslint checks the changed files that the project lints. Warnings count only if strict is set.
func (p npmPackage) eslint(configured []string, strict bool) Linter {
	read := func(text string) []Finding { return readESLint(text, strict) }
	return Linter{Name: p.in("eslint"), Missing: !p.canRun("eslint"), dir: p.dir, read: read, Command: func(job Job, paths []string) string {
		endings := javaScriptEndings
		// A flat config says itself which files it is for. The older kind would read any file as JavaScript.
		if p.hasFlatESLintConfig() || p.installed("@typescript-eslint/parser") {
			endings = append([]string{".vue", ".svelte"}, nodeEndings...)
		}
		targets := p.eslintTargets()
		files := lists.Keep(p.sourcesIn(job, paths, endings...), func(file string) bool {
			return innermost(file, configured) == p.dir && slices.ContainsFunc(targets, func(target string) bool {
				return subpath.Within(p.local(file), target) || doublestar.MatchUnvalidated(target, p.local(file))
			})
		})
		if len(files) == 0 {
			return ""
		}
		return p.asScript(job, "eslint --format json -- "+script.Join(collect(files, p.local)...))
	}}
}

// eslintTargets returns the folders and patterns that the package's scripts lint.
func (p npmPackage) eslintTargets() (targets []string) {
	for _, args := range p.callsOf("eslint") {
		_, paths := splitOptions(args)
		if len(paths) == 0 {
			return []string{"."}
		}
		targets = append(targets, collect(paths, func(word shellWord) string { return path.Clean(word.value) })...)
	}
	if len(targets) == 0 {
		return []string{"."}
	}
	return targets
}

func readESLint(text string, withWarnings bool) (findings []Finding) {
	var results []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Severity, Line  int
			Fatal           bool
		}
	}
	// Plugins may print around the report, and output without one has no findings.
	_ = json.NewDecoder(strings.NewReader(text[max(strings.Index(text, `[{"filePath"`), 0):])).Decode(&results)
	for _, result := range results {
		for _, m := range result.Messages {
			if m.Fatal {
				m.RuleID = "SyntaxError"
			}
			if m.RuleID != "" && (m.Severity > 1 || withWarnings) { // one without a rule says that the file is ignored
				findings = append(findings, Finding{File: result.FilePath, Line: fmt.Sprint(m.Line), Message: m.RuleID + ": " + m.Message})
			}
		}
	}
	return findings
}
