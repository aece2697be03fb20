package strategy_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
	"twa/internal/runlog"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

const (
	areaTask = "area() adds the sides; it should multiply them"
	// sound holds before the fix and after it, and areaCheck only after it.
	sound     = `. ./shapes.sh && test "$(area 2 2)" = 4`
	areaCheck = `. ./shapes.sh && test "$(area 3 4)" = 12`

	areaScript = "```bash\ntouch scratch.txt\n. ./shapes.sh\nif test \"$(area 3 4)\" = 12; then echo RESOLVED; else echo REPRODUCED; fi\n```"
)

// areaFiles is a project that needs no toolchain.
func areaFiles() map[string]string {
	return map[string]string{"shapes.sh": "area() {\n  echo $(($1 + $2))\n}\n", "notes.txt": "notes\n"}
}

var say = modeltest.Say

func block(path, old, with string) modeltest.Reply {
	return say(fmt.Sprintf("It is wrong.\n%s\n<<<<<<< SEARCH\n%s\n=======\n%s\n>>>>>>> REPLACE\n", path, old, with))
}

func areaBlock(body string) modeltest.Reply { return block("shapes.sh", "  echo $(($1 + $2))", body) }

func editing(path, old, with string) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]string{"path": path, "old": old, "new": with})
}

func submitting(reply modeltest.Reply) modeltest.Reply {
	return reply.And("submit", map[string]string{"explanation": "Mended"})
}

func areaEdit(old, with string) modeltest.Reply { return submitting(editing("shapes.sh", old, with)) }

// scene is a user, a repository and a model.
type scene struct {
	*clitest.User

	t      *testing.T
	dir    string
	out    string
	server *modeltest.Server
}

func newScene(t *testing.T, files map[string]string, replies ...modeltest.Reply) *scene {
	return sceneOf(t, files, modeltest.Serve(t, replies...))
}

func sceneOf(t *testing.T, files map[string]string, server *modeltest.Server) *scene {
	return &scene{clitest.NewUser(t, server.Env(modeltest.Completions)...), t, testenv.Repo(t, files), t.TempDir(), server}
}

func (s *scene) start(args ...string) *clitest.Process {
	return s.Start(s.dir, append(args, "--output-dir", s.out)...)
}

func (s *scene) solve(args ...string) *clitest.Process { return s.start(args...).Wait() }

func (s *scene) read(name string) string { return testenv.Read(s.t, filepath.Join(s.dir, name)) }

func (s *scene) metrics() string { return testenv.Read(s.t, filepath.Join(s.out, "METRICS.json")) }

// changed checks git's view of the workspace, ignored files included.
func (s *scene) changed(want string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(testenv.Git(s.t, s.dir, "status", "--porcelain", "--ignored")), " "); got != want {
		s.t.Errorf("git status is %q, want %q", got, want)
	}
}

// spent checks the purposes of the run's model calls, in order.
func (s *scene) spent(want string) {
	s.t.Helper()
	var purposes []string
	for event, err := range runlog.ReadFile(s.Logs()[0]) {
		if err != nil {
			s.t.Fatal(err)
		}
		if event.Type == runlog.TypeSpend {
			purposes = append(purposes, event.Spend.Purpose)
		}
	}
	if got := strings.Join(purposes, " "); got != want {
		s.t.Fatalf("the calls were for %q, want %q", got, want)
	}
}

func (s *scene) request(n int) modeltest.Request { return s.server.Requests()[n] }

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(text, unwanted) == negated {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// golden compares all that the model was sent.
func (s *scene) golden(name string) {
	s.t.Helper()
	var text strings.Builder
	for _, r := range s.server.Requests() {
		fmt.Fprintf(&text, "=== call %d, tools %v\n%s\n--- user\n%s\n\n", r.N+1, r.Tools, r.System, r.Last())
	}
	testenv.Golden(s.t, name+".golden", text.String())
}
