package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/config"
)

// The test binary is also the server that the tests start.
func TestMain(m *testing.M) {
	if os.Getenv("TWA_TEST_SERVE") == "" {
		os.Exit(m.Run())
	}
	fmt.Println("listening on stdio")
	fmt.Println(`{"level":"info"}`)
	_ = sdkServer().Run(context.Background(), &sdk.StdioTransport{})
}

func sdkServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	add := func(name string, run func(context.Context) *sdk.CallToolResult) {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(ctx context.Context, _ *sdk.CallToolRequest, _ any) (*sdk.CallToolResult, any, error) {
			return run(ctx), nil, nil
		})
	}
	add("mixed", func(context.Context) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{
			&sdk.TextContent{Text: "hello"},
			&sdk.ImageContent{MIMEType: "image/png", Data: []byte("123")},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "note:1", Text: "noted"}},
		}}
	})
	add("hang", func(ctx context.Context) *sdk.CallToolResult {
		<-ctx.Done()
		return nil
	})
	add("crash", func(context.Context) *sdk.CallToolResult {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(1)
		return nil
	})
	return server
}

const mixed = "hello\n[image/png, 3 bytes, not shown]\nnote:1\nnoted"

func stdioServer(name string) config.MCPServer {
	self, _ := os.Executable()
	return config.MCPServer{Name: name, Command: self, Env: map[string]string{"TWA_TEST_SERVE": "1"}}
}

func shellServer(name, script string, args ...string) config.MCPServer {
	return config.MCPServer{Name: name, Command: "sh", Args: append([]string{"-c", script}, args...)}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web.URL
}

func newPool(t *testing.T, servers ...config.MCPServer) *Pool {
	pool := New(Options{Servers: servers, Dir: t.TempDir(), Environ: os.Environ})
	t.Cleanup(pool.Close)
	return pool
}

func expectMixed(t *testing.T, pool *Pool, server string) {
	t.Helper()
	if got, err := pool.Call(t.Context(), Tool{Server: server, Name: "mixed"}, nil, time.Minute); got.Text != mixed {
		t.Errorf("%s: got %q, %v", server, got.Text, err)
	}
}

func TestEachTransport(t *testing.T) {
	headers := map[string]string{"Authorization": "Bearer open"}
	guarded := func(handler http.Handler) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != headers["Authorization"] {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		})
	}
	server := sdkServer()
	get := func(*http.Request) *sdk.Server { return server }
	pool := newPool(t, stdioServer("stdio"),
		config.MCPServer{Name: "http", URL: guarded(sdk.NewStreamableHTTPHandler(get, nil)), Headers: headers},
		config.MCPServer{Name: "sse", URL: guarded(sdk.NewSSEHandler(get, nil)), Headers: headers, SSE: true})
	for _, listing := range pool.ListAll(t.Context(), time.Minute) {
		if len(listing.Tools) != 3 {
			t.Errorf("got %+v", listing)
		}
		expectMixed(t, pool, listing.Server)
	}
}

func TestHeadersDoNotFollowARedirect(t *testing.T) {
	server := sdkServer()
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	elsewhere := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" {
			t.Error("the header arrived")
		}
		handler.ServeHTTP(w, r)
	})
	url := serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP)
	expectMixed(t, newPool(t, config.MCPServer{Name: "moved", URL: url, Headers: map[string]string{"X-Key": "k"}}), "moved")
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	for want, server := range map[string]config.MCPServer{
		"not found":    {Name: "s", Command: "twa-no-such-program"},
		"no database":  shellServer("s", "echo no database >&2"),
		"its folder":   {Name: "s", Command: "sh", Dir: filepath.Join(t.TempDir(), "gone")},
		"Unauthorized": {Name: "s", URL: serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })},
		"EOF":          {Name: "s", URL: serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }) + "?token=hidden"},
	} {
		pool := newPool(t, server)
		pool.Warm()
		pool.List(t.Context(), "s") // which waits for it
		if got := fmt.Sprint(pool.Failures()); !strings.Contains(got, want) || strings.Contains(got, "hidden") || pool.Failures() != nil {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASilentServerHoldsUpNoOther(t *testing.T) {
	pool := newPool(t, shellServer("silent", "exec sleep 3600"), stdioServer("good"))
	pool.Warm()
	expectMixed(t, pool, "good")
	if got := pool.ListAll(t.Context(), 50*time.Millisecond)[0]; !errors.Is(got.Err, ErrSlow) || pool.Failures() != nil {
		t.Errorf("got %+v", got)
	}
}

func TestAServerIsUsableAfterATimeoutAndAfterACrash(t *testing.T) {
	pool := newPool(t, stdioServer("s"))
	if _, err := pool.Call(t.Context(), Tool{Server: "s", Name: "hang"}, nil, 50*time.Millisecond); !errors.Is(err, ErrSlow) {
		t.Errorf("hang: %v", err)
	}
	expectMixed(t, pool, "s")
	if _, err := pool.Call(t.Context(), Tool{Server: "s", Name: "crash"}, nil, time.Minute); !strings.Contains(fmt.Sprint(err), "out of memory") {
		t.Errorf("crash: %v", err)
	}
	expectMixed(t, pool, "s")
}

// The server's child holds a FIFO open for as long as it lives.
func TestCloseEndsAStubbornServerAndItsChildren(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	pool := newPool(t, shellServer("s", `trap '' TERM; sleep 3600 >"$0" & wait`, fifo))
	pool.Warm()
	file, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	pool.Close()
	_ = file.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(file); err != nil {
		t.Errorf("the child is still running: %v", err)
	}
}

func TestSignature(t *testing.T) {
	tool := Tool{Name: "f", Schema: []byte(`{"required":["z"],"properties":{"a":{"enum":["x",1]},"b":{"type":["array","null"],"items":{"type":"string"}},
		"c":{"anyOf":[{"type":"integer"},{"type":"null"}]},"d.e":true,"z":{"type":"string"}}}`)}
	if got, want := tool.Signature(), `f(z, a?:"x"|1, b?:[string], c?:integer, d.e?:any)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
