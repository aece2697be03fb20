package shell

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"twa/internal/text/secret"
)

const (
	fileThreshold = 512      // shorter output needs no file
	keptEach      = 32 << 10 // of the start and of the end, in Result.Output
	floodStart    = 16 << 20 // beyond this only the end is kept, and nothing is cleaned on the way
	floodEnd      = 1 << 20
)

// capture turns raw output into a Result's text and file, in bounded memory.
type capture struct {
	secrets *secret.Masker
	folder  *outputFolder
	watch   func(text string)

	cleaner cleaner
	masking *secret.Stream
	raw     int64
	flood   ring

	size    int64 // of the clean text
	skipped int64 // raw bytes in the middle of a flood
	head    []byte
	tail    ring
	file    *os.File
	noFile  bool
}

func (s *Shell) newCapture() *capture { return s.captureHiding(s.opts.Secrets) }

func (s *Shell) captureHiding(secrets *secret.Masker) *capture {
	return &capture{
		secrets: secrets, folder: s.outputs, masking: secrets.Stream(),
		flood: ring{limit: floodEnd}, tail: ring{limit: keptEach},
	}
}

// write masks after cleaning, because a colour code may stand inside a secret.
func (c *capture) write(raw []byte) {
	if c.raw < floodStart {
		c.raw += int64(len(raw))
		c.keep(c.masking.Mask(c.cleaner.clean(raw)))
		return
	}
	c.flood.write(raw)
}

func (c *capture) finish(result *Result) {
	end := c.flood.bytes()
	if c.skipped = c.flood.total - int64(len(end)); c.skipped == 0 {
		c.keep(c.masking.Mask(c.cleaner.clean(end)+c.cleaner.flush()) + c.masking.Flush())
	} else {
		c.keepFloodEnd(end)
	}
	if c.file != nil && c.file.Close() == nil && !c.noFile {
		result.File = c.file.Name()
	}
	head, tail := string(c.head), string(c.tail.bytes())
	if int64(len(head)+len(tail)) == c.size {
		result.Output = head + tail
		return
	}
	head, tail = trimEnd(head), trimStart(tail)
	result.Dropped = c.size + c.skipped - int64(len(head)+len(tail))
	result.Output = strings.TrimSuffix(head, "\n") + gap(result.Dropped) + tail
}

// keepFloodEnd drops what may be part of a secret on both sides of the gap.
func (c *capture) keepFloodEnd(raw []byte) {
	var fresh cleaner
	text := c.secrets.Mask(fresh.clean(raw) + fresh.flush())
	kept := trimStart(text[min(len(text), c.secrets.Longest()):])
	c.skipped += int64(len(text) - len(kept) + len(c.cleaner.line))
	note := gap(c.skipped)
	c.keep(note + kept)
	c.skipped -= int64(len(note))
}

func (c *capture) keep(text string) {
	if c.watch != nil {
		c.watch(text)
	}
	c.size += int64(len(text))
	if c.file == nil && !c.noFile && c.size > fileThreshold {
		var err error
		c.file, err = c.folder.create()
		c.noFile = err != nil
		c.save(string(c.head))
	}
	c.save(text)
	room := min(len(text), keptEach-len(c.head))
	c.head = append(c.head, text[:room]...)
	c.tail.write([]byte(text[room:]))
}

// save gives up on the file after an error: a full disk must not fail the command.
func (c *capture) save(text string) {
	if c.file == nil || c.noFile {
		return
	}
	if _, err := c.file.WriteString(text); err != nil {
		c.noFile = true
		os.Remove(c.file.Name())
	}
}

func gap(size int64) string { return fmt.Sprintf("\n[%d bytes left out]\n", size) }

// trimEnd moves a cut back to the end of a line or, within a long line, of a character.
func trimEnd(text string) string {
	if i := strings.LastIndexByte(text, '\n'); i > len(text)/2 {
		return text[:i+1]
	}
	return strings.ToValidUTF8(text, "")
}

// trimStart moves a cut on to the start of a line or, within a long line, of a character.
func trimStart(text string) string {
	if i := strings.IndexByte(text, '\n'); i >= 0 && i < len(text)/2 {
		return text[i+1:]
	}
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// ring keeps the last limit bytes written to it.
type ring struct {
	limit int
	total int64
	data  []byte
}

func (r *ring) write(p []byte) {
	for len(p) > 0 {
		n := min(len(p), r.limit-len(r.data))
		if n > 0 {
			r.data = append(r.data, p[:n]...)
		} else {
			n = copy(r.data[r.total%int64(r.limit):], p)
		}
		r.total += int64(n)
		p = p[n:]
	}
}

func (r *ring) bytes() []byte {
	oldest := r.total % int64(r.limit)
	return append(append([]byte(nil), r.data[oldest:]...), r.data[:oldest]...)
}
