package replay

import (
	"bytes"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Key is a wish of the viewer.
type Key int

// The keys.
const (
	KeyPause Key = iota + 1
	KeyStep
	KeyFaster
	KeySlower
	KeyQuit
	KeyInterrupt
)

// KeyHelp names the keys in a line.
const KeyHelp = "space pause · n step · +/- speed · q quit"

// Listen makes a terminal's keys control the player, until restore is called. It
// does nothing if in is no terminal, or if twa is a background job there.
func (o *Options) Listen(in io.Reader) (restore func()) {
	file, ok := in.(*os.File)
	if !ok {
		return func() {}
	}
	fd := int(file.Fd())
	if foreground, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err != nil || foreground != unix.Getpgrp() {
		return func() {}
	}
	saved, err := term.MakeRaw(fd)
	if err != nil {
		return func() {}
	}
	keys := make(chan Key)
	go readKeys(file, keys)
	o.Keys, o.Out = keys, rawOutput{o.Out}
	return func() { _ = term.Restore(fd, saved) } // it fails only if the terminal has gone
}

func readKeys(in io.Reader, keys chan<- Key) {
	arrows := strings.NewReplacer("\x1b[A", "+", "\x1b[B", "-", "\x1b[C", "n", "\x1bOA", "+", "\x1bOB", "-", "\x1bOC", "n")
	meaning := map[rune]Key{
		' ': KeyPause, 'p': KeyPause, 'n': KeyStep, '\r': KeyStep,
		'+': KeyFaster, '=': KeyFaster, '-': KeySlower, '_': KeySlower,
		'q': KeyQuit, ctrlD: KeyQuit, ctrlC: KeyInterrupt,
	}
	buffer := make([]byte, 64)
	for {
		n, err := in.Read(buffer)
		for _, r := range arrows.Replace(string(buffer[:n])) {
			if key, known := meaning[r]; known {
				keys <- key
			}
		}
		if err != nil {
			keys <- KeyQuit // or a paused player would wait for ever
			return
		}
	}
}

const ctrlC, ctrlD = 3, 4

// rawOutput returns the carriage, which a terminal in raw mode does not.
type rawOutput struct{ io.Writer }

func (r rawOutput) Write(p []byte) (int, error) {
	_, err := r.Writer.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n")))
	return len(p), err
}
