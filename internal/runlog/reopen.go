package runlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// ErrInUse means that another process is writing the log.
var ErrInUse = errors.New("is open in another twa")

// Reopen stores all later events at the end of an existing log. It returns the
// events that are there, and tells them to the listeners that it has so far.
func (l *Log) Reopen(path string) ([]Event, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	past, err := takeOver(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file = file
	for _, event := range past {
		if l.masker != nil {
			l.masker.exempt(event)
		}
		for _, listener := range l.listeners {
			listener(event)
		}
	}
	return past, nil
}

// takeOver locks a log, reads it, and mends a last line that a crash cut off.
// A log that is damaged elsewhere is left as it is.
func takeOver(file *os.File) (past []Event, err error) {
	if err := lock(file); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	for event, err := range Read(bytes.NewReader(data)) {
		if errors.Is(err, ErrCutOff) {
			return past, file.Truncate(int64(bytes.LastIndexByte(data, '\n') + 1))
		} else if err != nil {
			return nil, err
		}
		past = append(past, event)
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		_, err = file.WriteString("\n")
	}
	return past, err
}

// lock keeps other writers out until the file is closed or its process dies.
// A file system without locks is no reason not to run.
func lock(file *os.File) error {
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return nil
}
