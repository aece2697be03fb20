package fleet_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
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
	"go.temporal.io/sdk/log"

	"twa/internal/child"
	"twa/internal/cli"
	"twa/internal/cli/clitest"
	"twa/internal/fleet"
	"twa/internal/fleet/fleetcli"
	"twa/internal/model/modeltest"
	"twa/internal/testenv"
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

// site is a real Temporal server on loopback, a repository, and a user who has no key.
type site struct {
	t        *testing.T
	address  string
	temporal client.Client
	model    *modeltest.Server
	user     *clitest.User
	dir      string // the repository, with jobs.yaml
	out      string
}

func newSite(t *testing.T, files map[string]string, jobs string, answer func(modeltest.Request) modeltest.Reply) *site {
	t.Helper()
	s := &site{t: t, model: modeltest.ServeFunc(t, answer), dir: testenv.Repo(t, files), out: t.TempDir()}
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), jobs)
	// Another process may take the port before the server does.
	for try := 1; s.temporal == nil; try++ {
		if complaint := s.startTemporal(); complaint != "" && try == 3 {
			t.Fatal(complaint)
		}
	}
	s.user = clitest.NewUser(t, "TEMPORAL_ADDRESS="+s.address)
	return s
}

func (s *site) startTemporal() (complaint string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	s.address = listener.Addr().String()
	listener.Close()
	_, port, _ := net.SplitHostPort(s.address)
	server, err := child.Start(child.Command{
		Program: testenv.Program(s.t, "temporal"), Env: []string{"HOME=" + s.t.TempDir()},
		Args: []string{
			"server", "start-dev", "--ip", "127.0.0.1", "--port", port, "--headless", "--log-level", "error",
			"--db-filename", filepath.Join(s.t.TempDir(), "temporal.db"), "--sqlite-pragma", "synchronous=off",
		},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		if server.Kill(); s.t.Failed() {
			s.t.Logf("Temporal's last words:\n%s", server.LastLines())
		}
	})
	for {
		select {
		case <-server.Exited():
			return server.LastLines()
		case <-time.After(200 * time.Millisecond):
		}
		temporal, err := client.Dial(client.Options{HostPort: s.address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		if err != nil {
			continue
		}
		// The namespace is ready a moment after the server.
		if _, err := temporal.CountWorkflow(s.t.Context(), &workflowservice.CountWorkflowExecutionsRequest{}); err != nil {
			temporal.Close()
			continue
		}
		s.temporal = temporal
		s.t.Cleanup(temporal.Close)
		return ""
	}
}

func (s *site) run(args ...string) *clitest.Process {
	s.t.Helper()
	return s.user.Run(s.dir, append([]string{asFleet}, args...)...)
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
	machine := clitest.NewUser(s.t, append(s.model.Env(modeltest.Anthropic), "AGENT_API_KEY="+workersKey, "TEMPORAL_ADDRESS="+s.address)...)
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
func (s *site) expectNoKey(workflows int) {
	s.t.Helper()
	for _, events := range s.histories(workflows) {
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
	return running("echo mended > " + fileOf(request))
}

func brokenFiles(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("f%d.txt", i)] = "broken\n"
	}
	return files
}
