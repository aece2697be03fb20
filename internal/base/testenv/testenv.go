// Package testenv gives tests what they need from the machine: other programs,
// data sets, scratch repositories and golden files.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Skip skips a test that this machine cannot run. In CI, which installs
// everything, it fails the test.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("TWA_TEST_NO_SKIP") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, "needs %s on PATH", name)
	}
	return path
}

// Data returns the path of a benchmark data set under $TWA_TEST_DATA.
func Data(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("TWA_TEST_DATA")
	path := filepath.Join(root, name)
	if _, err := os.Stat(path); root == "" || err != nil {
		Skip(t, "needs %s in the folder that TWA_TEST_DATA names", name)
	}
	return path
}

// Dir returns a new folder that holds the given files, keyed by slash-separated path.
func Dir(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		Write(t, filepath.Join(dir, name), text)
	}
	return dir
}

// Repo is Dir, with the files committed to a new git repository.
func Repo(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := Dir(t, files)
	Git(t, dir, "init", "-q", "-b", "main")
	Git(t, dir, "config", "user.name", "test")
	Git(t, dir, "config", "user.email", "test@example.com")
	Git(t, dir, "add", "-A")
	Git(t, dir, "commit", "-q", "--allow-empty", "-m", "start")
	return dir
}

// Git runs git in dir, free of the user's settings, and returns its trimmed output.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write creates a file and its parent folders.
func Write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Read returns the text of a file.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
