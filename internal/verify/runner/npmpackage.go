package runner

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/text/script"
)

var (
	javaScriptEndings = []string{".js", ".mjs", ".cjs", ".jsx"}
	typeScriptEndings = []string{".ts", ".mts", ".cts", ".tsx"}
	nodeEndings       = slices.Concat(javaScriptEndings, typeScriptEndings)
)

// npmPackage is a folder with a package.json. The project's root counts as one even without it.
type npmPackage struct {
	module
	manifest npmManifest
	all      *[]npmPackage // the project's packages, outermost first
}

type npmManifest struct {
	Name, Version, PackageManager                   string
	Scripts                                         map[string]string
	Dependencies, DevDependencies, PeerDependencies map[string]string
	DevEngines                                      struct{ PackageManager json.RawMessage }
	Main, Module, Exports, Bin, ESLintConfig        json.RawMessage
}

func (p Project) npmPackages() []npmPackage {
	var all []npmPackage
	for _, dir := range lists.Distinct(append([]string{"."}, p.foldersWith("package.json")...)) {
		pkg := npmPackage{module: module{p, dir}, all: &all}
		_ = json.Unmarshal([]byte(pkg.file("package.json")), &pkg.manifest) // a field of another type costs only itself
		all = append(all, pkg)
	}
	return all
}

func (p npmPackage) dependsOn(name string) bool {
	m := p.manifest
	return m.Dependencies[name]+m.DevDependencies[name]+m.PeerDependencies[name] != ""
}

// manager returns the package manager that the package, or the nearest above it, asks for.
func (p npmPackage) manager() string {
	for _, owner := range slices.Backward(*p.all) {
		if innermost(p.dir, []string{owner.dir}) == "" {
			continue
		}
		declared := owner.manifest.PackageManager + string(owner.manifest.DevEngines.PackageManager)
		for _, name := range []string{"pnpm", "yarn", "npm"} {
			if strings.Contains(declared, name) {
				return name
			}
		}
		switch {
		case owner.hasAny("pnpm-lock.yaml", "pnpm-workspace.yaml") && p.program("pnpm") != "":
			return "pnpm"
		case owner.hasAny("yarn.lock") && p.program("yarn") != "":
			return "yarn"
		}
	}
	return "npm"
}

// installed reports whether a path exists in a node_modules that the package sees.
func (p npmPackage) installed(name string) bool {
	return slices.ContainsFunc(foldersUpFrom(filepath.Join(p.Root, p.dir)), func(dir string) bool {
		return exists(dir, path.Join("node_modules", name))
	})
}

func foldersUpFrom(dir string) (dirs []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// plugAndPlay reports whether only Yarn can find the installed packages.
func (p npmPackage) plugAndPlay() bool {
	return (p.hasAny(".pnp.cjs") || p.nested(".pnp.cjs")) && p.program("yarn") != ""
}

// canRun reports whether a script of the package would find a program.
func (p npmPackage) canRun(program string) bool {
	return strings.Contains(program, "/") || p.installed(".bin/"+program) || p.program(program) != "" || p.plugAndPlay()
}

// offline keeps a package manager that a script starts from installing: the packages in a copy are links to the user's.
const offline = "npm_config_offline=true npm_config_update_notifier=false npm_config_verify_deps_before_run=false " +
	"pnpm_config_verify_deps_before_run=false YARN_ENABLE_NETWORK=0 COREPACK_ENABLE_NETWORK=0 COREPACK_ENABLE_AUTO_PIN=0"

// asScript returns a command that runs shell text in a job's copy, as a package manager runs a script.
func (p npmPackage) asScript(job Job, text string) string {
	dir := filepath.Join(job.Root, p.dir)
	bins := collect(foldersUpFrom(dir), func(dir string) string {
		if !exists(dir, "node_modules/.bin") {
			return ""
		}
		return filepath.Join(dir, "node_modules/.bin") + ":"
	})
	if p.plugAndPlay() {
		text = "TWA_SCRIPT=" + script.Quote(text) + ` yarn exec 'bash -c "$TWA_SCRIPT"'`
	}
	variables := script.Join("INIT_CWD="+dir, "npm_package_json="+dir+"/package.json",
		"npm_package_name="+p.manifest.Name, "npm_package_version="+p.manifest.Version)
	return "(cd " + script.Quote(dir) + " || exit\nexport " + offline + " " + variables +
		" PATH=" + script.Quote(strings.Join(bins, "")) + `"$PATH"` + "\n" + text + "\n)"
}

// sources returns the package's JavaScript and TypeScript files, with those of any packages within it.
func (p npmPackage) sources() []string {
	return lists.Keep(p.Files, Module{p.dir, nodeEndings}.Owns)
}
