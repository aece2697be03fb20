package inline

import (
	"os"
	"strings"

	"twa/internal/view/term"
)

const pickerRows = 12

// Pick lets the user choose one of rows by the arrow keys, and narrow them down by typing.
// It returns the row's index, or -1 if they leave. No read of the terminal outlives it.
func Pick(in, out *os.File, question string, rows []string) (int, error) {
	t, err := Open(in, out)
	if err != nil {
		return -1, err
	}
	defer t.Close()
	p := picker{rows: rows, style: term.StyleFor(out, os.Getenv), label: question + " "}
	var keys decoder
	for buffer := make([]byte, 4096); ; {
		t.Draw(nil, p.draw(), Point{Column: term.Width(p.label + p.filter.Text())})
		n, err := in.Read(buffer)
		if err != nil {
			return -1, err
		}
		pressed, wait := keys.feed(string(buffer[:n]))
		if wait > 0 { // Esc alone, most likely
			pressed = append(pressed, keys.flush())
		}
		for _, key := range pressed {
			if picked, done := p.press(key); done {
				return picked, nil
			}
		}
	}
}

type picker struct {
	rows  []string
	style term.Style
	label string

	filter   Editor
	selected int // among the matches
}

func (p *picker) matches() (found []int) {
	for i, row := range p.rows {
		if strings.Contains(strings.ToLower(row), strings.ToLower(p.filter.Text())) {
			found = append(found, i)
		}
	}
	return found
}

func (p *picker) press(key Key) (picked int, done bool) {
	switch matches := p.matches(); key.Name {
	case "esc", "ctrl+c", "ctrl+d":
		return -1, true
	case "enter", "ctrl+j":
		if len(matches) > 0 {
			return matches[p.selected], true
		}
	case "up", "ctrl+p":
		p.selected = max(p.selected-1, 0)
	case "down", "ctrl+n":
		p.selected = max(min(p.selected+1, len(matches)-1), 0)
	default:
		p.filter.Press(key)
		p.selected = 0
	}
	return -1, false
}

func (p *picker) draw() []string {
	shown := []string{p.style.Bold(p.label) + strings.ReplaceAll(p.filter.Text(), "\n", " ")}
	matches, first := p.matches(), max(p.selected-pickerRows+1, 0)
	for i, row := range matches[first:min(first+pickerRows, len(matches))] {
		if first+i == p.selected {
			shown = append(shown, p.style.Accent("▸ "+p.rows[row]))
		} else {
			shown = append(shown, "  "+p.rows[row])
		}
	}
	return append(shown, p.style.Faint("Up and Down choose · typing narrows · Enter takes it · Esc leaves"))
}
