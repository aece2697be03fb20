package shell

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"twa/internal/text/plain"
)

const (
	longLine = 64 << 10 // a longer line is handled in pieces
	// Binary data holds scraps that look like text. This much text ends it.
	textAfterBinary = 256
)

// cleaner makes raw output readable, line by line: it keeps the last state of a
// progress line, describes binary data, and removes control sequences.
type cleaner struct {
	plain  plain.Stream
	line   []byte // not ended yet
	out    []byte
	binary int    // bytes of binary data not described yet
	scraps []byte // text since the last binary byte
}

func (c *cleaner) clean(raw []byte) string {
	for piece := range bytes.Lines(raw) {
		if c.line = append(c.line, piece...); piece[len(piece)-1] == '\n' || len(c.line) >= longLine {
			c.endLine()
		}
	}
	return c.drain()
}

func (c *cleaner) flush() string {
	c.endLine()
	c.endBinary()
	return c.drain() + c.plain.Flush()
}

func (c *cleaner) drain() string {
	text := c.plain.Clean(string(c.out))
	c.out = c.out[:0]
	return text
}

func (c *cleaner) endLine() {
	line := c.line
	c.line = c.line[:0]
	controls, invalid, end := oddBytes(line)
	switch {
	case end > 0 && (c.binary > 0 || (controls > 1 && (controls+invalid)*8 > end)):
		c.binary += len(c.scraps) + end
		c.scraps = append(c.scraps[:0], line[end:]...)
	case c.binary > 0:
		c.scraps = append(c.scraps, line...)
	default:
		c.addText(line)
	}
	if len(c.scraps) > textAfterBinary {
		c.endBinary()
	}
}

func (c *cleaner) endBinary() {
	if c.binary == 0 {
		return
	}
	c.out = fmt.Appendf(c.out, "[%d bytes of binary data]\n", c.binary)
	for line := range bytes.Lines(bytes.TrimPrefix(c.scraps, []byte("\n"))) {
		c.addText(line)
	}
	c.binary, c.scraps = 0, c.scraps[:0]
}

func (c *cleaner) addText(line []byte) {
	if bytes.IndexByte(line, '\r') >= 0 {
		line = []byte(lastState(string(line)))
	}
	if bytes.IndexByte(line, 0) >= 0 { // a separator, as from find -print0
		line = bytes.ReplaceAll(line, []byte{0}, []byte{'\n'})
	}
	c.out = append(c.out, line...)
}

// lastState returns the last visible version of a line that was redrawn after
// carriage returns.
func lastState(line string) string {
	body := strings.TrimSuffix(line, "\n")
	newline := line[len(body):]
	for {
		i := strings.LastIndexByte(body, '\r')
		if state := body[i+1:]; i < 0 || strings.TrimSpace(plain.Text(state)) != "" {
			return state + newline
		}
		body = body[:i]
	}
}

// oddBytes counts the bytes that text does not hold, and returns the offset
// after the last. Invalid UTF-8 alone may be text in another encoding.
func oddBytes(line []byte) (controls, invalid, end int) {
	for i := 0; i < len(line); {
		r, size := rune(line[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(line[i:])
		}
		switch {
		case r == utf8.RuneError && size == 1:
			invalid++
			end = i + 1
		case r >= ' ' || r == 0x1b || (r >= '\a' && r <= '\r'):
		case r == 0 && i > 0 && line[i-1] > ' ' && controls+invalid == 0: // a separator
		default:
			controls++
			end = i + 1
		}
		i += size
	}
	return controls, invalid, end
}
