package verify

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/lists"
	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/host/shell"
	"twa/internal/host/snapshot"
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

// bench is a gate in a repository, with the commands that it has run.
type bench struct {
	*Gate
	t    testing.TB
	root string
	ran  []string
}

func newBench(t testing.TB, project files, opts Options) *bench {
	t.Helper()
	return openBench(t, testenv.Repo(t, project), opts)
}

func openBench(t testing.TB, root string, opts Options) *bench {
	t.Helper()
	b := &bench{t: t, root: root}
	var err error
	if opts.Shell, err = shell.New(shell.Options{Dir: root, Approve: b.logCommand}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opts.Shell.Close() })
	if opts.Start, err = snapshot.NewStore(t.TempDir(), root).Take(t.Context()); err != nil {
		t.Fatal(err)
	}
	opts.Index = index.Open(root, "")
	b.Gate = New(opts)
	return b
}

func (b *bench) logCommand(_ context.Context, command shell.Command) error {
	b.ran = append(b.ran, command.Text)
	return nil
}

// edit writes files, and deletes those whose text is empty.
func (b *bench) edit(changes files) {
	b.t.Helper()
	for name, text := range changes {
		if text != "" {
			testenv.Write(b.t, filepath.Join(b.root, name), text)
		} else if err := os.Remove(filepath.Join(b.root, name)); err != nil {
			b.t.Fatal(err)
		}
	}
}

func (b *bench) prepare() Briefing {
	b.t.Helper()
	briefing, err := b.Prepare(b.t.Context())
	if err != nil {
		b.t.Fatal(err)
	}
	return briefing
}

// expect checks the workspace. Each text must be in the feedback or the notes,
// or, if it starts with "!", in neither. The check must leave the files as they were.
func (b *bench) expect(explanation string, verdict runlog.Verdict, texts ...string) Result {
	b.t.Helper()
	status := func() string { return testenv.Git(b.t, b.root, "status", "--porcelain", "--ignored", "-unormal") }
	before := status()
	result, err := b.Check(b.t.Context(), explanation)
	if err != nil {
		b.t.Fatal(err)
	}
	said := result.Feedback + "\n" + strings.Join(result.Verification.Notes, "\n")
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
func (b *bench) modelRuns(command string) {
	b.t.Helper()
	result, err := b.opts.Shell.Run(b.t.Context(), shell.Command{Text: command})
	if err != nil {
		b.t.Fatal(err)
	}
	b.Observe(b.t.Context(), command, result)
}

// count returns how many of the commands so far hold a text.
func (b *bench) count(text string) int {
	return len(lists.Keep(b.ran, func(command string) bool { return strings.Contains(command, text) }))
}

func with(base, more files) files {
	all := maps.Clone(base)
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
