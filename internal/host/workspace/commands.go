package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/commit"
	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
	"twa/internal/host/trace"
	"twa/internal/text/script"
)

// command is something that twa runs, and that may write in the workspace.
type command struct {
	snapshot.Activity

	lingers func() bool // nil until it has ended; then, whether a process of it lives on
}

type forModelKey struct{}

// ForModel marks the commands that run under the returned context as the model's.
// Any other command is a check, and what it writes is no part of the patch.
func ForModel(ctx context.Context) context.Context {
	return context.WithValue(ctx, forModelKey{}, true)
}

// Track is told of a command that is about to start in dir, and saves the files
// that it could harm. After an error the command must not run. Otherwise call ended
// when it has, with a test of whether it has left something running, or nil. Writes is the command's trace, if it has one.
func (w *Workspace) Track(ctx context.Context, dir, text string, writes *trace.Trace) (ended func(lingers func() bool), err error) {
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.open || !subpath.Within(disk.WithoutLinks(dir), w.root) || text != "" && script.Analyze(text).Lookup() {
		return func(func() bool) {}, nil
	}
	c := &command{Activity: snapshot.Activity{Author: snapshot.Check}}
	if ctx.Value(forModelKey{}) != nil {
		if err := checkClean(ctx, t.journal.Start, dir, text); err != nil {
			return nil, err
		}
		c.Activity = activityOf(dir, text)
	}
	c.Traces = []*trace.Trace{writes}
	writes.SetGuard(w.guard(context.WithoutCancel(ctx), t.journal))
	t.commands = append(t.commands, c)
	if err := t.journal.Switch(ctx, t.activity()); err != nil {
		t.commands = t.commands[:len(t.commands)-1]
		return nil, fmt.Errorf("save the files for undo: %w", err)
	}
	return func(lingers func() bool) { t.end(context.WithoutCancel(ctx), c, lingers) }, nil
}

// guard keeps a command from destroying what undo could not restore, and one of the model's from committing a secret.
func (w *Workspace) guard(ctx context.Context, journal *snapshot.Journal) trace.Guard {
	return func(name string, effect trace.Effect) error {
		if name == commit.MessageFile && effect == trace.Truncate && ctx.Value(forModelKey{}) != nil {
			if leaking := commit.ScreenPending(ctx, w.root, w.secrets); len(leaking) > 0 {
				return fmt.Errorf("commit a secret from %s", lists.Some(leaking, ", ", 5))
			}
		}
		if err := journal.Guard(name, effect); err != nil {
			return fmt.Errorf("destroy %w", err)
		}
		return nil
	}
}

// activityOf describes a command of the model's. Most of the time that commands take
// goes to tests and waits, and what changes meanwhile is likelier to be the user's save.
func activityOf(dir, text string) snapshot.Activity {
	const maxScript = 64 << 10
	written, complete := script.Writes(text, func(name string) string {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		state, _ := disk.Load(name, maxScript) // a script that cannot be read may write anything
		return state.Data
	})
	if complete {
		text = strings.Join(written, "\n")
	}
	return snapshot.Activity{Author: snapshot.Command, Text: text, Exhaustive: complete}
}

func (t *turnState) end(ctx context.Context, c *command, lingers func() bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.commands, c) {
		return // its turn has ended
	}
	if c.Author, c.lingers = snapshot.Background, lingers; lingers == nil {
		c.lingers = func() bool { return false }
	}
	if err := t.journal.Switch(ctx, t.activity()); err != nil {
		t.notice("This turn may not be undone in full: " + err.Error())
	}
}

// activity sums up the commands, and forgets those of which nothing is left.
func (t *turnState) activity() (sum snapshot.Activity) {
	t.commands = slices.DeleteFunc(t.commands, func(c *command) bool { return c.lingers != nil && !c.lingers() })
	sum.Exhaustive = !slices.ContainsFunc(t.commands, func(c *command) bool { return !c.Exhaustive })
	for _, c := range t.commands {
		sum.Traces = append(sum.Traces, c.Traces...)
		if sum.Text += c.Text + "\n"; sum.Author != snapshot.Command && (sum.Author == snapshot.User || c.lingers == nil) {
			sum.Author = c.Author
		}
	}
	return sum
}

// WaitForUser is for a question between Track and the command's real start. What changes meanwhile is the user's.
func (w *Workspace) WaitForUser(ctx context.Context, ask func() error) error {
	journal := w.turn.current()
	if journal == nil {
		return ask()
	}
	if err := journal.Switch(ctx, snapshot.Activity{}); err != nil {
		return err
	}
	if err := ask(); err != nil {
		return err
	}
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	return journal.Switch(ctx, w.turn.activity())
}

// RunHooks adds to the turn that has just ended what changes while work runs git's hooks, so that undo covers it.
func (w *Workspace) RunHooks(ctx context.Context, work func()) error {
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.journal == nil { // a resumed chat has had no turn yet
		work()
		return nil
	}
	if err := t.journal.Switch(ctx, snapshot.Activity{Author: snapshot.Check}); err != nil {
		return fmt.Errorf("save the files for undo: %w", err)
	}
	work()
	return t.journal.Switch(ctx, snapshot.Activity{})
}
