package plain

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark in UTF-8.
const BOM = "\uFEFF"

// ErrZeroByte refuses a file whose encoding could only be guessed.
var ErrZeroByte = errors.New("not UTF-8 text: it has a zero byte, as UTF-16 with no byte order mark does: save the file as UTF-8")

// NewReader reads what a user wrote: as UTF-16 if a byte order mark says so, and
// else byte for byte. The mark itself is dropped.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode reads a file as NewReader does, and undoes the other ways in which editors
// save a text: other line ends than LF, the marks of files that were joined, and the
// end-of-file mark of DOS tools. Bytes of a legacy code page are left for the caller to judge.
func Decode(name string, data []byte) (string, error) {
	decoded, err := io.ReadAll(NewReader(bytes.NewReader(data)))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", BOM, "").Replace(string(decoded))
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("%s:%d: %w", name, 1+strings.Count(before, "\n"), ErrZeroByte)
	}
	return strings.TrimRight(text, "\x1a"), nil
}

// TrimBOM drops a leading UTF-8 byte order mark. It is for source code and other
// files that are written back or quoted, whose remaining bytes must stay as they are.
func TrimBOM[T string | []byte](text T) T {
	if len(text) >= len(BOM) && string(text[:len(BOM)]) == BOM {
		return text[len(BOM):]
	}
	return text
}
