// Package model defines what twa says to a language model and what comes back,
// in terms that belong to no provider. Its subpackages speak the wire protocols.
package model

import (
	"context"
	"encoding/json"
)

// Client asks a model for one reply. Retries, metering and the like are Clients
// that wrap another.
//
// A nil error means that the reply arrived whole. With an error, the Reply
// holds nothing but the Usage that the failed attempt is known to have cost.
// A failure of the provider or the connection is an *Error.
type Client interface {
	Complete(ctx context.Context, req Request) (Reply, error)
}

// ClientFunc lets a function serve as a Client.
type ClientFunc func(ctx context.Context, req Request) (Reply, error)

// Complete calls f.
func (f ClientFunc) Complete(ctx context.Context, req Request) (Reply, error) { return f(ctx, req) }

// Request is a whole conversation, ready to be answered. Clients must not
// modify what it points to: the next request has to extend it byte for byte.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	Params   Params

	// Omit names parameters, as spelt on the wire, that the server has refused.
	Omit []string

	// Require names the fields that the server wants on every earlier reply, even
	// on one whose reasoning is gone.
	Require []string

	// Final says that no later request will start with this one, so its end is not worth the premium for a cache write.
	Final bool

	// Conversation and Purpose label the call in the run log.
	Conversation string
	Purpose      string

	// OnText, if set, receives the reply's text as it streams.
	OnText func(text string)
}

// Params are the settings of one request. Zero values leave the choice to the provider.
type Params struct {
	Temperature     *float64
	TopP            *float64
	TopK            *int
	Seed            *int
	MaxOutputTokens int
	Effort          string

	// DefaultTemperature applies if Temperature is nil, and the model is not known to do worse with it.
	DefaultTemperature *float64
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Reply is the model's answer to one Request.
type Reply struct {
	Message Message
	Finish  Finish
	Usage   Usage

	// TierKnown is false if Usage.Tier is the usual one only because the server named none.
	TierKnown bool

	// DroppedReasoning says that the provider accepted the request only once
	// the reasoning of earlier replies was left out. Later requests must leave
	// it out too.
	DroppedReasoning bool
}

// Finish says why a reply ended. Whether the run goes on depends on the calls
// that the reply holds, because servers misreport that.
type Finish string

// The ways in which a reply ends.
const (
	Finished Finish = "finished"
	CutOff   Finish = "cut_off" // by the output limit or the window
	Refused  Finish = "refused"
)
