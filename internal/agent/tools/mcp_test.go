package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tiktoken-go/tokenizer/codec"

	"twa/internal/agent"
	"twa/internal/agent/mcp"
	"twa/internal/base/testenv"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/text/distill"
	"twa/internal/text/secret"
)

type echoArgs struct {
	Text  string `json:"text" jsonschema:"what to say"`
	Times int    `json:"times,omitempty"`
}

// echoServer is the SDK's own server, with an echo that counts its calls, and some more tools.
func echoServer(more int, calls *atomic.Int32) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "echo"}, &sdk.ServerOptions{Instructions: "Be brief.", PageSize: 20})
	echo := func(_ context.Context, _ *sdk.CallToolRequest, args echoArgs) (*sdk.CallToolResult, any, error) {
		calls.Add(1)
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: strings.Repeat(args.Text, max(args.Times, 1))}}}, nil, nil
	}
	sdk.AddTool(server, &sdk.Tool{Name: "echo", Description: "Say it back. Word for word.", Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}, echo)
	for i := range more {
		sdk.AddTool(server, &sdk.Tool{Name: fmt.Sprintf("table_%03d", i), Description: fmt.Sprintf("Query the rows of table number %d.", i)}, echo)
	}
	return server
}

func overHTTP(t *testing.T, name string, server *sdk.Server) config.MCPServer {
	t.Helper()
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	return config.MCPServer{Name: name, URL: web.URL}
}

type mcpBench struct {
	*Set
	t *testing.T
}

func newMCPBench(t *testing.T, options mcp.Options) mcpBench {
	t.Helper()
	pool := mcp.New(options)
	t.Cleanup(pool.Close)
	set, err := New(nil, Options{Secrets: secret.New(key), Extra: MCP(pool, t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return mcpBench{set, t}
}

func (b mcpBench) expect(args string, failed bool, texts ...string) agent.Result {
	b.t.Helper()
	result := b.Batch()(b.t.Context(), model.Call{Name: mcpName, Args: []byte(args)})
	for _, text := range texts {
		if !strings.Contains(result.Text, text) || result.IsError != failed {
			b.t.Errorf("%s: want %q, failed %v; got failed %v:\n%s", args, text, failed, result.IsError, result.Text)
		}
	}
	return result
}

func TestNoServersAddNoTool(t *testing.T) {
	if specs := newMCPBench(t, mcp.Options{}).Specs(); len(specs) > 0 {
		t.Errorf("got %v", specs)
	}
}

func TestFiftyToolsCostOneFixedSpec(t *testing.T) {
	server := echoServer(49, new(atomic.Int32))
	b := newMCPBench(t, mcp.Options{Servers: []config.MCPServer{overHTTP(t, "db", server)}})
	before, _ := json.Marshal(b.Specs())
	testenv.Golden(t, "mcp_spec.json", string(before)+"\n")
	tokens, err := codec.NewO200kBase().Count(string(before))
	if t.Logf("%d tokens", tokens); err != nil || tokens >= 300 {
		t.Errorf("the spec has %d tokens, %v", tokens, err)
	}

	b.expect(`{}`, false, "# db\nBe brief.\necho(text, times?:integer) Say it back\n", "table_048(text, times?:integer) Query")
	server.RemoveTools("echo")
	b.expect(`{"tool":"db/echo"}`, true, `no tool is named "echo"`)
	if after, _ := json.Marshal(b.Specs()); string(after) != string(before) {
		t.Errorf("the spec became %s", after)
	}
}

func TestListingsShrinkToFit(t *testing.T) {
	b := newMCPBench(t, mcp.Options{Servers: []config.MCPServer{overHTTP(t, "db", echoServer(400, new(atomic.Int32)))}})
	b.expect(`{}`, false, "Names only", "table_398 table_399")
	b.expect(`{"find":"nothing-like-it"}`, false, "No tool matches", "table_399")
	b.expect(`{"find":"table_01"}`, false, "table_019(text")
	if found := b.expect(`{"find":"say back"}`, false, `"what to say"`, "Word for word."); strings.Contains(found.Text, "table") {
		t.Errorf("not narrowed:\n%s", found.Text)
	}
}

func TestMCPCallsAndSlips(t *testing.T) {
	var calls atomic.Int32
	b := newMCPBench(t, mcp.Options{Servers: []config.MCPServer{
		overHTTP(t, "a", echoServer(1, &calls)), overHTTP(t, "b", echoServer(0, &calls)),
	}})
	b.expect(`{"tool":"echo","arguments":{"text":"x"}}`, true, "say which: a/echo, b/echo")
	b.expect(`{"tool":"a/ecko"}`, true, "nearest: a/echo")
	b.expect(`{"tool":"a/echo"}`, true, "it needs text", `"what to say"`)
	b.expect(`{"tool":"a/echo","arguments":[1]}`, true, "arguments must be a JSON object")
	b.expect(`{"tool":"a/echo","arguments":{"text":7}}`, true, "a/echo failed")
	b.expect(`{"arguments":{"text":"x"}}`, true, "tool is required")
	b.expect(`{"server":"c","tool":"echo"}`, true, "there are: a, b")
	if calls.Load() > 0 {
		t.Errorf("%d faulty calls ran", calls.Load())
	}

	b.expect(`{"tool":"b/echo","arguments":{"text":"ho","times":2}}`, false, "b/echo:\nhoho")
	b.expect(`{"tool":"table_000","arguments":"{\"text\":\"hi\"}"}`, false, "a/table_000:\nhi")
	b.expect(`{"server":"b","name":"echo","args":{"text":"hi"}}`, false, "b/echo:\nhi")
	direct := b.Resolve(model.Call{Name: "mcp__a__echo", Args: []byte(`{"text":"hi"}`)})
	b.expect(string(direct.Args), false, "a/echo:\nhi")
}

func TestMCPResultsAreCappedCleanedAndMasked(t *testing.T) {
	b := newMCPBench(t, mcp.Options{Servers: []config.MCPServer{overHTTP(t, "a", echoServer(0, new(atomic.Int32)))}})
	result := b.expect(`{"tool":"echo","arguments":{"text":"\u001b[31m`+key+` 好","times":20000}}`, false, "more bytes; whole output: ")
	_, path, _ := strings.Cut(strings.TrimSuffix(result.Text, "]"), "whole output: ")
	whole := testenv.Read(t, path)
	if tokens := distill.Tokens(result.Text); tokens > wholeFileCap+100 || strings.Count(whole, "好") != 20000 {
		t.Errorf("%d tokens shown, %d bytes kept", tokens, len(whole))
	}
	if strings.Contains(result.Text+whole, key[:5]) || strings.Contains(result.Text+whole, "\x1b") {
		t.Error("a key or an escape survived")
	}
}

func TestARefusedMCPCallIsNeverSent(t *testing.T) {
	var calls atomic.Int32
	b := newMCPBench(t, mcp.Options{
		Servers: []config.MCPServer{overHTTP(t, "a", echoServer(1, &calls))},
		Approve: func(_ context.Context, call mcp.Call) error {
			if call.ReadOnly {
				return nil
			}
			return errors.New("refused " + call.Server + " " + call.Tool + " " + string(call.Arguments))
		},
	})
	result := b.expect(`{"tool":"table_000","arguments":{"text":"x"}}`, true, `refused a table_000 {"text":"x"}`)
	if calls.Load() != 0 || !result.Outcome.NotRun {
		t.Errorf("it ran: %+v", result)
	}
	b.expect(`{"tool":"echo","arguments":{"text":"x"}}`, false, "a/echo:\nx")
}
