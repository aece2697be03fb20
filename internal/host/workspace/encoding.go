package workspace

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"twa/internal/base/lazy"
	"twa/internal/text/plain"
)

const bom = plain.BOM

// ErrEncoding refuses new text that a file's encoding may not be able to hold.
var ErrEncoding = errors.New("is not UTF-8, so new text must be ASCII; write other bytes like ‹E9›")

// Display returns text as valid UTF-8, with each stray byte written like ‹E9›.
// The notation is not \xE9 because source code is full of that.
func Display(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var shown strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&shown, "‹%02X›", text[0])
		} else {
			shown.WriteString(text[:size])
		}
		text = text[size:]
	}
	return shown.String()
}

var displayedByte = lazy.Regexp(`‹[89A-F][0-9A-F]›`)

// FromDisplay turns a quotation of Display(current) back into the file's bytes.
func FromDisplay(current, quoted string) string {
	if utf8.ValidString(current) {
		return quoted
	}
	return displayedByte().ReplaceAllStringFunc(quoted, func(shown string) string {
		value, _ := strconv.ParseUint(strings.Trim(shown, "‹›"), 16, 8)
		return string([]byte{byte(value)})
	})
}

// encode returns the bytes to store for text in a file that now holds stored.
func encode(stored, text string) (string, error) {
	if strings.HasPrefix(stored, bom) {
		text = bom + plain.TrimBOM(text)
	}
	if utf8.ValidString(stored) {
		return text, nil
	}
	if !strings.HasPrefix(stored, bom) && addsForeignRune(stored, text) {
		return "", ErrEncoding
	}
	return FromDisplay(stored, text), nil
}

// addsForeignRune reports whether text brings a character that cannot be stored
// safely among the bytes of stored, which is not valid UTF-8.
func addsForeignRune(stored, text string) bool {
	if strings.Count(text, "\uFFFD") > strings.Count(stored, "\uFFFD") {
		return true
	}
	known, wide, stray := map[rune]bool{}, 0, 0
	for _, r := range stored {
		if r == utf8.RuneError {
			stray++
		} else if r >= utf8.RuneSelf {
			known[r] = true
			wide++
		}
	}
	// Legacy encodings form valid sequences by chance, but never mostly.
	if wide > 4*stray {
		return false
	}
	return strings.ContainsFunc(FromDisplay(stored, text), func(r rune) bool {
		return r >= utf8.RuneSelf && r != utf8.RuneError && !known[r]
	})
}
