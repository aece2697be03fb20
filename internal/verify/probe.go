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

// TestCommand returns the command that runs the project's tests, or "". Unless it may probe, it runs nothing.
func (g *Gate) TestCommand(ctx context.Context, probe bool) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.newCheck(ctx)
	defer c.close()
	if probe {
		return c.testCommand(ctx)
	} else if main := c.mainRunner(); main != nil {
		return main.Usage()
	}
	return ""
}

func (c *check) mainRunner() (main runner.Runner) {
	most := 0
	for _, r := range c.project.Runners() {
		if owned := len(lists.Keep(c.project.Files, r.Module().Owns)); owned > most {
			main, most = r, owned
		}
	}
	return main
}

// testCommand returns the command of the main runner, if it can start.
func (c *check) testCommand(ctx context.Context) string {
	main := c.mainRunner()
	if prober, ok := main.(runner.Prober); main == nil || ok && !c.succeeds(ctx, prober.Probe(), main.Module().Dir) {
		return ""
	}
	return main.Usage()
}

// succeeds runs a probe, unless it last succeeded on the same setup: starting
// Python costs many times what the rest of twa's start does.
func (c *check) succeeds(ctx context.Context, probe, dir string) bool {
	if probe == "" {
		return true
	}
	starts := func() bool {
		_, tree, err := c.prepare(ctx, oldCodeOldTests, nil)
		return err == nil && c.runInCopy(ctx, tree, probe, tree.Redirect(probe), probeTimeout).succeeded()
	}
	if c.opts.Cache == "" {
		return starts()
	}
	file := filepath.Join(c.opts.Cache, "probes", digest(c.project.Root))
	setup := digest(probe + c.project.Setup(dir))
	if known, _ := os.ReadFile(file); string(known) == setup {
		return true
	}
	if !starts() {
		return false
	}
	if os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, []byte(setup), 0o600) // a missing or torn record costs only another probe
	}
	return true
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
