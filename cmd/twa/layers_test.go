package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const internal = "../../internal/"

// layers are the folders of internal/, top first. Each imports only those after it.
var layers = []string{"cli", "jobs", "view", "run", "agent", "verify", "code", "runlog", "model", "config", "host", "text", "base"}

// loopImports are all that package agent may import: the loop knows no provider, tool, strategy or screen.
var loopImports = []string{"model", "runlog", "agent/meter", "base/lazy"}

func layerOf(pkg string) int {
	folder, _, _ := strings.Cut(pkg, "/")
	return slices.Index(layers, folder)
}

func TestEveryFolderIsALayer(t *testing.T) {
	entries, err := os.ReadDir(internal)
	if err != nil {
		t.Fatal(err)
	}
	var folders []string
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	if want := slices.Sorted(slices.Values(layers)); !slices.Equal(folders, want) {
		t.Errorf("internal/ holds %v, want %v", folders, want)
	}
}

func TestImportsNeverPointUp(t *testing.T) {
	err := filepath.WalkDir(internal, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(strings.TrimPrefix(filepath.ToSlash(file), internal))
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imported, ours := strings.CutPrefix(imported, "twa/internal/")
			switch {
			case ours && layerOf(imported) < layerOf(pkg):
				t.Errorf("%s imports %s, which is above it", file, imported)
			case ours && pkg == "agent" && !slices.Contains(loopImports, imported):
				t.Errorf("%s imports %s, which the loop must not know", file, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
