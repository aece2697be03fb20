package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
)

// vet undoes a -trimpath in GOFLAGS. With it, checkouts share cached findings,
// which then name the files of whichever was vetted first.
const vet = "go vet -trimpath=false"

func goVet(m module) Linter {
	return Linter{Name: "go vet", dir: m.dir, Command: func(paths []string, root string) string {
		sources := lists.Keep(m.sourcesIn(root, paths, ".go"), func(file string) bool {
			return goTest{m}.Owns(file) && !strings.Contains("/"+file, "/testdata/")
		})
		switch {
		case len(sources) == 0:
			return ""
		case slices.Contains(paths, "."):
			return m.in(vet + " ./...")
		}
		return m.in(words(vet, collect(collect(sources, path.Dir), m.target)...))
	}}
}
