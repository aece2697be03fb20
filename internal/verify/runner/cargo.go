package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

// cargo tests one crate. Each member of a workspace has a runner of its own.
type cargo struct {
	module
	whole
}

func newCargo(m module) Runner {
	if m.program("cargo") == "" || !strings.Contains(m.file("Cargo.toml"), "[package]") {
		return nil
	}
	return cargo{module: m}
}

func (r cargo) Module() Module { return Module{r.dir, []string{".rs"}} }

func (r cargo) Usage() string { return r.in("cargo test") }

func (r cargo) Command(job Job) (string, error) {
	return r.in("CARGO_TARGET_DIR=" + script.Quote(filepath.Join(job.Cache, "cargo")) + " cargo test --no-fail-fast"), nil
}

func (r cargo) Read(_ Job, output Output) Report {
	log := testlog.Cargo(strings.NewReader(output.Text))
	log.Aborted = output.ExitCode != 0 && len(log.With(testlog.Failed)) == 0
	return Report{Log: log}
}

func (r cargo) Plain(files []string) (command, logFormat string) {
	if !slices.ContainsFunc(files, r.Module().Owns) {
		return "", ""
	}
	return r.in("cargo test --no-fail-fast"), "cargo"
}
