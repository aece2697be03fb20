package tools

import (
	"context"

	"twa/internal/agent"
	"twa/internal/model"
)

var thinkTool = define(Lookup, model.Tool{
	Name:        "think",
	Description: "Note a thought. Changes nothing.",
	Schema:      []byte(`{"type":"object","properties":{"thought":{"type":"string"}},"required":["thought"]}`),
}, (*Set).think)

type thinkArgs struct {
	Thought string `arg:"thought"`
}

func (*Set) think(context.Context, thinkArgs) (agent.Result, error) { return success("Noted.") }
