package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	Module            struct{ Main bool }
}

// Neither go vet nor go/packages can do this: with cgo they need Apple's C
// compiler, and without it they lose tree-sitter. So the check runs from source,
// and takes on trust whatever comes from C.
func TestCodeAndTestsTypeCheckForMacOS(t *testing.T) {
	files, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for _, p := range listForMacOS(t) {
		if checked[p.ImportPath] != nil || strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		var parsed []*ast.File
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			parsed = append(parsed, file)
		}
		config := types.Config{
			Importer: importer{p, checked}, Sizes: types.SizesFor("gc", "arm64"),
			FakeImportC: true, IgnoreFuncBodies: !p.Module.Main,
			Error: func(err error) {
				if p.Module.Main {
					t.Error(err)
				}
			},
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, files, parsed, nil) // Error has heard of every fault
	}
	if unix := checked["golang.org/x/sys/unix"].Scope(); unix.Lookup("Kqueue") == nil || unix.Lookup("EpollWait") != nil {
		t.Error("the files that were checked are not those for macOS")
	}
}

// listForMacOS returns each package after those that it imports.
func listForMacOS(t *testing.T) (packages []listed) {
	list := exec.Command("go", "list", "-deps", "-test", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,Module", "twa/...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=1"), t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

type importer struct {
	from    listed
	checked map[string]*types.Package
}

func (i importer) Import(path string) (*types.Package, error) {
	if variant, ok := i.from.ImportMap[path]; ok {
		path = variant
	}
	return i.checked[path], nil
}
