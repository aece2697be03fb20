package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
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
