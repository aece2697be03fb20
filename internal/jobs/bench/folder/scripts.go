package folder

import (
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
			// Only run.sh must be text: another script may be a test's data, or carry an archive.
			if failure := mendScript(dir, name); !errors.Is(failure, plain.ErrZeroByte) || name == tests+"/run.sh" {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

func mendScript(dir, name string) error {
	path := filepath.Join(dir, name)
	data, _ := os.ReadFile(path) // a folder has no text
	text, err := plain.Decode(name, data)
	if err != nil || text == string(data) {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
