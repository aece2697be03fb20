package distill

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
)

const (
	heldWidth  = 2000 // bytes held of a line's start
	heldEnd    = 200  // and of its end
	shownWidth = 400  // bytes shown of a line, where there are many
	fewLines   = 3
)

// A line is one line of output. Of a very long one only the two ends are held.
type line struct {
	number int // from 1
	text   string
	end    string // the last bytes, if text is not all of it
	size   int
}

func readLine(r *bufio.Reader) (line, error) {
	var l line
	for {
		chunk, err := r.ReadSlice('\n')
		chunk = bytes.TrimSuffix(chunk, []byte("\n"))
		if l.size == 0 {
			l.text = string(chunk[:min(len(chunk), heldWidth)])
		}
		if l.size += len(chunk); l.size > heldWidth {
			l.end += string(chunk[max(0, len(chunk)-heldEnd):])
			l.end = strings.Clone(l.end[max(0, len(l.end)-heldEnd):])
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return l, err
		}
	}
}

// widthFor returns how many bytes of a line to show. Few lines may be longer, but
// none may take up the budget, even at a token a byte.
func widthFor(lines, budget int) int {
	if lines <= fewLines {
		return min(heldWidth, budget/2)
	}
	return min(shownWidth, budget/2)
}

// clip returns the line, or its two ends if it is wider than width.
func (l line) clip(width int) string {
	if l.size <= width {
		return l.text
	}
	end := l.end
	if end == "" {
		end = l.text
	}
	end = end[len(end)-min(width/5, len(end)):]
	start := l.text[:width-width/5]
	// Dropping what is not UTF-8 mends a character that the cut split.
	start, end = strings.ToValidUTF8(start, ""), strings.ToValidUTF8(end, "")
	return start + marker(l.size-len(start)-len(end), "byte") + end
}

// marker stands for n things that were left out.
func marker(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("[... %d %s ...]", n, thing)
}

// markerTokens is the most that a marker costs on a line of its own.
const markerTokens = 8
