package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"twa/internal/base/rawjson"
	"twa/internal/host/disk"
)

// Float keeps its decimal point in JSON, so that Python reads 0.0 and not the int 0.
type Float float64

// MarshalJSON writes the number without an exponent.
func (f Float) MarshalJSON() ([]byte, error) {
	text := strconv.AppendFloat(nil, float64(f), 'f', -1, 64)
	if !bytes.ContainsRune(text, '.') {
		text = append(text, ".0"...)
	}
	return text, nil
}

func rounded(number float64, decimals int) Float {
	scale := math.Pow10(decimals)
	return Float(math.Round(number*scale) / scale)
}

func dollars(usd *float64) *Float {
	if usd == nil {
		return nil
	}
	return new(rounded(*usd, 6))
}

// jsonWriter writes a document piece by piece, and keeps the first error.
type jsonWriter struct {
	w   io.Writer
	err error
}

func (j *jsonWriter) text(text string) {
	if j.err == nil {
		_, j.err = io.WriteString(j.w, text)
	}
}

// value writes v, with margin before every line but the first.
func (j *jsonWriter) value(margin string, v any) {
	var buffer bytes.Buffer
	encoder := rawjson.NewEncoder(&buffer)
	encoder.SetIndent(margin, "  ")
	if j.err == nil {
		j.err = encoder.Encode(v)
	}
	j.text(string(bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))))
}

// Save writes a file that the user has named, for its owner alone.
func Save(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() {
		return replaceFile(path, 0o600, write)
	}
	// The user named a link, a pipe or a device such as /dev/stdout, which must stay one.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(writeBuffered(file, write), file.Close())
}

// replaceFile leaves the old file or the whole new one. A link at path is
// replaced, not followed: a repository could point it anywhere.
func replaceFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = disk.ReplaceWith(path, mode, func(w io.Writer) error { return writeBuffered(w, write) })
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func writeBuffered(w io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriter(w)
	return errors.Join(write(buffered), buffered.Flush())
}
