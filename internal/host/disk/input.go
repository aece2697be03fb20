package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// ErrNoWriter is why a named pipe cannot be read.
var ErrNoWriter = errors.New("is a pipe that nothing writes to")

// writerWait lets a writer that was started beside twa get to the pipe.
const writerWait = 3 * time.Second

// OpenInput opens a file that the user gives twa to read. Unlike Load, it follows links and
// takes a pipe, such as that of <(command). Its errors are of type *fs.PathError.
func OpenInput(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrFolder}
	case err == nil && info.Mode()&fs.ModeNamedPipe != 0:
		return openPipe(path)
	}
	return os.Open(path)
}

// openPipe gives up on an open that cannot be cancelled, and so leaves it waiting.
func openPipe(path string) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result, 1)
	go func() {
		file, err := os.Open(path)
		opened <- result{file, err}
	}()
	select {
	case got := <-opened:
		return got.file, got.err
	case <-time.After(writerWait):
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrNoWriter}
	}
}

// ReadInput returns all of what OpenInput opens, up to limit bytes. Its errors start with the path.
func ReadInput(path string, limit int64) ([]byte, error) {
	file, err := OpenInput(path)
	if err != nil {
		return nil, Named(path, err)
	}
	defer file.Close()
	return ReadWhole(path, file, limit)
}

// ReadWhole is ReadInput for a file that is open.
func ReadWhole(name string, file fs.File, limit int64) ([]byte, error) {
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, Named(name, TooLarge(info.Size(), limit))
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("%w (the limit is %d MiB)", ErrTooLarge, limit>>20)
	}
	if err != nil {
		return nil, Named(name, err)
	}
	return data, nil
}
