package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// outputFolder hands out the files for full output. Their names are short,
// because the model pays for each path that it is given.
type outputFolder struct {
	mu        sync.Mutex
	path      string
	temporary bool
	last      int
}

func (f *outputFolder) create() (*os.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.path == "" {
		path, err := os.MkdirTemp("", "twa-")
		if err != nil {
			return nil, err
		}
		f.path, f.temporary = path, true
	}
	if err := os.MkdirAll(f.path, 0o700); err != nil {
		return nil, err
	}
	for { // a resumed run finds the first names taken
		f.last++
		name := filepath.Join(f.path, fmt.Sprintf("%d.txt", f.last))
		if file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); !os.IsExist(err) {
			return file, err
		}
	}
}

func (f *outputFolder) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.temporary {
		return nil
	}
	return os.RemoveAll(f.path)
}
