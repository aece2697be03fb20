package secret

import (
	"encoding/json"
	"strings"

	"twa/internal/base/rawjson"
)

// MaskJSON masks the strings of a document. All other bytes stay, as a provider's cache needs.
func (m *Masker) MaskJSON(document string) string {
	var out strings.Builder
	done, previous, previousEnd := 0, "", 0
	eachString(document, func(literal span, text string) {
		masked := m.Mask(text)
		if masked == text && strings.TrimSpace(document[previousEnd:literal.start]) == ":" && m.hidesMember(previous, text) {
			masked = Placeholder
		}
		if previous, previousEnd = text, literal.end; masked != text {
			quoted, _ := rawjson.Marshal(masked) // strings always encode
			out.WriteString(document[done:literal.start])
			out.Write(quoted)
			done = literal.end
		}
	})
	return out.String() + document[done:]
}

// ExemptJSON is Exempt for the strings of a document.
func (m *Masker) ExemptJSON(document string) {
	eachString(document, func(_ span, text string) { m.Exempt(text) })
}

func (m *Masker) hidesMember(name, value string) bool {
	return m != nil && m.level != byValue && namesCredential(name) && !strings.ContainsAny(value, " \n") && m.isCredential(value, true)
}

func eachString(document string, visit func(literal span, text string)) {
	for i := 0; i < len(document); i++ {
		if document[i] != '"' {
			continue
		}
		start, escaped := i, false
		for i++; i < len(document) && document[i] != '"'; i++ {
			if document[i] == '\\' {
				i, escaped = i+1, true
			}
		}
		if i >= len(document) {
			return
		}
		text := document[start+1 : i]
		if escaped {
			_ = json.Unmarshal([]byte(document[start:i+1]), &text) // an invalid literal is searched as it stands
		}
		visit(span{start, i + 1}, text)
	}
}
