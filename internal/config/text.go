package config

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"twa/internal/host/disk"
	"twa/internal/text/plain"
	"twa/internal/text/spelling"
)

const maxFileSize = 1 << 20

// readText reads a settings file however an editor saved it, and returns UTF-8
// with LF line ends and no byte order mark.
func readText(path string) (string, error) {
	data, err := disk.ReadInput(path, maxFileSize)
	if err != nil {
		return "", err
	}
	return decode(path, data)
}

func decode(path string, data []byte) (string, error) {
	text, err := plain.Decode(path, data)
	if err != nil {
		return "", err
	}
	for i, line := range strings.Split(text, "\n") {
		// A comment in a legacy code page does no harm.
		content, _, _ := strings.Cut(line, "#")
		if !utf8.ValidString(content) {
			return "", fmt.Errorf("%s:%d: not UTF-8 text: save the file as UTF-8", path, i+1)
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

// isBlank includes the invisible characters that come along with pasted text.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func trim(text string) string { return strings.TrimFunc(text, isBlank) }

// nearest returns the name that word is probably a slip for, or "".
func nearest(word string, names []string) string {
	if near := spelling.Nearest(word, names); len(near) > 0 {
		return near[0]
	}
	return ""
}

// suggest completes a message about an unknown word.
func suggest(word string, names []string) string {
	if name := nearest(word, names); name != "" {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "choose from " + strings.Join(names, ", ")
}
