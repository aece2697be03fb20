package chat

import (
	"strings"

	"twa/internal/view/inline"
)

// input is the editor with its completion menu and history.
type input struct {
	inline.Editor

	complete completer
	history  *history

	menu     []choice
	word     string // that the menu completes
	selected int    // -1 while Enter would take none of it
}

// press handles a key, and returns the text if the key sends it. Only a
// message has completion and history: an answer may be a secret.
func (in *input) press(key inline.Key, width int, message bool) (text string, sent bool) {
	if key.Name == "ctrl+j" && in.Text() == "" {
		key.Name = "enter"
	}
	step := map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}[key.Name]
	switch open := len(in.menu) > 0; {
	case open && step != 0:
		in.selected = (max(in.selected+step, -1) + len(in.menu)) % len(in.menu)
		return "", false
	case open && key.Name == "enter" && in.offersCommands():
		in.Replace(len(in.word), in.menu[in.selected].text)
		return in.send(message), true
	case open && (key.Name == "tab" || key.Name == "enter" && in.selected >= 0):
		in.accept(in.menu[max(in.selected, 0)])
	case step != 0:
		if !in.MoveRows(step, width) && message {
			in.Set(in.history.step(step, in.Text()))
		}
		return "", false
	case key.Name == "enter" && strings.HasSuffix(in.Before(), `\`):
		in.Replace(1, "\n")
	case key.Name == "enter":
		return in.send(message), true
	case key.Name == "ctrl+c":
		in.Clear()
	default:
		in.Press(key)
	}
	if in.closeMenu(); message && len(key.Text) <= longestCharacter {
		in.openMenu()
	}
	return "", false
}

// openMenu picks the first command, so that Enter sends no half of one to the model.
func (in *input) openMenu() {
	if in.word, in.menu = in.complete(in.Before()); !in.offersCommands() {
		return
	}
	if in.selected = 0; in.word != in.Text() { // the cursor has only passed through the command
		in.closeMenu()
	}
}

func (in *input) offersCommands() bool { return len(in.menu) > 0 && strings.HasPrefix(in.word, "/") }

// Longer text came by a paste, which opens no menu.
const longestCharacter = 4

func (in *input) accept(picked choice) {
	if !strings.HasSuffix(picked.text, "/") {
		picked.text += " "
	}
	in.Replace(len(in.word), picked.text)
}

func (in *input) send(message bool) string {
	text := strings.TrimSpace(in.take())
	if message {
		in.history.add(text)
	}
	return text
}

// take empties the editor.
func (in *input) take() string {
	text := in.Text()
	in.Set("")
	in.closeMenu()
	return text
}

// closeMenu reports whether there was one.
func (in *input) closeMenu() bool {
	open := len(in.menu) > 0
	in.menu, in.selected = nil, -1
	return open
}
