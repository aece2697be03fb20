package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers is the table of docs/architecture.md, top row first. A package belongs
// to the row of its nearest listed ancestor.
var layers = [][]string{
	{"cli"},
	{"chat", "bench", "batch", "fleet", "demo", "doctor", "mcp/server"},
	{"ui", "report", "replay"},
	{"run", "isolate"},
	{"strategy"},
	{"agent", "tools", "brief", "verify"},
	{"code", "model/*", "runlog", "meter", "mcp"},
	{"model", "workspace", "shell", "edit", "distill", "config", "child", "exitcode", "hub", "interrupt", "secret", "plain", "spelling", "lazy", "lists", "subpath", "rawjson", "version", "testenv"},
}

func layerOf(pkg string) int {
	for name := pkg; name != "."; name = path.Dir(name) {
		for row, names := range layers {
			if slices.Contains(names, name) || slices.Contains(names, path.Dir(name)+"/*") {
				return row
			}
		}
	}
	return -1
}

func TestImportsNeverPointUp(t *testing.T) {
	const root = "../../internal/"
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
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
		pkg := path.Dir(strings.TrimPrefix(filepath.ToSlash(file), root))
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imported, ours := strings.CutPrefix(imported, "twa/internal/")
			switch {
			case ours && layerOf(imported) < layerOf(pkg):
				t.Errorf("%s imports %s, which is above it", file, imported)
			case ours && pkg == "agent" && !slices.Contains([]string{"model", "runlog", "meter", "lazy"}, imported):
				t.Errorf("%s imports %s, but the loop knows no provider, tool, strategy or screen", file, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
