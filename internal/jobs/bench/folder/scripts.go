package folder

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"twa/internal/text/plain"
)

// mendScripts makes the tests' shell scripts readable to bash, however they were
// saved. With CRLF, it rejects `set -e` and goes on, so that the last line decides.
func mendScripts(dir string) (err error) {
	for _, tests := range []string{goldTests, visibleTests} {
		names, _ := fileNames(os.DirFS(dir), tests) // a task need not have visible ones
		for _, name := range names {
			if filepath.Ext(name) != ".sh" {
				continue
			}
			path := filepath.Join(dir, name)
			data, _ := os.ReadFile(path) // a folder has no text
			if text := []byte(plain.Decode(data)); !bytes.Equal(text, data) {
				err = errors.Join(err, os.WriteFile(path, text, 0o644))
			}
		}
	}
	return err
}
