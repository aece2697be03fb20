package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// Replace is Put for twa's own files: a reader sees the old file or the whole
// new one, but the disk is not waited for, which would cost milliseconds a file.
// The folder must exist. A link at path is replaced, not followed.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return ReplaceWith(path, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReplaceWith is Replace for content that write produces. If that fails, the old file stays.
func ReplaceWith(path string, mode fs.FileMode, write func(io.Writer) error) error {
	return throughTemporary(path, func(temporary string) error {
		file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_ = file.Chmod(mode) // some file systems have no modes
		return errors.Join(write(file), file.Close())
	})
}

// throughTemporary has fill make a file beside path, and renames it to path.
func throughTemporary(path string, fill func(temporary string) error) error {
	temporary := TemporaryBeside(path)
	err := fill(temporary)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		os.Remove(temporary)
	}
	return err
}
