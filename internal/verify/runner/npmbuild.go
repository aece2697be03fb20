package runner

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
)

var (
	entryFolder = lazy.Regexp(`"(?:\./)?(\w[\w.-]*)/`)
	outDir      = lazy.Regexp(`"outDir" *: *"(?:\./)?(\.?\w[\w.-]*)`)
)

// outputs returns those of some folders of the package that hold none of the project's own files.
func (p npmPackage) outputs(folders ...string) []string {
	return lists.Keep(lists.Distinct(folders), func(name string) bool {
		dir := path.Join(p.dir, name)
		return name != "node_modules" && !slices.ContainsFunc(p.Files, func(file string) bool { return subpath.Within(file, dir) })
	})
}

func captured(pattern *regexp.Regexp, text string) []string {
	return collect(pattern.FindAllStringSubmatch(text, -1), func(m []string) string { return m[1] })
}

// entryOutputs returns the built folders that are loaded when the package is imported.
func (p npmPackage) entryOutputs() []string {
	m := p.manifest
	return p.outputs(captured(entryFolder(), string(slices.Concat(m.Main, m.Module, m.Exports, m.Bin)))...)
}

// ownOutputs returns the folders into which the package is built.
func (p npmPackage) ownOutputs() []string {
	folders := append(p.entryOutputs(), captured(outDir(), p.file("tsconfig.json")+p.file("tsconfig.build.json"))...)
	if p.hasAny("dist") {
		folders = append(folders, "dist")
	}
	return p.outputs(folders...)
}

// mentionOf matches a path into one of the folders.
func mentionOf(folders []string) *regexp.Regexp {
	return regexp.MustCompile("(?:\\./|^|['\"` =])(?:" + strings.Join(collect(folders, regexp.QuoteMeta), "|") + ")(?:['\"`/]|$)")
}

// loadsOutputs reports whether the package's tests, or the command that runs them, use what it builds.
func (p npmPackage) loadsOutputs(command string) bool {
	outputs := p.ownOutputs()
	if len(outputs) == 0 {
		return false
	}
	mention, entry := mentionOf(outputs), len(p.entryOutputs()) > 0
	self := regexp.MustCompile(`(?:require\(|import\(|from )['"](?:\.\.(?:/\.\.)*/?|\./?|` + regexp.QuoteMeta(p.manifest.Name) + `(?:/.*)?)['"]`)
	return mention.MatchString(command) || slices.ContainsFunc(p.sources(), func(file string) bool {
		if index.RoleOf(file) != index.Test && path.Base(path.Dir(file)) != "bin" {
			return false
		}
		text := p.read(file)
		return mention.MatchString(text) || entry && self.MatchString(text)
	})
}

// dependencies returns the project's packages that this one may load, each after those that it loads itself.
func (p npmPackage) dependencies() (found []npmPackage) {
	seen := map[string]bool{p.dir: true}
	var visit func(from npmPackage)
	visit = func(from npmPackage) {
		for _, other := range *p.all {
			// The root of a workspace sees its members without naming them.
			isMember := from.dir == p.dir && subpath.Within(other.dir, p.dir) && other.manifest.Name != "" && p.installed(other.manifest.Name)
			if !seen[other.dir] && (from.dependsOn(other.manifest.Name) || isMember) {
				seen[other.dir] = true
				visit(other)
				found = append(found, other)
			}
		}
	}
	visit(p)
	return found
}

// affected reports whether one of the paths is in the package, or in one that it loads.
func (p npmPackage) affected(paths []string) bool {
	dirs := append(collect(p.dependencies(), func(other npmPackage) string { return other.dir }), p.dir)
	return slices.ContainsFunc(paths, func(name string) bool { return name == "." || subpath.WithinAny(name, dirs) })
}

// rebuild returns the commands that build outputs afresh, if the change can alter them. A copy
// gets what the workspace last built, which may be from either side of the change.
func (p npmPackage) rebuild(job Job, outputs []string) ([]string, error) {
	if len(outputs) == 0 || !p.affected(job.Changed) && p.hasAny(outputs...) {
		return nil, nil
	}
	e := expansion{npmPackage: p}
	var build string
	switch names := lists.Keep([]string{"build", "compile"}, func(name string) bool { return p.manifest.Scripts[name] != "" }); {
	case len(names) > 0:
		build = e.script(names[0], nil)
	case outDir().MatchString(p.file("tsconfig.json")) && p.canRun("tsc"):
		build = e.text("tsc")
	case p.hasAny(outputs...):
		return nil, fmt.Errorf("the tests load %s, and package.json has no script \"build\"", path.Join(p.dir, outputs[0]))
	default:
		return nil, nil
	}
	if !p.hasAny("binding.gyp") { // what an install has compiled cannot be built again
		build = words("rm -rf -- *.tsbuildinfo", outputs...) + " && " + build
	}
	return []string{p.asScript(job, build)}, nil
}

// rebuildDependencies is rebuild for the packages that this one loads.
func (p npmPackage) rebuildDependencies(job Job) (commands []string, err error) {
	for _, other := range p.dependencies() {
		more, err := other.rebuild(job, other.entryOutputs())
		if err != nil {
			return nil, err
		}
		commands = append(commands, more...)
	}
	return commands, nil
}
