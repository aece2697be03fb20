package transport

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"twa/internal/model"
)

// IDRule returns the form in which a server accepts a call id from elsewhere.
type IDRule func(id string) string

// PortableID keeps an id that nearly every server accepts, and hashes any other.
func PortableID(id string) string {
	const longest = 40
	foreign := func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}
	if id != "" && len(id) <= longest && !strings.ContainsFunc(id, foreign) {
		return id
	}
	return fmt.Sprintf("call_%.12x", sha256.Sum256([]byte(id)))
}

// NineCharacterID is the rule of Mistral and of its chat templates.
func NineCharacterID(id string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:9] }

// History returns the messages as this server can take them: none is empty,
// Native data is its own, and call ids from elsewhere follow its rule.
func (s *Server) History(messages []model.Message, rule IDRule) []model.Message {
	history := make([]model.Message, 0, len(messages))
	wireIDs := map[string]string{}
	for _, message := range messages {
		message.Text = validUTF8(message.Text)
		if len(message.Images) > 0 && s.TextOnly {
			message.Text, message.Images = message.Text+"\n[image left out]", nil
		} else if len(message.Images) > 0 && strings.TrimSpace(message.Text) == "" {
			message.Text = "(image)"
		}
		switch {
		case message.Role == model.ToolResult:
			if id, mapped := wireIDs[message.CallID]; mapped {
				message.CallID = id
			}
			if message.Empty() {
				message.Text = "(no output)"
			}
		case message.Empty():
			continue
		case message.Native == nil || message.Native.Origin != s.Origin:
			message.Native, message.Calls = nil, slices.Clone(message.Calls)
			for i, call := range message.Calls {
				wireIDs[call.ID] = rule(call.ID)
				message.Calls[i].ID = wireIDs[call.ID]
			}
		}
		history = append(history, message)
	}
	return history
}

// validUTF8 mends text as the run log does, so that a resumed run sends the same bytes.
func validUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// CachePoints returns the indexes of the messages that should carry a cache
// marker: the last, unless the request is final, and the one that ended the
// previous request. A marker looks back only twenty blocks, which one wide turn can exceed.
func CachePoints(history []model.Message, final bool) (points []int) {
	if !final {
		points = append(points, len(history)-1)
	}
	for i := len(history) - 2; i > 0; i-- {
		if history[i].Role == model.Assistant {
			return append(points, i-1)
		}
	}
	return points
}

// Reply builds a reply from its parts, giving a new id to any call that lacks
// one or reuses one.
func (e *Exchange) Reply(text string, calls []model.Call, finish model.Finish) model.Reply {
	taken := map[string]bool{"": true}
	for _, message := range e.request.Messages {
		for _, call := range message.Calls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		for n := len(taken); taken[calls[i].ID]; n++ {
			calls[i].ID = fmt.Sprintf("call%05d", n) // nine characters suit every rule
		}
		taken[calls[i].ID] = true
	}
	if finish == model.CutOff && len(calls) > 0 {
		calls[len(calls)-1].MarkCutOff()
	}
	return model.Reply{Message: model.Message{Role: model.Assistant, Text: text, Calls: calls}, Finish: finish}
}

// Count notes a piece of the reply's text, reasoning or arguments.
func (e *Exchange) Count(piece string) { e.generated += len(piece) }

// Show passes on a piece of the reply's text.
func (e *Exchange) Show(text string) {
	if text != "" && e.request.OnText != nil {
		e.request.OnText(text)
	}
}
