package chat

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"twa/internal/cli/approval"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// lines is the console of pipes and dumb terminals. It reads a line only when
// it wants one, so a script's lines answer the prompts in order.
type lines struct {
	in       *bufio.Reader
	keyboard bool // the terminal shows what is typed
	next     chan line
	look     term.Style

	mu   sync.Mutex
	out  io.Writer
	mode approval.Mode
}

type line struct {
	text string
	err  error
}

func newLines(in io.Reader, out io.Writer) *lines {
	keyboard := term.TerminalOf(in) != nil && term.TerminalOf(out) != nil
	return &lines{in: bufio.NewReader(in), out: out, keyboard: keyboard, look: term.StyleFor(out, os.Getenv)}
}

func (l *lines) style() term.Style { return l.look }

// interactive is false even at a keyboard, which would show a key as it is typed.
func (l *lines) interactive() bool { return false }

func (l *lines) show(lines []string, v view) {
	l.mu.Lock()
	l.mode = v.mode
	l.mu.Unlock()
	if len(lines) > 0 {
		l.write(strings.Join(lines, "\n") + "\n")
	}
}

// write ignores failure, since a reader that leaves must not end a turn that is being paid for.
func (l *lines) write(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = io.WriteString(l.out, text)
}

func (l *lines) read(ctx context.Context, p prompt) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if p.hint != "" {
		l.write(l.look.Faint(p.hint) + "\n")
	}
	l.mu.Lock()
	label := p.label(l.look, l.mode)
	l.mu.Unlock()
	l.write(label)

	got := l.await(ctx)
	text := strings.TrimSpace(plain.TrimBOM(plain.Text(got.text)))
	if got.err == nil {
		text = cmp.Or(text, p.fallback)
	}
	if !l.keyboard || got.err != nil {
		l.write(text + "\n")
	}
	if errors.Is(got.err, io.EOF) && text != "" { // a last line without its line feed
		return text, nil
	}
	return text, got.err
}

// await leaves a read that ctx cuts short to the next call.
func (l *lines) await(ctx context.Context) line {
	if l.next == nil {
		next := make(chan line, 1)
		l.next = next
		go func() {
			text, err := l.in.ReadString('\n')
			next <- line{text, err}
		}()
	}
	select {
	case got := <-l.next:
		l.next = nil
		return got
	case <-ctx.Done():
		return line{err: ctx.Err()}
	}
}

func (*lines) typed(func(string) bool) []string { return nil }
func (*lines) busy(func())                      {}
func (*lines) close()                           {}
