package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

var (
	goConstraint = lazy.Regexp(`(?m)^//(?:go:build| *\+build) |^(?:import)?\s*"C"`)
	// goOddName matches a name that may end in a system or processor, or that the go command passes over.
	goOddName = lazy.Regexp(`^\.|_`)
)

const goListFiles = `{{range .GoFiles}}` + goListFile + `{{range .CgoFiles}}` + goListFile + `{{range .SFiles}}` + goListFile +
	`{{range .TestGoFiles}}` + goListFile + `{{range .XTestGoFiles}}` + goListFile

const goListFile = `{{$.ImportPath}}/{{println .}}{{end}}`

// ListBuilt asks the go command, since its tags and target may come from settings outside the project.
func (r goTest) ListBuilt(files []string) string {
	dirs := collect(collect(r.mayBeLeftOut(files), path.Dir), r.target)
	if len(dirs) == 0 {
		return ""
	}
	return r.in(words("go list -e -f", append([]string{goListFiles}, dirs...)...))
}

func (r goTest) LeftOut(files []string, listing string) []string {
	built, modulePath := strings.Split(listing, "\n"), r.modulePath()
	return lists.Keep(r.mayBeLeftOut(files), func(file string) bool { return !slices.Contains(built, path.Join(modulePath, r.local(file))) })
}

func (r goTest) mayBeLeftOut(files []string) []string {
	return lists.Keep(files, func(file string) bool {
		return hasEnding(file, ".go", ".s") && r.Owns(file) && r.has(file) && !lists.AnyIn("/"+file, []string{"/testdata/", "/vendor/"}) &&
			(goOddName().MatchString(strings.TrimSuffix(path.Base(file), "_test.go")) || goConstraint().MatchString(r.read(file)))
	})
}
