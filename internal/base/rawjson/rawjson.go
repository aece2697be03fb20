// Package rawjson writes JSON that leaves <, > and & alone. By default encoding/json
// escapes them, which costs a model tokens and alters raw JSON that passes through.
package rawjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder is json.NewEncoder without the escapes.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal is json.Marshal without the escapes.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	err := NewEncoder(&buffer).Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}
