// Package lsp asks language servers where a name is defined, where it is used,
// and which errors an edit has brought in. A server starts with the first
// question about one of its files, and no question waits long. Without a
// server, or an answer in time, the index says what it can by name alone.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"twa/internal/code/index"
	"twa/internal/config"
	"twa/internal/host/child"
)

// A server that is late this often in a row is not worth waiting for again.
const maxLate = 3

var (
	errNoServer = errors.New("no language server")
	errLate     = errors.New("the language server is late")
)

// Options describe a Navigator.
type Options struct {
	Root    string
	Index   *index.Index
	Servers []config.LanguageServer

	// Wait bounds each question, with the start of the server. With no time, none is used.
	Wait time.Duration

	// Start runs a server's command in the shell, with its approval and sandbox.
	Start func(ctx context.Context, command []string, stdin, stdout *os.File) (*child.Process, error)

	// Notice, if set, is told why a server is no longer used.
	Notice func(text string)
}

// Navigator answers questions about the code of one workspace. It is safe for concurrent use.
type Navigator struct {
	Options

	mu      sync.Mutex // questions take turns, since each changes what a server has open
	servers map[string]*server
}

// server is the state of one configured server. Once it is given up, client is nil.
type server struct {
	client *client
	late   int
}

// New starts nothing, and does not even look for the programs.
func New(options Options) *Navigator {
	return &Navigator{Options: options, servers: map[string]*server{}}
}

// Close ends the servers.
func (n *Navigator) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range n.servers {
		s.stop()
	}
}

func (s *server) stop() {
	if s.client != nil {
		s.client.close()
		s.client = nil
	}
}

// serverFor returns the first installed server that takes a file.
func (n *Navigator) serverFor(file string) (config.LanguageServer, bool) {
	for _, spec := range n.Servers {
		if n.Wait > 0 && spec.Takes(file) {
			if _, err := exec.LookPath(spec.Command[0]); err == nil || spec.Configured {
				return spec, true
			}
		}
	}
	return config.LanguageServer{}, false
}

// ask puts a question to a server that knows the files as the snapshot has them.
func (n *Navigator) ask(ctx context.Context, spec config.LanguageServer, snapshot *index.Snapshot, question func(context.Context, *client) error) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := n.started(ctx, spec)
	if s.client == nil {
		return errNoServer
	}
	bounded, cancel := context.WithTimeout(ctx, n.Wait)
	defer cancel()
	err := s.client.catchUp(bounded, snapshot)
	if err == nil {
		err = question(bounded, s.client)
	}
	switch {
	case err == nil:
		s.late = 0
	case ctx.Err() != nil:
	case s.client.gone():
		n.giveUp(spec, s.client.close())
		s.client = nil
	case bounded.Err() != nil:
		if s.late++; s.late < maxLate {
			return errLate
		}
		n.giveUp(spec, fmt.Sprintf("it took over %v %d times in a row (language_server_wait)", n.Wait, maxLate))
		s.stop()
	}
	return err
}

// started tries to start a server only once, so a refusal is not asked for again.
func (n *Navigator) started(ctx context.Context, spec config.LanguageServer) *server {
	s, tried := n.servers[spec.Name]
	if !tried {
		client, err := startClient(ctx, spec, n.Options)
		if err != nil {
			n.giveUp(spec, err.Error())
		}
		s = &server{client: client}
		n.servers[spec.Name] = s
	}
	return s
}

func (n *Navigator) giveUp(spec config.LanguageServer, reason string) {
	if n.Notice != nil {
		n.Notice(fmt.Sprintf("Going on without the language server %s: %s", spec.Name, reason))
	}
}
