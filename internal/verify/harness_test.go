package verify

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/lists"
	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/host/sandbox"
	"twa/internal/host/shell"
	"twa/internal/runlog"
)

// TestMain keeps the machine's pytest plugins and npm's files in HOME out of the tests.
func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "npm-cache-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
	os.Setenv("npm_config_cache", cache)
	os.Setenv("npm_config_update_notifier", "false")
	m.Run()
}

type files = map[string]string

// fixture is a gate in a repository, with the commands that it has run.
type fixture struct {
	*Gate
	t     testing.TB
	root  string
	ran   []string // as the user would be asked about them
	waits []string // what the user was told of each run
}

func newFixture(t testing.TB, project files, opts Options) *fixture {
	t.Helper()
	return openFixture(t, testenv.Repo(t, project), opts)
}

func openFixture(t testing.TB, root string, opts Options) *fixture {
	t.Helper()
	b := &fixture{t: t, root: root}
	box, err := sandbox.New(sandbox.Policy{Workspace: root})
	if err != nil {
		t.Fatal(err)
	}
	if opts.Shell, err = shell.New(shell.Options{Dir: root, Sandbox: box, Approve: b.logCommand}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opts.Shell.Close() })
	opts.Changes = func(ctx context.Context) (Changes, error) { return SinceRevision(ctx, root, "HEAD") }
	opts.Index = index.Open(root, "")
	opts.Waiting = func(text string) { b.waits = append(b.waits, text) }
	b.Gate = New(opts)
	return b
}

func (b *fixture) logCommand(_ context.Context, command shell.Command) error {
	b.ran = append(b.ran, command.Text)
	return nil
}

// edit writes files, and deletes those whose text is empty.
func (b *fixture) edit(changes files) {
	b.t.Helper()
	for name, text := range changes {
		if text != "" {
			testenv.Write(b.t, filepath.Join(b.root, name), text)
		} else if err := os.Remove(filepath.Join(b.root, name)); err != nil {
			b.t.Fatal(err)
		}
	}
}

func (b *fixture) prepare() Briefing {
	b.t.Helper()
	briefing, err := b.Prepare(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	return briefing
}

// expect checks the workspace. Each text must be in what it says, or, if it
// starts with "!", must not. The check must leave the files as they were.
func (b *fixture) expect(verdict runlog.Verdict, texts ...string) Result {
	b.t.Helper()
	status := func() string { return testenv.Git(b.t, b.root, "status", "--porcelain", "--ignored", "-unormal") }
	before := status()
	result, err := b.Check(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	v := result.Verification
	said := fmt.Sprintln(result.Feedback, v.Evidence.Lines(), v.Notes, v.Expectations)
	b.t.Logf("%s\n%+v", said, result.Verification.Checks)
	if result.Verification.Verdict != verdict {
		b.t.Fatalf("verdict is %q, want %q", result.Verification.Verdict, verdict)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(said, text) == absent {
			b.t.Errorf("%q is said: %v, want %v", text, absent, !absent)
		}
	}
	if after := status(); after != before {
		b.t.Errorf("the check left litter:\n%s", after)
	}
	return result
}

// modelRuns runs a command as the model's bash tool would.
func (b *fixture) modelRuns(command string) {
	b.t.Helper()
	result, err := b.opts.Shell.Run(b.t.Context(), shell.Command{Text: command})
	if err != nil {
		b.t.Fatal(err)
	}
	b.Observe(b.t.Context(), command, result)
}

// count returns how many of the commands so far hold a text.
func (b *fixture) count(text string) int {
	return len(lists.Keep(b.ran, func(command string) bool { return strings.Contains(command, text) }))
}

func with(base, more files) files {
	all := files{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		testenv.Program(t, program)
	}
}

const (
	passed      = runlog.Passed
	failed      = runlog.Failed
	notVerified = runlog.NotVerified
)

// scenario is a project, a change to it with the commands that the model ran, and what the gate must say.
type scenario struct {
	name, task      string
	project, change files
	setup           string // a script that installs or builds, before the change
	commands        []string
	refactor        bool
	verdict         runlog.Verdict
	said            []string
}

// runScenarios lays each scenario's project over base.
func runScenarios(t *testing.T, base files, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			b := newFixture(t, with(base, s.project), Options{Task: s.task})
			if s.setup != "" {
				if ran, err := b.opts.Shell.Run(t.Context(), shell.Command{Text: s.setup}); err != nil || ran.ExitCode != 0 {
					t.Fatalf("%s: %v\n%s", s.setup, err, ran.Output)
				}
			}
			if s.task != "" {
				b.prepare()
			}
			b.edit(s.change)
			for _, command := range s.commands {
				b.modelRuns(command)
			}
			b.Declare(s.refactor)
			b.expect(s.verdict, s.said...)
		})
	}
}

// needSeal skips on a machine where no replay can be confined.
func needSeal(t *testing.T) {
	t.Helper()
	if _, err := (*sandbox.Sandbox)(nil).Sealed(t.TempDir(), t.TempDir()); err != nil {
		testenv.Skip(t, "needs a sandbox: %v", err)
	}
}
