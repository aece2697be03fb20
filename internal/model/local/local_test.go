package local

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"twa/internal/testenv"
)

func TestModelArguments(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"my model.gguf": ""})
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	file := []string{"-m", filepath.Join(dir, "my model.gguf")}
	for name, want := range map[string][]string{
		"my model.gguf": file, "~/my model.gguf": file, file[1]: file, file[1][1:]: file,
		"owner/repo:Q4_K_M": {"-hf", "owner/repo:Q4_K_M"},
		"missing.gguf":      nil, "name": nil, "a/b/c": nil, "--flag/x": nil, "/x": nil,
	} {
		if got, err := modelArguments(name); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAFailureToStartSaysWhy(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if _, err := Start(t.Context(), "owner/repo", 0); err == nil || !strings.Contains(err.Error(), "install llama.cpp") {
		t.Errorf("without the program: %v", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "llama-server"), []byte("#!/bin/sh\necho cannot load \"$2\" >&2\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(t.Context(), "owner/repo", 0); err == nil || !strings.Contains(err.Error(), "cannot load owner/repo") {
		t.Errorf("with a program that exits: %v", err)
	}
}

// The test runs itself as the parent. The child holds a FIFO open for as long as it lives.
func TestTheChildDiesWithAKilledParent(t *testing.T) {
	if fifo := os.Getenv("TWA_TEST_FIFO"); fifo != "" {
		child, err := startProcess("/bin/sh", []string{"-c", `exec >"$FIFO"; echo up; exec sleep 3600`}, "FIFO="+fifo)
		if err != nil {
			t.Fatal(err)
		}
		<-child.exited
		child.stop()
		return
	}
	fifo := filepath.Join(t.TempDir(), "fifo")
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), "TWA_TEST_FIFO="+fifo)
	must(t, syscall.Mkfifo(fifo, 0o600))
	must(t, parent.Start())
	file, err := os.Open(fifo)
	must(t, err)
	defer file.Close()
	_, err = bufio.NewReader(file).ReadString('\n')
	must(t, err)

	must(t, parent.Process.Kill())
	_ = parent.Wait()
	must(t, file.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(file); err != nil {
		t.Errorf("the child is still running: %v", err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
