package fleet

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"twa/internal/host/derived"
)

// files are small files in memory, by their paths with slashes.
type files map[string]file

type file struct {
	data []byte
	mode fs.FileMode
}

func oneFile(name string, data []byte) files { return files{name: {data, 0o644}} }

// maxFileBytes bounds the memory for a file that could never fit in an archive.
const maxFileBytes = 256 << 20

// readFiles reads what lies at name. Links are read as their content, as twa bench reads them.
func readFiles(folder fs.FS, name string, into files) error {
	info, err := fs.Stat(folder, name)
	switch {
	case path.Base(name) == ".git" || derived.IsCache(name):
	case err != nil:
		return err
	case info.Size() > maxFileBytes:
		return fmt.Errorf("%s is larger than %s", name, megabytes(maxFileBytes))
	case info.Mode().IsRegular():
		data, err := fs.ReadFile(folder, name)
		into[name] = file{data, info.Mode().Perm() | 0o644}
		return err
	case info.IsDir():
		entries, err := fs.ReadDir(folder, name)
		for _, entry := range entries {
			if err := readFiles(folder, path.Join(name, entry.Name()), into); err != nil {
				return err
			}
		}
		return err
	}
	return nil
}

// pack returns the same bytes for the same files.
func (f files) pack() []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(f[name].mode)
		if entry, err := archive.CreateHeader(header); err == nil { // writing to memory does not fail
			_, _ = entry.Write(f[name].data)
		}
	}
	_ = archive.Close()
	return packed.Bytes()
}

func unpack(packed []byte) (files, error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, err
	}
	unpacked := files{}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return nil, err
		}
		unpacked[entry.Name] = file{data, entry.Mode().Perm()}
	}
	return unpacked, nil
}

// write refuses a name that leads out of dir.
func (f files) write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, file := range f {
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, file.data, file.mode); err != nil {
			return err
		}
	}
	return nil
}

func megabytes(size int) string { return fmt.Sprintf("%.1f MB", float64(size)/(1<<20)) }

// excess words a size by how far it is over a limit, since the two may round alike.
func excess(size, limit int) string {
	return fmt.Sprintf("%d KB more than the limit of %s", (size-limit+1023)>>10, megabytes(limit))
}
