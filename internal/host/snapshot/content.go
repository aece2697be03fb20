package snapshot

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// ErrNoCopy means that a file existed but its content cannot be had: it was
// ignored or beyond a limit, or its copy has been removed or damaged.
var ErrNoCopy = errors.New("no saved copy")

// contents fetches the content of files as snapshots saw them.
type contents struct {
	store        *Store
	keep         func(disk.State) error // saves content that was worked out, so that load finds it
	blobs, links *git.Objects           // of the repository, and of the store's links to it
}

func (s *Store) contents(ctx context.Context) contents {
	return contents{
		store: s,
		keep:  func(state disk.State) error { return s.keep(ctx, true, state) },
		blobs: git.Repo{Dir: s.root}.Objects(ctx),
		links: git.Repo{Dir: s.dir, GitDir: filepath.Join(s.dir, gitFolder)}.Objects(ctx),
	}
}

func (c contents) close() {
	c.blobs.Close()
	c.links.Close()
}

// load returns a version of the named file. Whatever the source, the bytes are
// checked against their id.
func (c contents) load(name string, v version) (disk.State, error) {
	if !v.exists() {
		return disk.State{}, nil
	}
	if v.unread() {
		return disk.State{}, ErrNoCopy
	}
	for _, source := range []func(name, blob string) (string, error){c.working, c.copied, c.packed, c.committed, c.linked} {
		if data, err := source(name, v.Blob); err == nil && blobID(data) == v.Blob {
			return disk.State{Exists: true, Mode: v.Mode, Data: data}, nil
		}
	}
	return disk.State{}, ErrNoCopy
}

func (c contents) working(name, _ string) (string, error) {
	state, err := disk.Load(filepath.Join(c.store.root, name), c.store.limits.fileBytes)
	return state.Data, err
}

func (c contents) copied(_, blob string) (string, error) {
	data, err := os.ReadFile(c.store.copyPath(blob))
	return string(data), err
}

func (c contents) packed(_, blob string) (string, error) {
	file, err := os.Open(c.store.copyPath(blob) + packedSuffix)
	if err != nil {
		return "", err
	}
	defer file.Close()
	unpacker, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(unpacker)
	return string(data), err
}

func (c contents) linked(_, blob string) (string, error) { return c.links.Read(blob) }

func (c contents) committed(_, blob string) (string, error) { return c.blobs.Read(blob) }
