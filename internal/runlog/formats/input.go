package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/runlog"
)

// input hands a file to its parser in small pieces: lines, the entries of a
// document's long lists, or the rows of a table.
type input struct {
	format Format
	parse  parser

	r       *bufio.Reader
	piece   *pieceLimit   // what r reads from
	isList  bool          // the first value is a JSON array
	decoder *json.Decoder // nil while the file is read by lines
	inRows  bool          // the bracket before the first row has been read
	pipe    io.Closer     // what piece reads from, if that is not the file
}

// maxPiece is many times the longest message that a model takes.
const maxPiece = 64 << 20

var errTooLong = errors.New("a line or value is longer than 64 MiB, and the rest was left out")

// pieceLimit fails once more than maxPiece has been read since the last call of next, as a piece is held whole.
type pieceLimit struct {
	io.Reader
	read int
}

func (l *pieceLimit) Read(p []byte) (int, error) {
	if l.read > maxPiece {
		return 0, errTooLong
	}
	n, err := l.Reader.Read(p)
	l.read += n
	return n, err
}

func (l *pieceLimit) next() { l.read = 0 }

// errStopped unwinds a parser whose reader has lost interest.
var errStopped = errors.New("stopped")

func (in *input) close() {
	if in.pipe != nil {
		_ = in.pipe.Close()
	}
}

// more reports whether another run follows the one that has been read.
func (in *input) more() bool {
	if in.decoder == nil {
		return false
	}
	if in.decoder.More() {
		return true
	}
	// A list of rows that ends without its bracket has lost some: the next read says so.
	if in.inRows {
		_, err := in.decoder.Token()
		return err != nil
	}
	return false
}

// lines visits the rest of the file. A line that is not JSON is passed over
// with a warning, as the lines after it are likely to be sound.
func (in *input) lines(out *builder, visit func(gjson.Result)) error {
	for number := 1; !out.stopped; number++ {
		in.piece.next()
		line, err := in.r.ReadBytes('\n')
		switch {
		case json.Valid(line):
			visit(gjson.ParseBytes(line))
		case len(bytes.TrimSpace(line)) == 0:
		case err != nil:
			return fmt.Errorf("line %d: %w", number, cutOff(err))
		default:
			out.warn("line %d is not JSON, and was left out", number)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return cutOff(err)
		}
	}
	return errStopped
}

// fields says what to do with a document's values, by their dotted paths. A
// path that ends in [] stands for each entry of a list, which is never held whole.
type fields map[string]func(gjson.Result)

// document reads the next JSON value, and visits its fields in the file's order.
func (in *input) document(out *builder, visit fields) error {
	return cutOff(in.walk(out, "", visit))
}

// walk goes through the members of the next value, and enters those that hold a wanted field.
func (in *input) walk(out *builder, path string, visit fields) error {
	token, err := in.json().Token()
	if _, opens := token.(json.Delim); err != nil || !opens {
		return err
	}
	for in.decoder.More() {
		if out.stopped {
			return errStopped
		}
		inner := path + "[]"
		if token == json.Delim('{') {
			key, err := in.decoder.Token()
			if err != nil {
				return err
			}
			inner = strings.TrimPrefix(fmt.Sprint(path, ".", key), ".")
		}
		if visit.reachInto(inner) {
			err = in.walk(out, inner, visit)
		} else {
			err = in.value(visit[inner])
		}
		if err != nil {
			return err
		}
	}
	_, err = in.decoder.Token()
	return err
}

func (f fields) reachInto(path string) bool {
	for wanted := range f {
		if rest, ok := strings.CutPrefix(wanted, path); ok && path != "" && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "[]")) {
			return true
		}
	}
	return false
}

// row reads the next entry of a JSON array, or the next of several JSON values.
func (in *input) row(visit func(gjson.Result)) error {
	if in.isList && !in.inRows {
		in.inRows = true
		if _, err := in.json().Token(); err != nil {
			return cutOff(err)
		}
	}
	return cutOff(in.value(visit))
}

func (in *input) value(visit func(gjson.Result)) error {
	var raw json.RawMessage
	err := in.json().Decode(&raw)
	if err == nil && visit != nil {
		visit(gjson.ParseBytes(raw))
	}
	return err
}

// json returns the decoder, for one token or value.
func (in *input) json() *json.Decoder {
	in.piece.next()
	if in.decoder == nil {
		in.decoder = json.NewDecoder(in.r)
	}
	return in.decoder
}

func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return runlog.ErrCutOff
	}
	return err
}
