package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// summarist is a user whose model summarises each path as "About PATH", but
// for shop/other7.py, whose code does not show that it is about refunds.
type summarist struct {
	*clitest.User
	server *modeltest.Server
	dir    string
	seen   int
}

func newSummarist(t *testing.T, files map[string]string, others func(modeltest.Request) modeltest.Reply) *summarist {
	server := modeltest.ServeFunc(t, func(req modeltest.Request) modeltest.Reply {
		if len(req.Tools) > 0 {
			return others(req)
		}
		reply := modeltest.Say("Here is the line:\nAbout " + subjectOf(req))
		if subjectOf(req) == "shop/other7.py" {
			reply.Text = "Pays refunds to customers"
		}
		reply.Usage = &model.Usage{Fresh: 100, Output: 10}
		return reply
	})
	user := clitest.NewUser(t, server.Env(modeltest.Completions)...)
	testenv.Write(t, user.Config("pricing.yaml"), string(modeltest.Completions)+": {input: 100, output: 0}\n")
	return &summarist{User: user, server: server, dir: testenv.Repo(t, files)}
}

func subjectOf(req modeltest.Request) string {
	subject, _, _ := strings.Cut(req.Last(), "\n")
	return subject
}

// expectAsked checks which paths the model has been asked about since the last check.
func (s *summarist) expectAsked(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, req := range s.server.Requests()[s.seen:] {
		got, s.seen = append(got, subjectOf(req)), s.seen+1
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the model was asked about %q, want %q", got, want)
	}
}

func filesToSummarize() map[string]string {
	return map[string]string{
		"app/a.py": "A = 1\n", "app/db/b.py": "B = 1\n", "lib/c.py": "C = 1\n",
		"app/empty.py": "", "tests/test_a.py": "def test_a(): pass\n", "notes.md": "notes\n",
	}
}

func TestSummarizeSpendsNothingUntilItMay(t *testing.T) {
	t.Parallel()
	s := newSummarist(t, filesToSummarize(), nil)
	s.Run(s.dir, "summarize", "--dry-run").Expect(0, "3 files and 3 folders to summarise", "Cost: $0.0")
	s.Run(s.dir, "summarize").Expect(1, "Go on?", "nothing was spent")
	s.Run(s.dir, "summarize", "missing", "--yes").Expect(2, "no files at missing")
	s.Run(t.TempDir(), "summarize").Expect(0, "no source files")
	s.expectAsked(t)
	if logs := s.Logs(); len(logs) > 0 {
		t.Errorf("runs were recorded: %v", logs)
	}

	s.Stdin = "y\n"
	s.Run(s.dir, "summarize", "lib").Expect(0, "2 calls, 200 tokens in and 20 out, $0.02")
	s.expectAsked(t, "lib/", "lib/c.py")
	s.Run(s.dir, "report").Expect(0, "$0.02")
}

func TestSummarizeRedoesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	s := newSummarist(t, filesToSummarize(), nil)
	s.Run(s.dir, "summarize", "-y").Expect(0)
	s.expectAsked(t, "app/", "app/a.py", "app/db/", "app/db/b.py", "lib/", "lib/c.py")
	s.Run(s.dir, "summarize").Expect(0, "Nothing has changed (6 cached)")
	s.Run(testenv.Repo(t, filesToSummarize()), "summarize").Expect(0, "Nothing has changed")
	s.expectAsked(t)

	// The file's summary comes out as before, so its folders need no new ones.
	testenv.Write(t, filepath.Join(s.dir, "app/db/b.py"), "B = 2\n")
	s.Run(s.dir, "summarize", "-y").Expect(0, "1 file and 2 folders")
	s.expectAsked(t, "app/db/b.py")

	testenv.Git(t, s.dir, "mv", "lib/c.py", "lib/d.py")
	s.Run(s.dir, "summarize", "-y").Expect(0)
	s.expectAsked(t, "lib/")
}

func TestSummarizeKeepsWhatItPaidForAtALimit(t *testing.T) {
	t.Parallel()
	s := newSummarist(t, projectToLocateIn(), nil)
	s.Run(s.dir, "summarize", "-y", "--max-cost", "0.03").Expect(3, "cost limit", "are kept")
	stopped := len(s.server.Requests())
	s.Run(s.dir, "summarize", "-y").Expect(0)
	if all := len(s.server.Requests()); stopped == 0 || stopped >= all || all != len(projectToLocateIn())+1 {
		t.Errorf("%d calls before the limit, and %d in all", stopped, all)
	}
}

func TestSummarizeMasksSecretsAndCutsLongFiles(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2-hunter2"
	s := newSummarist(t, map[string]string{
		"long.py": "KEY = '" + secret + "'\n" + strings.Repeat("x = 1\n", 9000) + "def last_of_all():\n    pass\n",
	}, nil)
	testenv.Write(t, s.Config(".env"), "DEPLOY_TOKEN="+secret)
	s.Run(s.dir, "summarize", "-y").Expect(0)
	if sent := s.server.Requests()[0].Last(); strings.Contains(sent, secret) || len(sent) > 7000 || !strings.Contains(sent, "last_of_all") {
		t.Errorf("sent %d bytes: %.80q", len(sent), sent)
	}
}

func TestRunsUseSummariesWhileTheyAreCurrent(t *testing.T) {
	t.Parallel()
	const task = "Customers get no refunds"
	s := newSummarist(t, projectToLocateIn(), func(req modeltest.Request) modeltest.Reply {
		if len(req.Inputs) == 1 {
			return modeltest.Use("smart_reader", map[string]string{"path": "shop"}).And("smart_reader", map[string]string{"path": "."})
		}
		return modeltest.Say("Seen.")
	})
	first := func() string { return s.Run(s.dir, "locate", task, "-n", "1").Expect(0).Stdout }
	if strings.Contains(first(), "other7") {
		t.Fatal("the ranker needs no summary to find the file")
	}
	s.Run(s.dir, "summarize", "-y").Expect(0)
	if got := first(); !strings.Contains(got, "shop/other7.py") || !strings.Contains(got, "its summary fits") {
		t.Errorf("with summaries:\n%s", got)
	}

	testenv.Write(t, filepath.Join(s.dir, "shop/other7.py"), "def other7():\n    return 7\n")
	if got := first(); strings.Contains(got, "summary") {
		t.Errorf("with a stale summary:\n%s", got)
	}
	s.Run(s.dir, task).Expect(0)
	requests := s.server.Requests()
	listings := requests[len(requests)-1].Text()
	if !strings.Contains(listings, "cart.py: About shop/cart.py") || !strings.Contains(listings, ": About shop/\n") && !strings.HasSuffix(listings, ": About shop/") || strings.Contains(listings, "Pays refunds") {
		t.Errorf("the listings are:\n%s", listings)
	}
}
