package verify

import (
	"context"
	"slices"
	"strings"
	"time"

	"twa/internal/host/shell"
)

const scriptTimeout = 2 * time.Minute

// Script is a model's own check. Language is as in Markdown.
type Script struct{ Language, Text string }

func isPython(language string) bool {
	return slices.Contains([]string{"python", "python3", "py"}, language)
}

// CanRun reports whether a Script may be in a language.
func CanRun(language string) bool {
	return isPython(language) || slices.Contains([]string{"bash", "sh", "shell", ""}, language)
}

// RunScript runs a script in the workspace, and returns its distilled output.
func (g *Gate) RunScript(ctx context.Context, script Script) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.newCheck(ctx)
	command := c.command(script)
	run := c.execute(ctx, shell.Command{Text: command, Timeout: scriptTimeout})
	if !run.finished() {
		return run.trouble()
	}
	g.observe(command, run.Result)
	return distilled(run.text(), command, "")
}

// command gives a Python script to the project's interpreter, with the project's code importable.
func (c *check) command(script Script) string {
	if !isPython(script.Language) {
		return script.Text
	}
	return c.project.Python() + " - <<'END_OF_SCRIPT'\n" + strings.TrimRight(script.Text, "\n") + "\nEND_OF_SCRIPT"
}
