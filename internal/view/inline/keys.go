package inline

import (
	"strings"
	"time"
	"unicode/utf8"

	"twa/internal/text/plain"
)

// Key is one keystroke or one paste.
type Key struct {
	Name string // such as "enter" or "ctrl+a"; empty for text
	Text string
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// The rest of a sequence comes within this time, or it was the Esc key.
	sequenceWait = 40 * time.Millisecond
	// A paste whose end is lost must not swallow the keyboard.
	pasteWait = 2 * time.Second
	// No one types this many lines between two reads: the terminal does not mark pastes.
	burstLines = 4
)

// sequences names what follows ESC. "newline" is Alt+Enter or Shift+Enter.
var sequences = [][]string{
	{"up", "[A", "OA"}, {"down", "[B", "OB"}, {"right", "[C", "OC"}, {"left", "[D", "OD"},
	{"home", "[H", "OH", "[1~", "[7~"}, {"end", "[F", "OF", "[4~", "[8~"}, {"delete", "[3~"},
	{"word-left", "b", "[1;5D", "[1;3D"}, {"word-right", "f", "[1;5C", "[1;3C"},
	{"ctrl+w", "\x7f"}, {"word-delete", "d", "[3;5~"}, {"enter", "OM"},
	{"newline", "\r", "[13;2u", "[13;3u", "[27;2;13~"},
}

// decoder turns what a terminal sends into keys, wherever its reads are cut.
type decoder struct{ held string }

// feed returns the keys that data completes. If it holds something back, wait
// says how long to wait for more before calling flush.
func (d *decoder) feed(data string) (keys []Key, wait time.Duration) {
	d.held += data
	switch {
	case d.held == "\n": // Ctrl+J. After text in one read, it is a line typed ahead.
		d.held = ""
		return []Key{{Name: "ctrl+j"}}, 0
	case d.isBurst():
		return nil, sequenceWait
	}
	for d.held != "" {
		key, n := decode(d.held)
		if n == 0 && strings.HasPrefix(d.held, pasteStart) {
			return keys, pasteWait
		} else if n == 0 {
			return keys, sequenceWait
		}
		keys, d.held = append(keys, key), d.held[n:]
	}
	return keys, 0
}

func (d *decoder) isBurst() bool {
	isBreak := func(r rune) bool { return r == '\r' || r == '\n' }
	return !strings.Contains(d.held, "\x1b") && len(strings.FieldsFunc(d.held, isBreak)) >= burstLines
}

// flush gives up waiting.
func (d *decoder) flush() (key Key) {
	switch {
	case d.held == "\x1b":
		key.Name = "esc"
	case d.isBurst() || strings.HasPrefix(d.held, pasteStart):
		key = pasted(d.held)
	}
	d.held = ""
	return key
}

func pasted(text string) Key {
	return Key{Text: plain.Text(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))}
}

// decode returns the first key and its length, which is 0 if it is incomplete.
// What it does not know becomes the zero Key.
func decode(data string) (Key, int) {
	switch c := data[0]; {
	case strings.HasPrefix(data, pasteStart):
		if text, _, ended := strings.Cut(data, pasteEnd); ended {
			return pasted(text), len(text) + len(pasteEnd)
		}
		return Key{}, 0
	case c == 0x1b:
		return decodeSequence(data)
	case strings.HasPrefix(data, "\r\n"):
		return Key{Name: "enter"}, 2
	case c == '\r' || c == '\n':
		return Key{Name: "enter"}, 1
	case c == '\t':
		return Key{Name: "tab"}, 1
	case c == 0x7f || c == '\b':
		return Key{Name: "backspace"}, 1
	case c < ' ':
		return Key{Name: "ctrl+" + string(rune(c+'a'-1))}, 1
	case !utf8.FullRuneInString(data):
		return Key{}, 0
	}
	_, n := utf8.DecodeRuneInString(data)
	return Key{Text: plain.Text(strings.ToValidUTF8(data[:n], ""))}, n
}

func decodeSequence(data string) (Key, int) {
	n := 2
	switch {
	case len(data) < 2:
		return Key{}, 0
	case data[1] == '[' || data[1] == 'O':
		final := strings.IndexFunc(data[2:], func(r rune) bool { return r >= '@' })
		if final < 0 {
			return Key{}, 0
		}
		n += final + 1
	}
	for _, spellings := range sequences {
		for _, spelling := range spellings[1:] {
			if data[1:n] == spelling {
				return Key{Name: spellings[0]}, n
			}
		}
	}
	if n == 2 { // Esc, and then another key
		return Key{Name: "esc"}, 1
	}
	return Key{}, n
}
