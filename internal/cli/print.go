package cli

import (
	"encoding/json"
	"io"
)

// jsonEncoder leaves <, > and & as they are, since its output holds code.
func jsonEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}
