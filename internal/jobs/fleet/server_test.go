package fleet_test

import (
	"crypto/rand"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/types/known/durationpb"

	"twa/internal/base/testenv"
	"twa/internal/host/child"
)

// devServer is a real Temporal server on loopback.
type devServer struct {
	*child.Process
	address, dir string
}

// shared is the one server of all the tests that are running, since each would cost seconds and hundreds of megabytes.
var shared struct {
	sync.Mutex
	*devServer
	users int
}

func useServer(t *testing.T) *devServer {
	program := testenv.Program(t, "temporal")
	shared.Lock()
	defer shared.Unlock()
	// Another process may take the port before the server does.
	for try := 1; shared.devServer == nil; try++ {
		if server := startServer(program); server.answers() {
			shared.devServer = server
		} else if server.stop(); try == 3 {
			t.Fatal(server.LastLines())
		}
	}
	shared.users++
	t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 {
			shared.stop()
			shared.devServer = nil
		}
	})
	return shared.devServer
}

func startServer(program string) *devServer {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &devServer{address: listener.Addr().String(), dir: must(os.MkdirTemp("", "temporal-"))}
	listener.Close()
	_, port, _ := net.SplitHostPort(s.address)
	s.Process = must(child.Start(child.Command{
		Program: program, Env: []string{"HOME=" + s.dir},
		Args: []string{
			"server", "start-dev", "--ip", "127.0.0.1", "--port", port, "--headless", "--log-level", "error",
			"--db-filename", filepath.Join(s.dir, "temporal.db"), "--sqlite-pragma", "synchronous=off", "--sqlite-pragma", "journal_mode=memory",
		},
	}))
	return s
}

func (s *devServer) stop() {
	s.Kill()
	os.RemoveAll(s.dir)
}

func (s *devServer) options(namespace string) client.Options {
	return client.Options{HostPort: s.address, Namespace: namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}
}

// until repeats try until it succeeds, and reports false if the server ends first.
func (s *devServer) until(try func() error) bool {
	for try() != nil {
		select {
		case <-s.Exited():
			return false
		case <-time.After(200 * time.Millisecond):
		}
	}
	return true
}

func (s *devServer) answers() bool {
	return s.until(func() error {
		temporal, err := client.Dial(s.options(""))
		if err == nil {
			temporal.Close()
		}
		return err
	})
}

// newNamespace returns one that no other test has, once it can be used.
func (s *devServer) newNamespace(t *testing.T) (namespace string, temporal client.Client) {
	namespace = rand.Text()
	temporal = must(client.NewLazyClient(s.options(namespace)))
	t.Cleanup(temporal.Close)
	if !s.until(func() error {
		// Registering fails from the second time on, and counting until the namespace is known throughout.
		_, _ = temporal.WorkflowService().RegisterNamespace(t.Context(), &workflowservice.RegisterNamespaceRequest{
			Namespace: namespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
		})
		_, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{})
		return err
	}) {
		s.died(t)
	}
	return namespace, temporal
}

func (s *devServer) died(t *testing.T) {
	t.Helper()
	t.Fatalf("Temporal has died:\n%s", s.LastLines())
}
