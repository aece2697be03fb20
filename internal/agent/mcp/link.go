package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/base/version"
	"twa/internal/config"
)

const (
	// startLimit allows for a server that npx or uvx must download first.
	startLimit = time.Minute
	listLimit  = 30 * time.Second

	// grace is how long a server has to end by itself.
	grace = time.Second
)

// ErrSlow is the error of a server that has not answered yet, and still may.
var ErrSlow = errors.New("no answer")

var errStopped = errors.New("the server stopped")

// link is one connection to a server, from its start to its end.
type link struct {
	alive context.Context // its cause says why the link ended
	fail  context.CancelCauseFunc

	ready   chan struct{} // closed once session is set
	session *sdk.ClientSession
}

func newLink(life context.Context) *link {
	alive, fail := context.WithCancelCause(life)
	return &link{alive: alive, fail: fail, ready: make(chan struct{})}
}

// run connects, and holds the connection until either side ends it.
func (l *link) run(server config.MCPServer, options Options) {
	if server.URL != "" {
		l.fail(l.hold(httpTransport(server)))
		return
	}
	program, err := startProgram(server, options)
	if err != nil {
		l.fail(err)
		return
	}
	err = l.hold(program.transport())
	l.fail(program.stop(err))
}

// hold returns the reason why the connection is over.
func (l *link) hold(transport sdk.Transport) error {
	// A timer, not a deadline: the older HTTP transport lives on the context that connects it.
	late := time.AfterFunc(startLimit, func() { l.fail(fmt.Errorf("it did not start within %s", startLimit)) })
	client := sdk.NewClient(&sdk.Implementation{Name: "twa", Version: version.String()},
		&sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	session, err := await(l.alive, func() (*sdk.ClientSession, error) { return client.Connect(l.alive, transport, nil) })
	late.Stop()
	if err != nil {
		return withoutURL(err)
	}
	l.session = session
	close(l.ready)

	_, _ = await(l.alive, func() (any, error) { return nil, session.Wait() })
	closing, release := context.WithTimeout(context.Background(), grace)
	defer release()
	_, _ = await(closing, func() (any, error) { return nil, session.Close() })
	return errStopped
}

// wait returns nil once the server can be asked.
func (l *link) wait(ctx context.Context) error {
	select {
	case <-l.ready:
		return nil
	case <-l.alive.Done():
		return context.Cause(l.alive)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *link) neverStarted() bool {
	select {
	case <-l.ready:
		return false
	default:
		return l.alive.Err() != nil
	}
}

// ask makes one request over a link that is ready.
func ask[T any](ctx context.Context, l *link, limit time.Duration, request func(context.Context) (T, error)) (T, error) {
	ctx, release := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w within %s", ErrSlow, limit))
	defer release()
	answer, err := await(ctx, func() (T, error) { return request(ctx) })
	_, answered := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case answered && !errors.Is(err, sdk.ErrConnectionClosed):
		return answer, withoutURL(err)
	}
	// If the server has died, its last words say more than a broken pipe does.
	select {
	case <-l.alive.Done():
		return answer, context.Cause(l.alive)
	case <-time.After(3 * grace):
		return answer, withoutURL(err)
	}
}

// await returns when f does or when ctx ends, because the SDK can stay blocked
// in a write to a server that has stopped reading.
func await[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// withoutURL drops a server's address from an error, since it may hold a token.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
