package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/sjson"

	"twa/internal/agent"
	"twa/internal/agent/mcp"
	"twa/internal/model"
	"twa/internal/text/distill"
	"twa/internal/text/plain"
	"twa/internal/text/spelling"
)

const (
	mcpName = "mcp"
	// maxServersNamed bounds the list in the tool's description.
	maxServersNamed = 20

	mcpCallLimit = 2 * time.Minute
	// mcpPatience is how long a slow server may hold up the listing of the others.
	mcpPatience = 5 * time.Second
)

// MCP returns the one tool that stands for all those of the pool's servers, or
// none if there are no servers. Its spec depends on their names alone, so nothing
// that a server offers or does can change a request's prefix. Long results are
// kept whole in outputDir.
func MCP(pool *mcp.Pool, outputDir string) []Tool {
	if len(pool.Names()) == 0 {
		return nil
	}
	return []Tool{define(Command, model.Tool{
		Name: mcpName,
		Description: "Use the tools of the MCP servers " + firstOf(pool.Names(), maxServersNamed) +
			". Without tool, lists them; find narrows the list by words, down to full schemas.",
		Schema: []byte(`{"type":"object","properties":{"find":{"type":"string"},"tool":{"type":"string","description":"server/name"},` +
			`"arguments":{"type":"object"}}}`),
	}, func(s *Set, ctx context.Context, args mcpArgs) (agent.Result, error) {
		return outside{s, pool, outputDir}.run(ctx, args)
	})}
}

type mcpArgs struct {
	Find      string          `arg:"find,search,query"`
	Tool      string          `arg:"tool,name,tool_name"`
	Server    string          `arg:"server,server_name"`
	Arguments json.RawMessage `arg:"arguments,args,input,params"`
	Timeout   int             `arg:"timeout"`
}

// resolveMCP accepts a direct call of server/tool, or of mcp__server__tool as other agents spell it.
func (s *Set) resolveMCP(call model.Call) model.Call {
	id := call.Name
	if rest, ok := strings.CutPrefix(id, "mcp__"); ok {
		id = strings.Replace(rest, "__", "/", 1)
	}
	if _, offered := s.find(mcpName); !offered || !strings.Contains(id, "/") {
		return call
	}
	args, _ := sjson.SetBytes(nil, "tool", id) // fails only on a malformed key
	call.Args, _ = sjson.SetRawBytes(args, "arguments", call.Args)
	call.Name = mcpName
	return call
}

// outside is one use of the mcp tool.
type outside struct {
	*Set
	pool      *mcp.Pool
	outputDir string
}

func (o outside) run(ctx context.Context, args mcpArgs) (agent.Result, error) {
	server, name := args.Server, strings.TrimSpace(args.Tool)
	if name == "" && len(args.Arguments) > 0 {
		return required("tool")
	}
	for _, known := range o.pool.Names() {
		if rest, ok := strings.CutPrefix(name, known+"/"); ok {
			server, name = known, rest
		} else if args.Find == known && name == "" {
			server, args.Find = known, ""
		}
	}
	var listings []mcp.Listing
	if server != "" {
		listings = append(listings, o.pool.List(ctx, server))
	} else {
		listings = o.pool.ListAll(ctx, mcpPatience)
	}
	if name == "" {
		return o.fitted(catalogue(listings, args.Find, o.limit(wholeFileCap)), false), nil
	}

	tool, err := pickTool(listings, name)
	if err != nil {
		return agent.Result{}, err
	}
	if missing := tool.Missing(args.Arguments); len(missing) > 0 {
		result := o.fitted(fmt.Sprintf("Not called: it needs %s.\n%s", someOf(missing), inFull(tool)), true)
		result.Outcome.NotRun = true
		return result, nil
	}
	return o.call(ctx, tool, args)
}

// pickTool finds the only tool of a name, or says what stands in the way.
func pickTool(listings []mcp.Listing, name string) (mcp.Tool, error) {
	var ids, named, troubles []string
	var found mcp.Tool
	for _, listing := range listings {
		troubles = append(troubles, trouble(listing))
		for _, tool := range listing.Tools {
			ids = append(ids, tool.ID())
			if tool.Name == name {
				found, named = tool, append(named, tool.ID())
			}
		}
	}
	troubles = slices.DeleteFunc(troubles, func(text string) bool { return text == "" })
	switch {
	case len(named) == 1:
		return found, nil
	case len(named) > 1:
		return found, fmt.Errorf("say which: %s", someOf(named))
	case len(ids) > 0 || len(troubles) == 0:
		last := func(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }
		hint := "leave out tool to list them"
		if near := spelling.NearestBy(last(name), ids, last); len(near) > 0 {
			hint = "nearest: " + someOf(near)
		}
		troubles = slices.Insert(troubles, 0, fmt.Sprintf("no tool is named %q; %s", firstLine(name), hint))
	}
	return found, errors.New(strings.Join(troubles, "; "))
}

func (o outside) call(ctx context.Context, tool mcp.Tool, args mcpArgs) (agent.Result, error) {
	if o.Workspace != nil {
		ended, err := o.Workspace.Track(ctx, o.Workspace.Root(), mcpName+" "+string(args.Arguments), nil)
		if err != nil {
			return agent.Result{}, err
		}
		defer ended(nil)
	}
	answer, err := o.pool.Call(ctx, tool, args.Arguments, cmp.Or(time.Duration(args.Timeout)*time.Second, mcpCallLimit))
	_, refused := errors.AsType[mcp.Refusal](err)
	switch {
	case refused:
		return agent.Result{}, err
	case ctx.Err() != nil && err != nil:
		return failure("%s was interrupted; it may have acted.", tool.ID())
	case errors.Is(err, mcp.ErrSlow):
		return failure("%s gave %v; it may have acted. To wait longer, add timeout (seconds) beside tool.", tool.ID(), err)
	case err != nil:
		return o.fitted(fmt.Sprintf("%s failed: %v", tool.ID(), err), true), nil
	case answer.IsError:
		return o.fitted(fmt.Sprintf("%s failed: %s", tool.ID(), answer.Text), true), nil
	}
	return o.fitted(tool.ID()+":\n"+cmp.Or(answer.Text, "(no output)"), false), nil
}

// fitted keeps the start of a long text. It masks first, since half a secret would pass unseen.
func (o outside) fitted(text string, failed bool) agent.Result {
	whole := o.Secrets.Mask(plain.Text(text))
	budget := o.limit(wholeFileCap)
	kept := whole[:runeStart(whole, 2*budget*model.BytesPerToken)]
	for distill.Tokens(kept) > budget {
		kept = kept[:runeStart(kept, len(kept)*9/10)]
	}
	result := agent.Result{Text: kept, IsError: failed}
	if result.Outcome.HeldBack = len(whole) - len(kept); result.Outcome.HeldBack > 0 {
		result.Text += fmt.Sprintf("\n[... %d more bytes; %s]", result.Outcome.HeldBack, o.keep(whole))
	}
	return result
}

// keep saves a text outside the workspace, and says where.
func (o outside) keep(text string) string {
	_ = os.MkdirAll(o.outputDir, 0o700) // CreateTemp fails if this did
	file, err := os.CreateTemp(o.outputDir, "mcp-*.txt")
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "they could not be saved: " + err.Error()
	}
	return "whole output: " + file.Name()
}
