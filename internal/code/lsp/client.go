package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"github.com/tidwall/gjson"

	"twa/internal/code/index"
	"twa/internal/config"
	"twa/internal/host/child"
)

type object = map[string]any

// client is the connection to one running server.
type client struct {
	spec    config.LanguageServer
	root    string
	process *child.Process
	conn    *jsonrpc2.Conn

	ready     chan struct{} // closed once the handshake is over
	handshake error
	pulls     atomic.Bool // it answers requests for diagnostics
	published published

	loaded     <-chan struct{} // closed once it knows all of the workspace's files
	markLoaded func()

	known   map[string]*index.File // the files as it last heard of them
	version int                    // of the last text sent
}

func startClient(ctx context.Context, spec config.LanguageServer, options Options) (*client, error) {
	stdin, toServer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	fromServer, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, toServer.Close())
	}
	defer stdout.Close()
	stream := pipes{fromServer, toServer, options.Wait}
	process, err := options.Start(ctx, spec.Command, stdin, stdout)
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}

	c := &client{spec: spec, root: options.Root, process: process, ready: make(chan struct{})}
	c.published.news = make(chan struct{}, 1)
	c.published.reset()
	loaded := make(chan struct{})
	c.loaded, c.markLoaded = loaded, sync.OnceFunc(func() { close(loaded) })
	if spec.Loaded == "" {
		c.markLoaded()
	}
	// The handshake outlives the question that began it, so that the next may find the server ready.
	ctx = context.WithoutCancel(ctx)
	c.conn = jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{}),
		jsonrpc2.HandlerWithError(c.handle), jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))
	go func() {
		defer close(c.ready)
		c.handshake = c.initialize(ctx)
	}()
	return c, nil
}

// pipes are a server's standard streams. A server that stops reading cannot hold up a write.
type pipes struct {
	in, out *os.File
	wait    time.Duration
}

func (p pipes) Read(data []byte) (int, error) { return p.in.Read(data) }
func (p pipes) Close() error                  { return errors.Join(p.in.Close(), p.out.Close()) }

func (p pipes) Write(data []byte) (int, error) {
	if err := p.out.SetWriteDeadline(time.Now().Add(p.wait)); err != nil {
		return 0, err
	}
	n, err := p.out.Write(data)
	if err != nil {
		_ = p.Close() // nothing can follow half a message
	}
	return n, err
}

func (c *client) initialize(ctx context.Context) error {
	result, err := c.call(ctx, "initialize", object{
		"processId":             nil,
		"rootUri":               c.uri(""),
		"workspaceFolders":      []object{{"uri": c.uri(""), "name": filepath.Base(c.root)}},
		"initializationOptions": c.spec.Options,
		"capabilities": object{"textDocument": object{
			"publishDiagnostics": object{"versionSupport": true},
			"diagnostic":         object{"dynamicRegistration": true},
		}},
	})
	if err != nil {
		return err
	}
	if result.Get("capabilities.diagnosticProvider").IsObject() {
		c.pulls.Store(true)
	}
	return c.conn.Notify(ctx, "initialized", object{})
}

// handle takes what the server says unasked. Its requests get the least answer that lets it go on.
func (c *client) handle(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) (any, error) {
	var params gjson.Result
	if req.Params != nil {
		params = gjson.ParseBytes(*req.Params)
	}
	switch req.Method {
	case "textDocument/publishDiagnostics":
		c.published.add(c.path(params.Get("uri").Str), params)
	case "window/logMessage":
		if found, _ := regexp.MatchString(c.spec.Loaded, params.Get("message").Str); found {
			c.markLoaded()
		}
	case "client/registerCapability":
		if params.Get(`registrations.#(method=="textDocument/diagnostic")`).Exists() {
			c.pulls.Store(true)
			c.published.wake()
		}
	case "workspace/configuration":
		return make([]any, len(params.Get("items").Array())), nil
	}
	return nil, nil
}

func (c *client) call(ctx context.Context, method string, params object) (gjson.Result, error) {
	var result json.RawMessage
	err := c.conn.Call(ctx, method, params, &result)
	return gjson.ParseBytes(result), err
}

// gone reports whether the server can answer nothing more.
func (c *client) gone() bool {
	select {
	case <-c.conn.DisconnectNotify():
		return true
	case <-c.ready:
		return c.handshake != nil
	default:
		return false
	}
}

// close ends the server, which holds nothing worth saving, and returns its last words.
func (c *client) close() string {
	_ = c.conn.Close() // it may be closed already
	c.process.Kill()
	return cmp.Or(c.process.LastLines(), "it stopped")
}
