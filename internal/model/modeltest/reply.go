package modeltest

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"twa/internal/model"
)

const scriptEnded = "the script has no more replies"

// Reply is one scripted answer.
type Reply struct {
	Text      string
	Calls     []Call
	Reasoning string       // sent as the protocol's signed or encrypted reasoning
	CutOff    bool         // by the output limit
	Usage     *model.Usage // if nil, a quarter of the bytes each way
	Delay     time.Duration

	// With a Status, Error is the message of an HTTP error. Without one, it is
	// an error event that follows the content.
	Status  int
	Error   string
	Headers map[string]string

	HangUp bool   // close the stream before its last events
	Stall  bool   // go silent before its last events
	Raw    string // the whole body, in place of all the content above
}

// Call is a scripted tool call.
type Call struct {
	Name string
	Args any // a string is sent as it is, valid JSON or not; nil is {}
}

// Say is a reply of text alone.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply of one call.
func Use(name string, args any) Reply { return Reply{Calls: []Call{{name, args}}} }

// And adds a call to the reply.
func (r Reply) And(name string, args any) Reply {
	r.Calls = append(slices.Clip(r.Calls), Call{name, args})
	return r
}

func (r Reply) usage(promptTokens int) model.Usage {
	if r.Usage != nil {
		return *r.Usage
	}
	return model.Usage{Fresh: promptTokens, Output: r.message(0).EstimateTokens()}
}

func (r Reply) message(n int) model.Message {
	message := model.Message{Role: model.Assistant, Text: r.Text}
	for i, call := range r.Calls {
		message.Calls = append(message.Calls, model.NewCall(callID(n, i), call.Name, call.arguments()))
	}
	return message
}

func (c Call) arguments() string {
	switch args := c.Args.(type) {
	case nil:
		return "{}"
	case string:
		return args
	default:
		return encode(args)
	}
}

func callID(reply, call int) string { return fmt.Sprintf("call_%d_%d", reply, call) }

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
