package runner

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

// cargo tests a workspace, or a package that is in none. Its units are packages.
type cargo struct {
	module
	packages []string // the folders of all the project's packages
	members  []string
}

func newCargo(m module) Runner {
	if m.program("cargo") == "" || m.cargoRoot(m.dir) != m.dir {
		return nil
	}
	r := cargo{module: m, packages: lists.Keep(m.foldersWith("Cargo.toml"), func(dir string) bool { return m.packageName(dir) != "" })}
	if r.members = lists.Keep(r.packages, func(dir string) bool { return m.cargoRoot(dir) == m.dir }); len(r.members) == 0 {
		return nil
	}
	return r
}

// cargoRoot returns the folder of the workspace that a package belongs to, or else its own.
func (p Project) cargoRoot(dir string) string {
	for root := dir; ; root = path.Dir(root) {
		if workspace := p.cargoTable(root, "workspace"); workspace != "" {
			if slices.ContainsFunc(tomlStrings(workspace, "exclude"), func(excluded string) bool {
				return subpath.Within(dir, path.Join(root, excluded))
			}) {
				return dir
			}
			return root
		} else if root == "." {
			return dir
		}
	}
}

var (
	tomlSection = lazy.Regexp(`(?m)^[ \t]*\[.*(?:\n[ \t]*(?:[^\[\s].*|\r)?$)*`)
	tomlSetting = lazy.Regexp(`(?m)^\s*"?([\w-]+)"?\s*=\s*(\[[^\]]*\]|.*)`)
	tomlString  = lazy.Regexp(`["']([^"'\n]*)["']`)
)

func tomlSections(text string) []string { return tomlSection().FindAllString(text, -1) }

// tomlStrings returns the string, or the list of strings, that a key has.
func tomlStrings(section, key string) (values []string) {
	for _, setting := range tomlSetting().FindAllStringSubmatch(section, -1) {
		for _, m := range tomlString().FindAllStringSubmatch(setting[2], -1) {
			if setting[1] == key {
				values = append(values, m[1])
			}
		}
	}
	return values
}

// cargoTable returns the first section of a manifest that is the named table, or else within it.
func (p Project) cargoTable(dir, name string) (found string) {
	for _, section := range tomlSections(p.read(path.Join(dir, "Cargo.toml"))) {
		if section = strings.TrimSpace(section); strings.HasPrefix(section, "["+name+"]") {
			return section
		} else if strings.HasPrefix(section, "["+name+".") {
			found = cmp.Or(found, section)
		}
	}
	return found
}

func (p Project) packageName(dir string) string {
	return cmp.Or(tomlStrings(p.cargoTable(dir, "package"), "name")...)
}

func (r cargo) Module() Module { return Module{r.dir, []string{".rs"}} }

func (r cargo) command() string {
	if len(r.members) > 1 {
		return "cargo test --workspace"
	}
	return "cargo test"
}

func (r cargo) Usage() string { return r.in(r.command()) }

// owner returns the member that holds a file, or nothing.
func (r cargo) owner(file string) string {
	if dir := innermost(file, r.packages); slices.Contains(r.members, dir) {
		return dir
	}
	return ""
}

func (r cargo) UnitOf(file string) string {
	if !hasEnding(file, ".rs") {
		return ""
	}
	return r.owner(file)
}

// Units orders the packages by how many dependencies lie between them and the change.
func (r cargo) Units(changed []string) []string {
	dependents := map[string][]string{}
	for _, dir := range r.members {
		for _, m := range cargoDependency().FindAllStringSubmatch(r.read(path.Join(dir, "Cargo.toml")), -1) {
			dependents[m[1]] = append(dependents[m[1]], dir)
		}
	}
	near := collect(changed, r.owner)
	for i := 0; i < len(near); i++ {
		near = lists.Distinct(append(near, dependents[r.packageName(near[i])]...))
	}
	return lists.Distinct(append(near, r.members...))
}

var (
	cargoDependency = lazy.Regexp(`(?m)(?:^|dependencies\.)([\w-]+)\s*[=.\]]`)
	rustCondition   = lazy.Regexp(`#!?\[cfg\([^\]]*\]`)
	rustFeature     = lazy.Regexp(`(not\(\s*)?feature\s*=\s*"([^"]+)"`)
)

// features returns those that are off by default and that changed code depends on, as far as a copy has them.
func (r cargo) features(job Job) (features []string) {
	side := Project{Root: job.Root}
	for _, file := range lists.Keep(job.Changed, func(file string) bool { return r.UnitOf(file) != "" }) {
		dir, text := r.owner(file), r.read(file)
		for _, item := range r.declarations(file) {
			text += item.attributes
		}
		table := side.cargoTable(dir, "features")
		defaults := []string{"default"}
		for i := 0; i < len(defaults); i++ {
			defaults = lists.Distinct(append(defaults, tomlStrings(table, defaults[i])...))
		}
		offered := collect(tomlSetting().FindAllStringSubmatch(table, -1), func(m []string) string { return m[1] })
		for _, m := range tomlSetting().FindAllStringSubmatch(side.cargoTable(dir, "dependencies"), -1) {
			if strings.Contains(m[2], "optional") && !strings.Contains(table, `"dep:`+m[1]+`"`) {
				offered = append(offered, m[1])
			}
		}
		for _, m := range rustFeature().FindAllStringSubmatch(strings.Join(rustCondition().FindAllString(text, -1), ""), -1) {
			isRun := len(job.Units) == 0 || slices.Contains(job.Units, dir)
			if isRun && m[1] == "" && slices.Contains(offered, m[2]) && !slices.Contains(defaults, m[2]) {
				features = append(features, side.packageName(dir)+"/"+m[2])
			}
		}
	}
	return lists.Distinct(features)
}

// passes returns the arguments of each run of cargo test: one as the project has it, and one with further features.
func (r cargo) passes(job Job) [][]string {
	packages := func(names []string) (args []string) {
		for _, name := range names {
			args = append(args, "-p", name)
		}
		return args
	}
	passes := [][]string{packages(collect(job.Units, Project{Root: job.Root}.packageName))}
	if len(passes[0]) == 0 {
		passes[0] = []string{"--workspace"}
	}
	if features := r.features(job); len(features) > 0 {
		passes = append(passes, append(packages(collect(features, path.Dir)), "--features", strings.Join(features, ",")))
	}
	return passes
}

// cargoFilter returns the arguments that choose tests. Doc examples have their line in their name, so they match loosely.
func cargoFilter(tests []testlog.ID) []string {
	examples, others := lists.Split(tests, func(id testlog.ID) bool { return strings.Contains(id.Name, ".rs -") })
	names := collect(others, func(id testlog.ID) string { return strings.Split(id.Name, " ")[0] })
	switch {
	case len(others) > 0 && len(names) == 0 || len(tests) == 0:
		return nil
	case len(examples) == 0:
		return append([]string{"--", "--exact"}, names...)
	}
	names = append(names, collect(examples, func(id testlog.ID) string {
		file, item, _ := strings.Cut(id.Name, " -")
		return cmp.Or(append(strings.Fields(item), file)...)
	})...)
	return append([]string{"--"}, names...)
}

func (r cargo) artifactsFile(job Job, pass int) string {
	return filepath.Join(job.Dir, fmt.Sprintf("cargo%d.json", pass))
}

// cargoPassMark begins the output of each pass.
const cargoPassMark = "$ cargo test"

// Command builds first, which lists what was compiled, and then tests.
func (r cargo) Command(job Job) (string, error) {
	before, after, err := job.RustScripts(job.Cache)
	lines := []string{
		r.in("export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false CARGO_TERM_VERBOSE=false") + " || exit",
		words("export", "CARGO_TARGET_DIR="+filepath.Join(job.Cache, "cargo"), "CARGO_BUILD_BUILD_DIR="+filepath.Join(job.Cache, "cargo")),
		before, "code=0",
	}
	for i, args := range r.passes(job) {
		lines = append(lines, words("echo", words(cargoPassMark, args...)),
			words("LLVM_PROFILE_FILE=/dev/null cargo test --no-run --message-format=json-render-diagnostics", args...)+
				" >"+script.Quote(r.artifactsFile(job, i))+" &&",
			words("cargo test --no-fail-fast", append(args, cargoFilter(job.Tests)...)...)+" || code=$?")
	}
	// Cargo goes by times alone, so the sources must be newer than all that was built from earlier copies.
	return strings.Join(append(lines, after, "exit $code"), "\n"), errors.Join(err, r.touch(job, job.Copied, ".rs"))
}

func (r cargo) Plain(files []string) (command, logFormat string) {
	if !slices.ContainsFunc(files, func(file string) bool { return r.UnitOf(file) != "" }) {
		return "", ""
	}
	return r.in(r.command() + " --no-fail-fast"), "cargo"
}
