package runner

import (
	"path"
	"slices"

	"twa/internal/base/lists"
)

// vet undoes a -trimpath in GOFLAGS. With it, checkouts share cached findings,
// which then name the files of whichever was vetted first.
const vet = "go vet -trimpath=false"

func goVet(m module) Linter {
	return Linter{Name: m.in("go vet"), dir: m.dir, Command: func(job Job, paths []string) string {
		r := goTest{module: m, modules: m.foldersWith("go.mod"), own: m.ownCallOf("go", "test")}
		packages := collect(collect(lists.Keep(m.sourcesIn(job, paths, ".go"), r.builds), path.Dir), m.target)
		if len(packages) == 0 {
			return ""
		}
		if slices.Contains(paths, ".") {
			packages = []string{"./..."}
		}
		return m.in(words(vet, append(r.tags(), packages...)...))
	}}
}
