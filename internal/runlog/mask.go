package runlog

import (
	"encoding/json"
	"reflect"
	"slices"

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
		m.streams[event.Conversation] = m.secrets.Known().Stream()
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

// event masks an event that enters the log. The model has seen no secret, so what it
// writes is searched only for known values: a guess would spoil its edits and signatures.
func (m *masker) event(event Event) Event {
	if event.Type != TypeReply && event.Type != TypeCall {
		return Masked(m.secrets, event)
	}
	m.exempt(event)
	return Masked(m.secrets.Known(), event)
}

// exempt lets the model see again what it has made up, as when it reads a test that it wrote.
func (m *masker) exempt(event Event) {
	if event.Type == TypeReply && event.Message != nil {
		m.secrets.Exempt(event.Message.Text)
		for _, call := range event.Message.Calls {
			m.secrets.ExemptJSON(string(call.Args))
		}
	}
}

// Masked returns a copy of an event without secrets. It visits every field, so that one
// which is added later cannot be forgotten.
func Masked(secrets *secret.Masker, event Event) Event {
	masked := event
	maskValue(secrets, reflect.ValueOf(&masked).Elem())
	if was, now := event.Message, masked.Message; was != nil && was.Native != nil && !reflect.DeepEqual(was, now) {
		now.Native = nil // its signature no longer fits, so clients rebuild the message from Text and Calls
	}
	return masked
}

// maskValue masks v in place. It first copies what v points to, which belongs to the caller.
func maskValue(secrets *secret.Masker, v reflect.Value) {
	switch kind := v.Kind(); {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(secrets.Mask(v.String()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(secrets.MaskJSON(string(v.Bytes()))))
	case kind == reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		maskValue(secrets, copied.Elem())
		v.Set(copied)
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			maskValue(secrets, v.Index(i))
		}
	case kind == reflect.Map:
		copied := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			element := reflect.New(value.Type()).Elem()
			element.Set(value)
			maskValue(secrets, element)
			copied.SetMapIndex(key, element)
		}
		v.Set(copied)
	case kind == reflect.Struct:
		maskFields(secrets, v)
	}
}

func maskFields(secrets *secret.Masker, v reflect.Value) {
	for field, value := range v.Fields() {
		isIdentifier := value.Kind() == reflect.String && slices.Contains(identifiers, field.Name)
		if field.IsExported() && !isIdentifier {
			maskValue(secrets, value)
		}
	}
}
