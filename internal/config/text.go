package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const maxFileSize = 1 << 20

// readText reads a settings file however an editor saved it, and returns UTF-8
// with LF line ends and no byte order mark.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fileError(path, err)
	}
	defer file.Close()
	return decodeText(path, file)
}

func decodeText(path string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return "", fileError(path, err)
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s: over 1 MiB, too large for a settings file", path)
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(fromUTF16(data))
	text = strings.TrimRight(text, "\x1a") // the end-of-file mark of DOS tools
	for i, line := range strings.Split(text, "\n") {
		// A comment in a legacy code page does no harm.
		content, _, _ := strings.Cut(line, "#")
		if !utf8.ValidString(content) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s:%d: not UTF-8 text: save the file as UTF-8", path, i+1)
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

// fromUTF16 converts data if its mark, or an ASCII first character, shows it to be UTF-16.
func fromUTF16(data []byte) string {
	var order binary.ByteOrder
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return string(data)
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || data[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}) || data[0] == 0:
		order = binary.BigEndian
	default:
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// fileError puts the path first, as in every other message about a file.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// isMissing includes a path through a plain file, as under HOME=/dev/null.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// isBlank includes the invisible characters that come along with pasted text.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func trim(text string) string { return strings.TrimFunc(text, isBlank) }

// nearest returns the name that word is probably a slip for, or "".
func nearest(word string, names []string) string {
	fold := strings.NewReplacer("_", "", "-", "", " ", "")
	word = strings.ToLower(fold.Replace(word))
	best, least := "", min(len(word)/4+1, 3)+1
	for _, name := range names {
		if d := editDistance(word, strings.ToLower(fold.Replace(name))); d < least {
			best, least = name, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// suggest completes a message about an unknown word.
func suggest(word string, names []string) string {
	if name := nearest(word, names); name != "" {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "choose from " + strings.Join(names, ", ")
}
