// Package inline is a terminal in which a few rows at the bottom can be redrawn,
// while all that is printed above them stays in the terminal's own scrollback.
// It sends the terminal no query and does nothing until it is opened.
package inline

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/clipperhouse/displaywidth"
	xterm "golang.org/x/term"

	"twa/internal/view/term"
)

const (
	markPastes   = "\x1b[?2004h"
	unmarkPastes = "\x1b[?2004l"
	beginFrame   = "\x1b[?2026h"
	endFrame     = "\x1b[?2026l"

	// Erasing from the second column keeps tmux from saving the rows as a cleared screen.
	eraseBelow = "\r\x1b[K\x1b[C\x1b[J\r"
)

// Terminal is a terminal in raw mode. Only Keys may be used concurrently.
type Terminal struct {
	in, out *os.File
	cooked  *xterm.State

	rows   []string // as last drawn
	cursor Point
}

// Open takes over the terminal until Close.
func Open(in, out *os.File) (*Terminal, error) {
	t := &Terminal{in: in, out: out}
	return t, t.enter()
}

func (t *Terminal) enter() (err error) {
	if t.cooked, err = xterm.MakeRaw(int(t.in.Fd())); err != nil {
		return fmt.Errorf("set up the terminal: %w", err)
	}
	t.write(markPastes)
	return nil
}

// Close erases the rows at the bottom and puts every mode back.
func (t *Terminal) Close() {
	if t.cooked != nil {
		t.Draw(nil, nil, Point{})
		t.write(unmarkPastes)
		_ = xterm.Restore(int(t.in.Fd()), t.cooked) // it fails only if the terminal is gone
		t.cooked = nil
	}
}

// Suspend stops the process as Ctrl+Z would outside raw mode, and returns when it is continued.
func (t *Terminal) Suspend() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	t.Close()
	if err := syscall.Kill(0, syscall.SIGTSTP); err == nil {
		select {
		case <-continued:
		case <-time.After(time.Second): // with no shell to continue it, a process is not stopped
		}
	}
	return t.enter()
}

// Size is in columns and rows.
func (t *Terminal) Size() (width, height int) {
	width, height, err := xterm.GetSize(int(t.out.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		return 80, 24
	}
	return width, height
}

// Draw prints lines for good, and puts rows below them in the place of the last ones.
func (t *Terminal) Draw(lines, rows []string, cursor Point) {
	if t.cooked == nil {
		return
	}
	width, height := t.Size()
	var frame strings.Builder
	frame.WriteString(beginFrame + move(t.rowsAboveCursor(width), 'A') + eraseBelow)
	for _, line := range lines {
		frame.WriteString(line + "\r\n")
	}

	// A row that wrapped or scrolled off the screen could not be erased.
	hidden := min(max(len(rows)-height, 0), cursor.Row)
	t.rows, t.cursor = nil, Point{cursor.Row - hidden, min(cursor.Column, width-1)}
	for _, row := range rows[hidden:min(len(rows), hidden+height)] {
		row = strings.ReplaceAll(row, "\t", "    ")
		t.rows = append(t.rows, displaywidth.Options{ControlSequences: true}.TruncateString(row, width-1, "…"))
	}
	frame.WriteString(strings.Join(t.rows, "\r\n"))
	t.write(frame.String() + move(len(t.rows)-1-t.cursor.Row, 'A') + "\r" + move(t.cursor.Column, 'C') + endFrame)
}

// rowsAboveCursor allows for a terminal that has become narrower and has wrapped the rows.
func (t *Terminal) rowsAboveCursor(width int) int {
	n := t.cursor.Column / width
	for _, row := range t.rows[:t.cursor.Row] {
		n += 1 + max(term.Width(row)-1, 0)/width
	}
	return n
}

// ClearScreen starts again at the top. The caller draws next.
func (t *Terminal) ClearScreen() {
	t.Draw(nil, nil, Point{})
	t.write("\x1b[H\x1b[2J")
}

func move(n int, direction byte) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", n, direction)
}

// write ignores failure: Keys tells when the terminal is gone.
func (t *Terminal) write(text string) { _, _ = t.out.WriteString(text) }

// Keys delivers what is typed, a read at a time. It is closed when the terminal goes away.
func (t *Terminal) Keys() <-chan []Key {
	reads, keys := make(chan string), make(chan []Key)
	go func() {
		defer close(reads)
		buffer := make([]byte, 64<<10)
		for {
			n, err := t.in.Read(buffer)
			if err != nil {
				return
			}
			reads <- string(buffer[:n])
		}
	}()
	go decodeAll(reads, keys)
	return keys
}

func decodeAll(reads <-chan string, keys chan<- []Key) {
	defer close(keys)
	var d decoder
	var patience <-chan time.Time
	for {
		select {
		case data, open := <-reads:
			if !open {
				return
			}
			decoded, wait := d.feed(data)
			keys <- decoded
			if patience = nil; wait > 0 {
				patience = time.After(wait)
			}
		case <-patience:
			keys <- []Key{d.flush()}
		}
	}
}
