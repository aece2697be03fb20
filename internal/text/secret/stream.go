package secret

import "strings"

// Stream masks text that arrives in chunks, wherever the chunks are cut.
type Stream struct {
	masker *Masker
	held   string
}

// Stream starts masking one stream of text.
func (m *Masker) Stream() *Stream {
	return &Stream{masker: m}
}

// Mask returns the text that is now safe to show. It holds back only an ending
// that could still become a secret.
func (s *Stream) Mask(chunk string) string {
	text := s.held + chunk
	cut := s.masker.unfinished(text)
	spans := s.masker.find(text)
	for len(spans) > 0 && spans[len(spans)-1].end > cut {
		cut = min(cut, spans[len(spans)-1].start)
		spans = spans[:len(spans)-1]
	}
	s.held = text[cut:]
	return replace(text[:cut], spans)
}

// Flush ends the stream and returns what was held back.
func (s *Stream) Flush() string {
	text := s.held
	s.held = ""
	return s.masker.Mask(text)
}

// unfinished returns the start of the longest ending of text that begins a
// secret without completing it, or len(text).
func (m *Masker) unfinished(text string) int {
	cut := len(text)
	for _, v := range m.list() {
		for i := max(0, len(text)-len(v)+1); i < cut; i++ {
			if strings.HasPrefix(v, text[i:]) {
				cut = i
			}
		}
	}
	return cut
}
