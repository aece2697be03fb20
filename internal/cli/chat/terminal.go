package chat

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"twa/internal/view/inline"
	"twa/internal/view/term"
)

// terminal is the console of a terminal: an editor and a status line below the scrollback.
type terminal struct {
	color bool

	mu     sync.Mutex
	screen *inline.Terminal
	view   view
	since  time.Time // when the wait in view began
	ticker *time.Timer

	expanded int // how many of the latest folded results have been shown whole

	input   input
	pressed time.Time // of the latest key
	draft   string    // set aside while a question has the editor
	prompt  prompt
	reader  chan line // set while read waits
	queue   []string  // sent while nobody read
	stop    func()
	gone    bool
}

// A question waits for so long a pause in the typing of a message, so that the
// message's last keys do not answer it.
const typingPause = time.Second

func openTerminal(in, out *os.File, editor input) (*terminal, error) {
	screen, err := inline.Open(in, out)
	if err != nil {
		return nil, err
	}
	t := &terminal{screen: screen, input: editor, color: term.StyleFor(out, os.Getenv).Color}
	go t.listen()
	return t, nil
}

// listen runs until the terminal goes away.
func (t *terminal) listen() {
	defer t.close() // also in a panic
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for reads := t.screen.Keys(); ; {
		select {
		case keys, open := <-reads:
			if !open {
				return
			}
			t.update(func() {
				for _, key := range keys {
					t.press(key)
				}
			})
		case <-resized:
			t.update(func() {})
		}
	}
}

// update changes the state and redraws.
func (t *terminal) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.draw(nil)
}

func (t *terminal) press(key inline.Key) {
	t.pressed = time.Now()
	empty := t.input.Text() == ""
	switch {
	case key.Name == "esc" && t.input.closeMenu():
	case (key.Name == "esc" || key.Name == "ctrl+c") && t.stop != nil:
		t.interrupt()
	case (key.Name == "ctrl+c" || key.Name == "ctrl+d") && empty:
		t.answer(line{err: io.EOF})
	case key.Name == "ctrl+o":
		t.expand()
	case key.Name == "ctrl+l":
		t.screen.ClearScreen()
	case key.Name == "ctrl+z":
		if err := t.screen.Suspend(); err != nil {
			t.leave()
		}
	default:
		if text, sent := t.input.press(key, t.editorWidth(), t.prompt.question == ""); sent {
			t.submit(text)
		}
	}
}

// expand prints the latest folded result whole, and at each further press the one before.
func (t *terminal) expand() {
	if i := len(t.view.folded) - 1 - t.expanded; i >= 0 {
		t.expanded++
		t.draw(append(t.view.folded[i].expand(t.style()), ""))
	}
}

// interrupt hands back what was queued: it was meant for the turn that is being stopped.
func (t *terminal) interrupt() {
	t.stop()
	if len(t.queue) > 0 {
		t.input.Set(joinLines(append(t.queue, t.input.Text())...))
		t.queue = nil
	}
}

func joinLines(texts ...string) string { return strings.Trim(strings.Join(texts, "\n"), "\n") }

func (t *terminal) submit(text string) {
	switch {
	case t.reader == nil && text != "":
		t.queue = append(t.queue, text)
	case t.reader == nil:
	case t.prompt.question != "":
		text = cmp.Or(text, t.prompt.fallback)
		t.draw([]string{t.prompt.label(t.style(), "") + t.masked(text)})
		t.answer(line{text: text})
	case text != "":
		t.draw(t.style().Said(text))
		t.answer(line{text: text})
	}
}

func (t *terminal) answer(got line) {
	if t.reader == nil {
		return
	}
	t.reader <- got
	if t.draft != "" {
		t.input.Set(joinLines(t.input.Text(), t.draft))
	}
	t.reader, t.prompt, t.draft = nil, prompt{}, ""
}

func (t *terminal) style() term.Style {
	width, _ := t.screen.Size()
	return term.Style{Color: t.color, Width: width, ExpandKey: "Ctrl+O"}
}

func (t *terminal) interactive() bool { return true }

func (t *terminal) show(lines []string, v view) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if v.waiting != t.view.waiting {
		t.since = time.Now()
	}
	if len(v.folded) != len(t.view.folded) {
		t.expanded = 0
	}
	t.view = v
	t.draw(lines)
}

func (t *terminal) read(ctx context.Context, p prompt) (string, error) {
	reader := make(chan line, 1)
	for {
		if err := ctx.Err(); err != nil {
			return "", err
		} else if t.open(reader, p) {
			break
		}
		time.Sleep(typingPause / 20)
	}
	defer context.AfterFunc(ctx, func() {
		t.update(func() {
			if t.reader == reader {
				t.answer(line{err: ctx.Err()})
			}
		})
	})()
	got := <-reader
	t.update(func() { t.since = time.Now() })
	return got.text, got.err
}

// open shows a prompt, unless that would cut into the user's typing. What was
// typed during a turn answers none of its questions.
func (t *terminal) open(reader chan line, p prompt) (opened bool) {
	t.update(func() {
		intrudes := p.question != "" && t.stop != nil
		if intrudes && t.input.Text() != "" && time.Since(t.pressed) < typingPause {
			return
		}
		t.reader, t.prompt, opened = reader, p, true
		switch {
		case t.gone:
			t.answer(line{err: io.EOF})
		case intrudes:
			t.draft = t.input.take()
		case len(t.queue) > 0:
			next := t.queue[0]
			t.queue = t.queue[1:]
			t.submit(next)
		}
	})
	return opened
}

func (t *terminal) typed(take func(string) bool) (taken []string) {
	t.update(func() {
		t.queue = slices.DeleteFunc(t.queue, func(text string) bool {
			ok := take(text)
			if ok {
				taken = append(taken, text)
			}
			return ok
		})
		for _, text := range taken {
			t.draw(append([]string{""}, t.style().Said(text)...))
		}
	})
	return taken
}

func (t *terminal) busy(stop func()) {
	t.update(func() {
		if t.stop = stop; t.gone {
			t.leave()
		}
	})
}

func (t *terminal) close() { t.update(t.leave) }

func (t *terminal) leave() {
	t.gone = true
	t.screen.Close()
	if t.stop != nil {
		t.stop()
	}
	t.answer(line{err: io.EOF})
}
