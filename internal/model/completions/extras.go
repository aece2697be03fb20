package completions

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// fields gathers what a server adds to the protocol, such as reasoning and
// signatures. Several servers reject a later request that lacks them.
type fields map[string]*field

type field struct {
	text  *strings.Builder // a string, which comes in pieces
	list  []fields         // reasoning_details
	value json.RawMessage  // anything else; the newest stands
}

// streamed reports whether a string of this name comes in pieces. Any other is a label, which chunks repeat.
func streamed(name string) bool {
	return slices.Contains([]string{"reasoning", "reasoning_content", "reasoning_text", "thinking", "text", "summary"}, name)
}

func (f fields) merge(delta gjson.Result, except ...string) {
	for name, value := range delta.Map() {
		if value.Type == gjson.Null || slices.Contains(except, name) {
			continue
		}
		if f[name] == nil {
			f[name] = &field{}
		}
		f[name].merge(name, value)
	}
}

func (f *field) merge(name string, value gjson.Result) {
	switch {
	case value.Type == gjson.String && streamed(name):
		if f.text == nil {
			f.text = &strings.Builder{}
		}
		f.text.WriteString(value.Str)
	case value.IsArray() && (name == "reasoning_details" || name == "thinking_blocks"):
		for _, detail := range value.Array() {
			if len(f.list) == 0 || !f.list[len(f.list)-1].continuedBy(detail) {
				f.list = append(f.list, fields{})
			}
			f.list[len(f.list)-1].merge(detail)
		}
	case f.value == nil || value.Raw != `""`:
		f.value = json.RawMessage(value.Raw)
	}
}

// continuedBy reports whether detail is the next piece of this block of
// reasoning. A signature closes a block, and encrypted blocks come whole.
func (f fields) continuedBy(detail gjson.Result) bool {
	raw := func(name string) string {
		if f[name] == nil {
			return ""
		}
		return string(f[name].value)
	}
	signed := len(raw("signature")) > len(`""`)
	return !signed && raw("data") == "" && raw("type") == detail.Get("type").Raw && raw("index") == detail.Get("index").Raw
}

func (f fields) object() object {
	result := object{}
	for name, field := range f {
		switch {
		case field.text != nil:
			result[name] = field.text.String()
		case field.list != nil:
			var list []object
			for _, element := range field.list {
				list = append(list, element.object())
			}
			result[name] = list
		case field.value != nil:
			result[name] = field.value
		}
	}
	return result
}
