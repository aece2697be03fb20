package completions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type partialCall struct {
	index     string // empty if the server gives none
	id, name  string
	arguments strings.Builder
	extras    fields
}

func (c *partialCall) complete() bool { return gjson.Valid(c.arguments.String()) }

// takeCall adds a piece to the call that it belongs to. A piece in a repeated
// finish chunk counts only if it is news.
func (r *reader) takeCall(piece gjson.Result, repeated bool) {
	index, id := piece.Get("index").String(), piece.Get("id").Str
	name, arguments := piece.Get("function.name").Str, piece.Get("function.arguments").String()

	if slices.ContainsFunc(r.calls, func(c *partialCall) bool {
		return (repeated || id != "") && c.index == index && c.id == id && c.name == name && c.arguments.String() == arguments && c.complete()
	}) {
		return
	}
	call := r.callFor(index, id, name, arguments)
	if call == nil {
		if id == "" && name == "" && arguments == "" {
			return
		}
		call = &partialCall{index: index, extras: fields{}}
		r.calls = append(r.calls, call)
	}
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	call.arguments.WriteString(arguments)
	r.exchange.Count(arguments)
	call.extras.merge(piece, "index", "id", "type", "function")
}

// callFor returns the call that a piece continues, or nil if it starts one.
// Neither index nor id is enough: servers omit, share and reuse both.
func (r *reader) callFor(index, id, name, arguments string) *partialCall {
	var newest, sameID *partialCall
	for _, call := range r.calls {
		if index == "" || call.index == index {
			newest = call
			if id != "" && call.id == id {
				sameID = call
			}
		}
	}
	call := cmp.Or(sameID, newest)
	switch {
	case call == nil, name == "", call.name == "":
		return call
	case name != call.name, id != "" && call.id != "" && id != call.id:
		return nil
	case call.complete() && (arguments != "" || index == "" || id == ""):
		return nil
	}
	return call
}
