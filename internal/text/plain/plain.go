// Package plain makes untrusted text safe for a terminal and for a model: valid
// UTF-8, without escape sequences or control characters but newline and tab.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text cleans a whole text.
func Text(text string) string {
	var s Stream
	return s.Clean(text) + s.Flush()
}

// Visible spells out what Text would remove, and the invisible characters that
// reorder or hide text, so that a person who approves a command sees all of it.
func Visible(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if invalid := r == utf8.RuneError && size == 1; invalid || (r != '\n' && r != '\t' && !unicode.IsPrint(r)) {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

const (
	bell   = 0x07
	escape = 0x1b
)

// state is the place within an ECMA-48 escape sequence.
type state uint8

const (
	inText         state = iota
	afterEscape          // ESC
	inIntermediate       // ESC ( B
	inControl            // ESC [ 1 ; 31 m
	inString             // ESC ] 0 ; title BEL
)

// Stream cleans text that arrives in chunks, which may be cut inside a sequence
// or a character. The zero value is ready.
type Stream struct {
	state   state
	partial string // the first bytes of a character
}

// Clean returns the printable part of the next chunk.
func (s *Stream) Clean(chunk string) string {
	text := s.partial + chunk
	s.partial = ""
	if s.state == inText && printableASCII(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		if !utf8.FullRuneInString(text) {
			s.partial = text
			break
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if !s.inSequence(r) && (r == '\n' || r == '\t' || !unicode.IsControl(r)) {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Flush ends the stream. A character that was left incomplete becomes U+FFFD.
func (s *Stream) Flush() string {
	incomplete := s.partial != "" && s.state == inText
	*s = Stream{}
	if incomplete {
		return string(utf8.RuneError)
	}
	return ""
}

// inSequence advances the state and reports whether r belongs to a sequence. A
// newline ends any sequence, so a broken one costs one line at most.
func (s *Stream) inSequence(r rune) bool {
	switch {
	case r == escape:
		s.state = afterEscape
	case s.state == inText || r == '\n':
		s.state = inText
		return false
	case s.state == inString:
		if r == bell {
			s.state = inText
		}
	case r < ' ' || r > '~':
		s.state = inText
		return false
	case s.state == inControl:
		if r >= '@' {
			s.state = inText
		}
	case r < '0':
		s.state = inIntermediate
	case s.state == afterEscape && r == '[':
		s.state = inControl
	case s.state == afterEscape && strings.ContainsRune("]PX^_", r):
		s.state = inString
	default:
		s.state = inText
	}
	return true
}

func printableASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < ' ' || c > '~') && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}
