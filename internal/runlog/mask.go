package runlog

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/rawjson"
	"twa/internal/text/secret"
)

// masker hides secrets in the events that enter a log. Requests, the screen and
// all results derive from those events, so this covers them too.
type masker struct {
	secrets *secret.Masker
	streams map[string]*secret.Stream // of the replies that are arriving, by conversation
}

// identifiers names the text fields that twa reads back to find a file, a model or a call.
var identifiers = []string{"ID", "CallID", "Workspace", "Plan", "Model"}

// delta masks a piece of a streaming reply. It holds back an ending that may be the start of a secret.
func (m *masker) delta(event Event) Event {
	if m.streams[event.Conversation] == nil {
		m.streams[event.Conversation] = m.secrets.Stream()
	}
	event.Text = m.streams[event.Conversation].Mask(event.Text)
	return event
}

// flush returns what was held back of the replies that end with an event.
func (m *masker) flush(next Event) (deltas []Event) {
	for name, stream := range m.streams {
		if name != next.Conversation && next.Type != TypeEnd {
			continue
		}
		delete(m.streams, name)
		if text := stream.Flush(); text != "" {
			deltas = append(deltas, Event{Type: TypeDelta, Time: next.Time, Conversation: name, Text: text})
		}
	}
	return deltas
}

// event returns a masked copy of an event. It visits every field, so that one
// which is added later cannot be forgotten.
func (m *masker) event(event Event) Event {
	masked := event
	m.value(reflect.ValueOf(&masked).Elem())
	if was, now := event.Message, masked.Message; was != nil && was.Native != nil && !reflect.DeepEqual(was, now) {
		now.Native = nil // its signature no longer fits, so clients rebuild the message from Text and Calls
	}
	return masked
}

// value masks v in place. It first copies what v points to, which belongs to the caller.
func (m *masker) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(m.secrets.Mask(v.String()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(m.json(v.Bytes()))
	case kind == reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		m.value(copied.Elem())
		v.Set(copied)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			m.value(v.Index(i))
		}
	case kind == reflect.Map:
		copied := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			element := reflect.New(value.Type()).Elem()
			element.Set(value)
			m.value(element)
			copied.SetMapIndex(key, element)
		}
		v.Set(copied)
	case kind == reflect.Struct:
		m.fields(v)
	}
}

func (m *masker) fields(v reflect.Value) {
	for field, value := range v.Fields() {
		isIdentifier := value.Kind() == reflect.String && slices.Contains(identifiers, field.Name)
		if field.IsExported() && !isIdentifier {
			m.value(value)
		}
	}
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// json masks the strings of a document. All other bytes stay, as the provider's cache needs.
func (m *masker) json(document []byte) []byte {
	return jsonString().ReplaceAllFunc(document, func(literal []byte) []byte {
		text := string(literal[1 : len(literal)-1])
		if strings.Contains(text, `\`) {
			_ = json.Unmarshal(literal, &text) // an invalid literal is searched as it stands
		}
		if masked := m.secrets.Mask(text); masked != text {
			literal, _ = rawjson.Marshal(masked) // strings always encode
		}
		return literal
	})
}
