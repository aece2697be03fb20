package chat_test

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// screen is as much of a terminal as twa uses, with its scrollback.
type screen struct {
	width, height int

	rows        [][]string // a wide character is followed by an empty cell
	row, column int
	marksPastes bool
	held        string
	unknown     []string // sequences that twa is not expected to send
}

func (s *screen) write(data string) {
	data, s.held = s.held+data, ""
	for data != "" {
		n := 1
		switch {
		case data[0] == '\r':
			s.column = 0
		case data[0] == '\n':
			s.row++
		case data[0] == 0x1b:
			end := strings.IndexFunc(data[min(2, len(data)):], func(r rune) bool { return r >= '@' })
			if end < 0 {
				s.held = data
				return
			}
			n = end + 3
			s.control(data[1:n])
		case !utf8.FullRuneInString(data):
			s.held = data
			return
		default:
			characters := displaywidth.StringGraphemes(data)
			characters.Next()
			n = len(characters.Value())
			s.put(characters.Value(), characters.Width())
		}
		data = data[n:]
	}
}

func (s *screen) put(character string, width int) {
	if s.column+width > s.width {
		s.row, s.column = s.row+1, 0
	}
	s.eraseRight()
	s.rows[s.row] = append(s.rows[s.row], character)
	if s.column += width; width == 2 {
		s.rows[s.row] = append(s.rows[s.row], "")
	}
}

func (s *screen) eraseRight() {
	for len(s.rows) <= s.row {
		s.rows = append(s.rows, nil)
	}
	for len(s.rows[s.row]) < s.column {
		s.rows[s.row] = append(s.rows[s.row], " ")
	}
	s.rows[s.row] = s.rows[s.row][:s.column]
}

func (s *screen) control(sequence string) {
	count, _ := strconv.Atoi(sequence[1 : len(sequence)-1])
	switch final := sequence[len(sequence)-1]; {
	case final == 'A':
		s.row = max(s.row-cmp.Or(count, 1), len(s.rows)-s.height, 0)
	case final == 'C':
		s.column += cmp.Or(count, 1)
	case sequence == "[K":
		s.eraseRight()
	case sequence == "[J":
		s.eraseRight()
		clear(s.rows[s.row+1:])
	case strings.HasPrefix(sequence, "[?2004"):
		s.marksPastes = final == 'h'
	case final != 'm' && !strings.HasPrefix(sequence, "[?2026"):
		s.unknown = append(s.unknown, sequence)
	}
}

func (s *screen) line(row int) string {
	if row >= len(s.rows) {
		return ""
	}
	return strings.TrimRight(strings.Join(s.rows[row], ""), " ")
}

func (s *screen) String() string {
	var lines []string
	for row := range s.rows {
		lines = append(lines, s.line(row))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
