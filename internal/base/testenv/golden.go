package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

// Golden compares got with the file testdata/NAME. With TWA_TEST_UPDATE set, it
// rewrites the file instead.
func Golden(t testing.TB, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if os.Getenv("TWA_TEST_UPDATE") != "" {
		Write(t, path, got)
	}
	if want := Read(t, path); got != want {
		t.Errorf("output differs from its golden file (TWA_TEST_UPDATE=1 rewrites it):\n%s",
			diff.Diff(path, []byte(want), "got", []byte(got)))
	}
}
