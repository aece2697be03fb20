package model

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Why a call is Broken, in words for the model.
const (
	invalidArguments = "the arguments are not a valid JSON object; send the call again, in smaller parts if it is long"
	cutArguments     = "the output limit cut the arguments off; send smaller calls"
)

// NewCall makes a call from the arguments as a model wrote them. It never mends
// them: a guessed ending could overwrite a file with half of its text.
func NewCall(id, name, arguments string) Call {
	call := Call{ID: id, Name: name, Args: json.RawMessage("{}")}
	arguments = strings.TrimSpace(arguments)
	var compact bytes.Buffer
	switch {
	case arguments == "" || arguments == "null":
	case arguments[0] == '{' && json.Compact(&compact, []byte(arguments)) == nil:
		call.Args = compact.Bytes()
	default:
		call.Broken = invalidArguments
	}
	return call
}

// MarkCutOff is for the last call of a reply that was cut off. Unless its
// arguments arrived whole, the call is Broken, even if none of them arrived.
func (c *Call) MarkCutOff() {
	if string(c.Args) == "{}" {
		c.Broken = cutArguments
	}
}
