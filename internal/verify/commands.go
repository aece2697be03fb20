package verify

import (
	"context"
	"time"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/runlog"
	"twa/internal/text/script"
)

// commandTimeout bounds each of the user's own commands, which may be a whole build.
const commandTimeout = 30 * time.Minute

// runCommands runs the user's commands up to the first that fails. The user
// chose them, so they run in the workspace itself and with the user's environment.
func (c *check) runCommands(ctx context.Context) {
	c.evidence.OwnCommands = true
	for _, command := range c.opts.Commands {
		key := [2]string{c.state, command}
		if c.passing[key] {
			c.record(runlog.Check{Command: command}, runlog.Passed)
			continue
		}
		c.announce(command)
		run := c.execute(ctx, shell.Command{Text: script.Strict(command), Timeout: commandTimeout})
		switch entry := run.entry(command); {
		case run.err != nil:
			c.record(entry, runlog.NotVerified)
			c.doubt("%s", run.trouble())
		case run.succeeded():
			c.record(entry, runlog.Passed)
			c.passing[key] = c.state != ""
		default:
			c.block(entry, []string{run.trouble()}, describe(run, command))
			return
		}
	}
}

// noteEditedTests tells the user of tests that may have been weakened, which their commands cannot see.
func (c *check) noteEditedTests() {
	edited := pathsOf(lists.Keep(c.changes, func(change disk.Change) bool {
		removed, _ := disk.ChangedLines(change.Before.Data, change.After.Data)
		return isTestSide(change.Path) && change.Before.Exists && (len(removed) > 0 || c.goal.tests)
	}))
	switch {
	case len(edited) > 0 && c.goal.tests:
		c.doubt("the tests that were to pass have been changed: %s", list(edited))
	case len(edited) > 0:
		c.note("tests edited or deleted: %s", list(edited))
	}
}
