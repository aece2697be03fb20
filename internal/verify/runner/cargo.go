package runner

import (
	"io"
	"path"
	"slices"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/verify/testlog"
)

// cargo tests one crate. Each member of a workspace has a runner of its own.
type cargo struct{ module }

func newCargo(m module) Runner {
	if m.program("cargo") == "" || !strings.Contains(m.read(path.Join(m.dir, "Cargo.toml")), "[package]") {
		return nil
	}
	return cargo{m}
}

func (r cargo) Usage() string { return r.in("cargo test") }

func (cargo) Probe() string { return "" }

func (r cargo) Owns(file string) bool { return r.owns(file, ".rs") }

func (r cargo) Select(scope Scope) (Job, bool) {
	named := slices.ContainsFunc(r.Files, func(file string) bool {
		return hasEnding(file, ".rs") && r.Owns(file) && subpath.WithinAny(file, scope.Named)
	})
	return Job{Command: r.in("cargo test --no-fail-fast")}, named || len(scope.Changed) > 0
}

func (r cargo) Retry(job Job, tests []testlog.ID, root string) string {
	if !exists(root, path.Join(r.dir, "Cargo.toml")) {
		return ""
	}
	// A documentation test cannot be selected by its name, which has spaces.
	if slices.ContainsFunc(tests, func(id testlog.ID) bool { return strings.Contains(id.Name, " ") }) {
		return job.Command
	}
	return words(job.Command+" -- --exact", collect(tests, func(id testlog.ID) string { return id.Name })...)
}

func (cargo) Parse(r io.Reader) testlog.Log { return testlog.Cargo(r) }

func (cargo) LogFormat() string { return "cargo" }
