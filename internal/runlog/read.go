package runlog

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
)

// ErrCutOff marks a log whose last line is incomplete, as after a crash. The
// events before it are sound.
var ErrCutOff = errors.New("the log is cut off")

// Read yields the events of a log one by one, and stops after the first error.
func Read(r io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		lines := bufio.NewReader(r)
		for number := 1; ; number++ {
			line, err := lines.ReadBytes('\n')
			if len(line) == 0 && errors.Is(err, io.EOF) {
				return
			}
			event, err := decode(line, err)
			if err != nil {
				yield(Event{}, fmt.Errorf("line %d: %w", number, err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}

// ReadFile is Read for the log at path.
func ReadFile(path string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(Event{}, err)
			return
		}
		defer file.Close()
		for event, err := range Read(file) {
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

func decode(line []byte, readErr error) (Event, error) {
	var event Event
	if readErr != nil && !errors.Is(readErr, io.EOF) {
		return event, readErr
	}
	if err := json.Unmarshal(line, &event); err != nil {
		if readErr != nil {
			return event, ErrCutOff
		}
		return event, err
	}
	if event.Start != nil && event.Start.Format > Format {
		return event, fmt.Errorf("log format %d needs a newer twa: this one reads up to %d", event.Start.Format, Format)
	}
	if !event.hasPayload() {
		return event, fmt.Errorf("a %q event without its content", event.Type)
	}
	return event, nil
}

// hasPayload lets every reader follow the pointer that an event's type promises.
func (e Event) hasPayload() bool {
	switch e.Type {
	case TypeStart:
		return e.Start != nil
	case TypeOpen:
		return e.Open != nil
	case TypeMessage, TypeReply:
		return e.Message != nil
	case TypeResult:
		return e.Message != nil && e.Outcome != nil
	case TypeSpend:
		return e.Spend != nil
	case TypeCall:
		return e.Call != nil
	case TypeCompaction:
		return e.Compaction != nil
	case TypeVerify:
		return e.Verification != nil
	case TypeModel:
		return e.Model != nil
	case TypeGrade:
		return e.Grade != nil
	case TypeEnd:
		return e.End != nil
	default:
		return e.Type != ""
	}
}
