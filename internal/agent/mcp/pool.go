// Package mcp reaches the tools of MCP servers. Each server connects in the
// background and fails alone: only a call that needs it waits for it.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/config"
)

// Options describe the servers, and what those that twa starts are given.
type Options struct {
	Servers []config.MCPServer
	Dir     string          // of a server that names none
	Environ func() []string // what a server inherits

	// Approve, if set, is asked before each call. An error refuses it.
	Approve func(context.Context, Call) error
}

// Call is a use of a server's tool.
type Call struct {
	Server, Tool string
	Arguments    json.RawMessage // an object

	// ReadOnly is the server's own claim that the tool changes nothing.
	ReadOnly bool
}

// Pool is the servers of one run. It is safe for concurrent use.
type Pool struct {
	options Options
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	links   map[string]*link // the latest of each server
	warming map[string]*link // those that Warm began, until their failure is told
}

// New returns a pool that has started nothing yet.
func New(options Options) *Pool {
	life, end := context.WithCancel(context.Background())
	return &Pool{options: options, life: life, end: end, links: map[string]*link{}, warming: map[string]*link{}}
}

// Names lists the servers.
func (p *Pool) Names() []string {
	var names []string
	for _, server := range p.options.Servers {
		names = append(names, server.Name)
	}
	return names
}

// Warm starts all servers in the background, so that they are ready when the model wants them.
func (p *Pool) Warm() {
	for _, name := range p.Names() {
		l := p.link(name)
		p.mu.Lock()
		p.warming[name] = l
		p.mu.Unlock()
	}
}

// Failures names the servers that Warm could not start, each only once.
func (p *Pool) Failures() (failures []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range p.Names() {
		if l := p.warming[name]; l != nil && l.neverStarted() {
			failures = append(failures, fmt.Sprintf("The MCP server %s is not available: %v", name, context.Cause(l.alive)))
			delete(p.warming, name)
		}
	}
	return failures
}

// link returns the connection to a server, and begins a new one if the last has ended.
func (p *Pool) link(name string) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.links[name]; l != nil && l.alive.Err() == nil {
		return l
	}
	l := newLink(p.life)
	p.links[name] = l
	for _, server := range p.options.Servers {
		if server.Name == name {
			p.running.Go(func() { l.run(server, p.options) })
			return l
		}
	}
	l.fail(fmt.Errorf("no such server is configured; there are: %s", strings.Join(p.Names(), ", ")))
	return l
}

// Close ends the servers and waits until their processes have gone.
func (p *Pool) Close() {
	p.end()
	p.running.Wait()
}

// Listing is what one server offers, or why that is unknown.
type Listing struct {
	Server       string
	Instructions string
	Tools        []Tool
	Err          error
}

// List asks one server for its tools, and waits for it to start.
func (p *Pool) List(ctx context.Context, server string) Listing {
	listing := Listing{Server: server}
	l := p.link(server)
	if listing.Err = l.wait(ctx); listing.Err == nil {
		listing.Instructions = l.session.InitializeResult().Instructions
		listing.Tools, listing.Err = l.tools(ctx, p.options.Servers[slices.Index(p.Names(), server)])
	}
	return listing
}

// ListAll asks all servers at once, and waits no longer than patience for the slowest.
func (p *Pool) ListAll(ctx context.Context, patience time.Duration) []Listing {
	ctx, release := context.WithTimeoutCause(ctx, patience, ErrSlow)
	defer release()
	listings := make([]Listing, len(p.options.Servers))
	var asking sync.WaitGroup
	for i, name := range p.Names() {
		asking.Go(func() { listings[i] = p.List(ctx, name) })
	}
	asking.Wait()
	return listings
}

// Refusal is the error of a call that was not approved, and so was never sent.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Call uses a tool. The timeout starts once the call is approved. A call is
// never sent twice, because a server may have acted on it before it failed.
func (p *Pool) Call(ctx context.Context, tool Tool, arguments json.RawMessage, timeout time.Duration) (Result, error) {
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if approve := p.options.Approve; approve != nil {
		if err := approve(ctx, Call{tool.Server, tool.Name, arguments, tool.readOnly}); err != nil {
			return Result{}, Refusal{err}
		}
	}
	l := p.link(tool.Server)
	if err := l.wait(ctx); err != nil {
		return Result{}, err
	}
	answer, err := ask(ctx, l, timeout, func(ctx context.Context) (*sdk.CallToolResult, error) {
		return l.session.CallTool(ctx, &sdk.CallToolParams{Name: tool.Name, Arguments: arguments})
	})
	if err != nil {
		return Result{}, err
	}
	return resultOf(answer), nil
}
