package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/text/plain"
)

// MaxFileSize is the size of the largest file that is read, written or deleted.
const MaxFileSize = 16 << 20

// Reasons why a path has no text. A missing file gives fs.ErrNotExist.
var (
	ErrFolder   = disk.ErrFolder
	ErrTooLarge = disk.ErrTooLarge
	ErrBinary   = errors.New("is binary")
	ErrHidden   = errors.New("may hold keys, and is not shown")
)

// Read returns a file's bytes, less a UTF-8 byte order mark. They need not be
// valid UTF-8: pass them through Display before showing them.
func (w *Workspace) Read(path string) (string, error) {
	if w.hides(w.Abs(path)) {
		return "", disk.Named(w.Name(path), ErrHidden)
	}
	text, err := readText(w.Abs(path))
	if err != nil {
		return "", disk.Named(w.Name(path), err)
	}
	return text, nil
}

// Hide keeps Read from files and folders that hold keys.
func (w *Workspace) Hide(paths ...string) {
	for _, path := range paths {
		if resolved, err := resolve(path); path != "" && err == nil {
			w.hidden = append(w.hidden, path, resolved)
		}
	}
}

// hides reports whether abs lies in a hidden place, or leads there through a link.
func (w *Workspace) hides(abs string) bool {
	from, rest := "/", abs
	if name, ok := subpath.Rel(w.root, abs); ok {
		from, rest = w.root, name // a search asks this of every file, and the root has no links
	}
	resolved, _ := resolveFrom(from, rest) // what cannot be resolved cannot be read
	return subpath.WithinAny(abs, w.hidden) || subpath.WithinAny(resolved, w.hidden)
}

func readText(abs string) (string, error) {
	state, err := disk.Load(abs, MaxFileSize)
	if err == nil && state.IsLink() {
		if abs, err = resolve(abs); err == nil {
			state, err = disk.Load(abs, MaxFileSize)
		}
	}
	if err != nil {
		return "", err
	}
	return textOf(state)
}

func textOf(state disk.State) (string, error) {
	switch {
	case !state.Exists:
		return "", fs.ErrNotExist
	case !state.IsBinary():
		return plain.TrimBOM(state.Data), nil
	case strings.HasPrefix(state.Data, "\xff\xfe"), strings.HasPrefix(state.Data, "\xfe\xff"):
		return "", fmt.Errorf("%w (UTF-16; convert it with iconv)", ErrBinary)
	}
	return "", fmt.Errorf("%w (%d bytes)", ErrBinary, len(state.Data))
}
