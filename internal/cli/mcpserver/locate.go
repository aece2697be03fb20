package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/model"
)

const locateName = "locate"

// locateTool gives the brief, which twa's own model gets without asking.
func locateTool() tools.Tool {
	return tools.Tool{Kind: tools.Lookup, Run: locate, Spec: model.Tool{
		Name: locateName,
		Schema: []byte(`{"type":"object","properties":{"task":{"type":"string","description":"in full, with any names, ` +
			`paths and tracebacks"}},"required":["task"]}`),
	}}
}

func locate(ctx context.Context, set *tools.Set, args json.RawMessage) (agent.Result, error) {
	task := strings.TrimSpace(gjson.GetBytes(args, "task").Str)
	if task == "" {
		return agent.Result{}, errors.New("task is required")
	}
	code, err := set.Index.SnapshotWithHistory(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	found, err := brief.Write(ctx, code, brief.Input{Task: task})
	return agent.Result{Text: cmp.Or(found.Text, "Nothing here matches the task.")}, err
}
