package model

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Role says who a message is from.
type Role string

// The roles. There is no system role: a request has one system prompt, and it comes first.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation. Every call of an Assistant message is
// answered by one ToolResult message, in order, before anything else follows.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`

	// Images belong to User and ToolResult messages, and follow the text.
	Images []Image `json:"images,omitempty"`

	// Calls and Native belong to Assistant messages.
	Calls  []Call  `json:"calls,omitempty"`
	Native *Native `json:"native,omitempty"`

	// CallID, Tool and IsError belong to ToolResult messages.
	CallID  string `json:"call_id,omitempty"`
	Tool    string `json:"tool,omitempty"`
	IsError bool   `json:"is_error,omitempty"`
}

// Empty reports whether the message has no words, images or calls.
func (m Message) Empty() bool {
	return len(m.Calls) == 0 && len(m.Images) == 0 && strings.TrimSpace(m.Text) == ""
}

// Image is a picture in a format that providers take.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
}

// DataURL returns the image as a data: URL.
func (i Image) DataURL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"` // unique within the conversation
	Name string `json:"name"`

	// Args is always a valid JSON object, since some servers reject a history
	// that holds anything else.
	Args json.RawMessage `json:"args"`

	// Broken says why the arguments could not be used; Args is then {} and the
	// call must not run.
	Broken string `json:"broken,omitempty"`
}

// Native is an assistant message in its provider's own form, with the reasoning
// and signatures that must go back unchanged. Only a client with the same
// Origin reads Data; any other rebuilds the message from Text and Calls.
type Native struct {
	Origin string          `json:"origin"`
	Data   json.RawMessage `json:"data"`
}
