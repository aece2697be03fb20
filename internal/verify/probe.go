package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"twa/internal/base/lists"
	"twa/internal/verify/runner"
)

const probeTimeout = 20 * time.Second

// testCommand returns the command of the main runner, if it can start.
func (p *pass) testCommand(ctx context.Context) string {
	var main runner.Runner
	most := 0
	for _, r := range p.runners {
		if owned := len(lists.Keep(p.project.Files, r.Owns)); owned > most {
			main, most = r, owned
		}
	}
	if main == nil || !p.succeeds(ctx, main.Probe()) {
		return ""
	}
	return main.Usage()
}

// succeeds runs a probe, unless it last succeeded on the same setup: starting
// Python costs many times what the rest of twa's start does.
func (p *pass) succeeds(ctx context.Context, probe string) bool {
	if probe == "" {
		return true
	}
	if p.opts.Cache == "" {
		return p.run(ctx, probe, probeTimeout).succeeded()
	}
	file := filepath.Join(p.opts.Cache, "probes", digest(p.project.Root))
	setup := digest(probe + p.project.Setup())
	if known, _ := os.ReadFile(file); string(known) == setup {
		return true
	}
	if !p.run(ctx, probe, probeTimeout).succeeded() {
		return false
	}
	if os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(setup), 0o600) // a missing or torn record costs only another probe
	}
	return true
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
