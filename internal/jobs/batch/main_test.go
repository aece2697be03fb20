package batch_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli"
	"twa/internal/cli/clitest"
	"twa/internal/jobs/batch"
	"twa/internal/model/modeltest"
)

func TestMain(m *testing.M) { clitest.Main(m, cli.Main) }

// project is a repository, a job file for it, and a user whose model is scripted.
type project struct {
	*clitest.User
	model           *modeltest.Server
	repo, jobs, out string

	t testing.TB
}

func newProject(t testing.TB, files map[string]string, jobs string, answer func(modeltest.Request) modeltest.Reply) *project {
	t.Helper()
	dir := testenv.Dir(t, map[string]string{"jobs.yaml": jobs})
	p := &project{t: t, model: modeltest.ServeFunc(t, answer), repo: testenv.Repo(t, files), jobs: filepath.Join(dir, "jobs.yaml"), out: filepath.Join(dir, "out")}
	p.User = clitest.NewUser(t, p.model.Env(modeltest.Anthropic)...)
	return p
}

func (p *project) start(flags ...string) *clitest.Process {
	return p.Start(p.repo, append([]string{"batch", p.jobs, "--output-dir", p.out}, flags...)...)
}

func (p *project) batch(flags ...string) *clitest.Process { return p.start(flags...).Wait() }

func (p *project) read(name string) string { return testenv.Read(p.t, filepath.Join(p.out, name)) }

func (p *project) results() (results []batch.Result) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.read(batch.ResultsFile)), &results); err != nil {
		p.t.Fatal(err)
	}
	return results
}

func (p *project) expectCalls(want int) {
	p.t.Helper()
	if got := len(p.model.Requests()); got != want {
		p.t.Fatalf("the model was called %d times, want %d", got, want)
	}
}

func expectAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// replace is a reply that changes a file and submits.
func replace(path, old, updated, explanation string) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]any{"path": path, "old": old, "new": updated}).And("submit", map[string]any{"explanation": explanation})
}

// running is a reply that runs a command and submits.
func running(command string) modeltest.Reply {
	return modeltest.Use("bash", map[string]any{"command": command}).And("submit", map[string]any{"explanation": "Done."})
}

// inTurn answers with each reply once, and then with the last.
func inTurn(replies ...modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	queue := make(chan modeltest.Reply, len(replies))
	for _, reply := range replies {
		queue <- reply
	}
	close(queue)
	return func(modeltest.Request) modeltest.Reply {
		if reply, ok := <-queue; ok {
			return reply
		}
		return replies[len(replies)-1]
	}
}

// mendEach makes a job for each text file, and mend is the model that does it.
const mendEach = `
jobs:
  - id: mend
    for_each: {files: "*.txt"}
    task: Mend {item}
    verify: grep -q mended {item}
    paths: "{item}"
`

var mendTask = regexp.MustCompile(`Mend (\S+\.txt)`)

func fileOf(request modeltest.Request) string { return mendTask.FindStringSubmatch(request.Text())[1] }

func mend(request modeltest.Request) modeltest.Reply {
	return replace(fileOf(request), "broken", "mended", "It was broken.")
}

func brokenFiles(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[string(rune('a'+i/10))+string(rune('0'+i%10))+".txt"] = "broken\n"
	}
	return files
}
