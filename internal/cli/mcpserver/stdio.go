package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/agent/tools"
)

// Serve answers the requests in a stream, one to a line, until the stream ends.
func Serve(ctx context.Context, options tools.Options, in io.Reader, out io.Writer) error {
	server, err := newServer(options)
	if err != nil {
		return err
	}
	return server.Run(ctx, &streams{in: in, out: out, open: map[jsonrpc.ID]chan struct{}{}})
}

// streams is a transport like the SDK's own for stdio, except that it outlasts a
// malformed line, and answers the requests that it has read before it ends.
type streams struct {
	in       io.Reader
	incoming chan jsonrpc.Message
	readErr  error // set before incoming is closed
	closed   context.Context
	close    context.CancelFunc

	mu   sync.Mutex
	out  io.Writer
	open map[jsonrpc.ID]chan struct{} // by request; closed once it is answered
}

func (s *streams) Connect(ctx context.Context) (mcp.Connection, error) {
	s.incoming = make(chan jsonrpc.Message)
	s.closed, s.close = context.WithCancel(ctx)
	go s.scan()
	return s, nil
}

func (s *streams) scan() {
	defer close(s.incoming)
	lines := bufio.NewScanner(s.in)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(lines.Bytes()))
		if err != nil {
			_ = s.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":"a line must hold one JSON-RPC message"}}`,
				jsonrpc.CodeParseError)) // the next answer meets the same error
			continue
		}
		s.expect(message)
		select {
		case s.incoming <- message:
		case <-s.closed.Done():
		}
	}
	s.readErr = lines.Err()
	s.drain()
}

func (s *streams) expect(message jsonrpc.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A subscription is a request too, but one that is never answered.
	if r, ok := message.(*jsonrpc.Request); ok && r.IsCall() && r.Method != "subscriptions/listen" && s.open[r.ID] == nil {
		s.open[r.ID] = make(chan struct{})
	}
}

func (s *streams) drain() {
	ctx, release := context.WithTimeout(s.closed, time.Minute)
	defer release()
	s.mu.Lock()
	open := maps.Clone(s.open)
	s.mu.Unlock()
	for _, answered := range open {
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

func (s *streams) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-s.incoming:
		if !ok {
			return nil, cmp.Or(s.readErr, io.EOF)
		}
		return message, nil
	case <-s.closed.Done():
		return nil, io.EOF
	}
}

func (s *streams) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		err = s.send(line)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := message.(*jsonrpc.Response); ok && s.open[r.ID] != nil {
		close(s.open[r.ID])
		delete(s.open, r.ID)
	}
	return err
}

func (s *streams) send(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}

func (s *streams) Close() error {
	s.close()
	return nil
}

func (*streams) SessionID() string { return "" }
