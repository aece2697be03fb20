package fleet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"twa/internal/base/testenv"
	"twa/internal/cli"
	"twa/internal/cli/clitest"
	"twa/internal/cli/fleetcli"
	"twa/internal/jobs/fleet"
	"twa/internal/model/modeltest"
)

// The test binary is twa-fleet if its first argument is asFleet, and otherwise twa.
const asFleet = "fleet"

func TestMain(m *testing.M) {
	clitest.Main(m, func(args []string) int {
		if len(args) > 1 && args[1] == asFleet {
			return fleetcli.Main(args[1:])
		}
		return cli.Main(args)
	})
}

const workersKey = "sk-known-only-to-the-workers"

// site is a namespace of a Temporal server, a repository, and a user who has no key.
type site struct {
	t        *testing.T
	server   *devServer
	env      []string // how to reach the namespace
	temporal client.Client
	model    *modeltest.Server
	user     *clitest.User
	dir      string // the repository, with jobs.yaml
	out      string
	pricing  string // the workers' pricing.yaml
}

func newSite(t *testing.T, files map[string]string, jobs string, answer func(modeltest.Request) modeltest.Reply) *site {
	t.Helper()
	s := &site{t: t, model: modeltest.ServeFunc(t, answer), dir: testenv.Repo(t, files), out: t.TempDir()}
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), jobs)
	s.server = useServer(t)
	var namespace string
	namespace, s.temporal = s.server.newNamespace(t)
	s.env = []string{"TEMPORAL_ADDRESS=" + s.server.address, "TEMPORAL_NAMESPACE=" + namespace}
	s.user = clitest.NewUser(t, s.env...)
	return s
}

// receive ends the test if the server dies first, as it would otherwise wait for ever.
func (s *site) receive(signal <-chan struct{}) {
	s.t.Helper()
	select {
	case <-signal:
	case <-s.server.Exited():
		s.server.died(s.t)
	}
}

func (s *site) run(args ...string) *clitest.Process {
	s.t.Helper()
	process, ended := s.user.Start(s.dir, append([]string{asFleet}, args...)...), make(chan struct{})
	go func() {
		defer close(ended)
		process.Wait()
	}()
	s.receive(ended)
	return process
}

func (s *site) submit(args ...string) *clitest.Process {
	s.t.Helper()
	return s.run(append([]string{"submit", "--name", "work", "--twa", s.user.Command("").Path}, args...)...)
}

func (s *site) await() *clitest.Process { return s.run("status", "work", "--wait") }
func (s *site) fetch() *clitest.Process { return s.run("fetch", "work", "--output-dir", s.out) }
func (s *site) read(name string) string { return testenv.Read(s.t, filepath.Join(s.out, name)) }

// worker starts one with a home of its own, as on another machine.
func (s *site) worker(args ...string) *clitest.Process {
	machine := clitest.NewUser(s.t, slices.Concat(s.env, s.model.Env(modeltest.Anthropic), []string{"AGENT_API_KEY=" + workersKey})...)
	if s.pricing != "" {
		testenv.Write(s.t, machine.Config("pricing.yaml"), s.pricing)
	}
	cmd := slices.Concat([]string{asFleet, "worker", "--twa", machine.Command("").Path}, args)
	worker := machine.Start(machine.Home, cmd...)
	s.t.Cleanup(func() {
		if worker.Cmd.ProcessState == nil {
			_ = worker.Cmd.Wait() // the test's end has killed it
		}
	})
	return worker
}

func (s *site) outcomes() (outcomes []fleet.Outcome) {
	s.t.Helper()
	for line := range strings.Lines(s.run("status", "work", "--json").Stdout) {
		var o fleet.Outcome
		if err := json.Unmarshal([]byte(line), &o); err != nil {
			s.t.Fatal(err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// histories returns the events of every job's workflow, once there are as many as wanted.
func (s *site) histories(want int) (all [][]*history.HistoryEvent) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	defer cancel()
	for ; ; time.Sleep(200 * time.Millisecond) {
		listed, err := s.temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: `WorkflowType = "twa-job"`, PageSize: 1000})
		if err != nil || len(listed.Executions) > want {
			s.t.Fatalf("%d workflows, want %d: %v", len(listed.GetExecutions()), want, err)
		}
		if len(listed.Executions) < want {
			continue
		}
		for _, info := range listed.Executions {
			var events []*history.HistoryEvent
			for each := s.temporal.GetWorkflowHistory(ctx, info.Execution.WorkflowId, info.Execution.RunId, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); each.HasNext(); {
				event, err := each.Next()
				if err != nil {
					s.t.Fatal(err)
				}
				events = append(events, event)
			}
			all = append(all, events)
		}
		return all
	}
}

// expectNoKey looks in the histories, and in the fetched files, which they hold packed.
func (s *site) expectNoKey(histories [][]*history.HistoryEvent) {
	s.t.Helper()
	for _, events := range histories {
		for _, event := range events {
			if data, err := event.Marshal(); err != nil || bytes.Contains(data, []byte(workersKey)) {
				s.t.Errorf("the key is in %v (%v)", event, err)
			}
		}
	}
	err := filepath.WalkDir(s.out, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(testenv.Read(s.t, path), workersKey) {
			s.t.Errorf("the key is in %s", path)
		}
		return err
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

const mendEach = `
jobs:
  - for_each: {files: "*.txt"}
    task: Mend {item}
    verify: grep -q mended {item}
`

var mendTask = regexp.MustCompile(`Mend (\S+\.txt)`)

func fileOf(request modeltest.Request) string { return mendTask.FindStringSubmatch(request.Text())[1] }

func running(command string) modeltest.Reply {
	return modeltest.Use("bash", map[string]any{"command": command}).And("submit", map[string]any{"explanation": "It was broken."})
}

func mend(request modeltest.Request) modeltest.Reply {
	return modeltest.Use("smart_editor", map[string]any{"path": fileOf(request), "old": "broken", "new": "mended"}).And("submit", map[string]any{"explanation": "It was broken."})
}

func brokenFiles(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("f%d.txt", i)] = "broken\n"
	}
	return files
}
