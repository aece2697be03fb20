package secret

import (
	"bytes"
	"strings"
)

// maxHeld bounds what a stream holds back of one line or one private key.
const maxHeld = 64 << 10

// Stream masks text that arrives in chunks, wherever the chunks are cut.
type Stream struct {
	masker *Masker
	held   []byte
}

// Stream starts masking one stream of text.
func (m *Masker) Stream() *Stream {
	return &Stream{masker: m}
}

// Mask returns the text that is now safe to show. A stream of Known holds back only
// an ending that could still become a secret. Others also wait for the end of a line.
func (s *Stream) Mask(chunk string) string {
	if s.masker == nil {
		return chunk
	}
	before := len(s.held)
	s.held = append(s.held, chunk...)
	waits := s.masker.level != byValue
	if waits && len(s.held) < maxHeld && (!strings.Contains(chunk, "\n") || onlyOpenLines(s.held, before)) {
		return ""
	}
	text := string(s.held)
	cut := s.masker.known.unfinished(text)
	if waits {
		cut = endOfContext(text, cut)
	}
	spans := s.masker.find(text)
	for len(spans) > 0 && spans[len(spans)-1].end > cut {
		cut = min(cut, spans[len(spans)-1].start)
		spans = spans[:len(spans)-1]
	}
	if cut == 0 && len(text) >= maxHeld+s.masker.Longest() { // one endless secret
		return s.Flush()
	}
	s.held = append(s.held[:0], text[cut:]...)
	return s.masker.hide(text[:cut], spans)
}

// onlyOpenLines reports whether all whole lines, from the one at a place on, must wait for the next.
// It spares a long block of base 64 being decoded anew for each line.
func onlyOpenLines(text []byte, from int) bool {
	lines := text[bytes.LastIndexByte(text[:from], '\n')+1 : bytes.LastIndexByte(text, '\n')+1]
	return startOfOpenBlock(string(lines)) == 0
}

// endOfContext returns the last place, up to limit, at which a cut parts no secret from what gives it away.
func endOfContext(text string, limit int) int {
	cut := startOfOpenBlock(text[:strings.LastIndexByte(text[:limit], '\n')+1])
	for open := -1; open != cut; { // a key may begin in the last line of another
		if _, open = privateKeys(text[:cut]); open < 0 {
			break
		}
		cut = strings.LastIndexByte(text[:open], '\n') + 1
	}
	if len(text)-cut < maxHeld {
		return cut
	}
	return min(limit, len(text)-maxHeld/8)
}

// Flush ends the stream and returns what was held back.
func (s *Stream) Flush() string {
	text := string(s.held)
	s.held = nil
	return s.masker.Mask(text)
}
