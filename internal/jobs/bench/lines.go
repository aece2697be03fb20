package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// LineFile is a JSON Lines file that only grows.
type LineFile struct{ *os.File }

// OpenLines drops the half line that a killed process may have left.
func OpenLines(path string) (*LineFile, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	if whole := bytes.LastIndexByte(data, '\n') + 1; whole < len(data) {
		if err := file.Truncate(int64(whole)); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return &LineFile{file}, nil
}

// Append adds a line.
func (f *LineFile) Append(value any) error { return json.NewEncoder(f).Encode(value) }
