package rename

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/syntax"
)

// relays returns the files that may pass the name on without spelling it, as an index.ts with "export *" does.
func (s *search) relays() (files []*File) {
	for _, listed := range s.code.Files {
		stem := strings.TrimSuffix(path.Base(listed.Path), path.Ext(listed.Path))
		if !slices.Contains([]string{"__init__", "index", "mod", "lib", "prelude"}, stem) || !listed.Code() ||
			slices.ContainsFunc(s.files, func(f *File) bool { return f.Path == listed.Path }) {
			continue
		}
		if text, _ := s.code.Text(listed.Path); hasWildcard(string(text)) { // what cannot be read passes nothing on
			files = append(files, &File{Path: listed.Path, Text: string(text), parsed: syntax.Parse(listed.Path, text)})
		}
	}
	return files
}

func hasWildcard(code string) bool {
	return lists.AnyIn(code, []string{"import *\n", "import *\r", "import * ", "export * from", "::*;", ".*;"})
}

// takesAll reports whether a file gets the definition through a wildcard, and can get nothing else of that name so.
func (s *search) takesAll(f *File) (takes bool) {
	if s.Owner() != "" || f.family() != s.home.family() {
		return false
	}
	for _, imp := range f.parsed.Imports {
		if _, nested := f.parsed.Enclosing(imp.Start); nested || len(imp.Names) > 0 || !hasWildcard(f.line(imp.Start)+"\n") {
			continue
		} else if s.isForeign(f, imp) {
			return false
		}
		takes = takes || s.offers(f, imp.Module) || f.family() == "java" && imp.Module == packageOf(s.home.Text)
	}
	isWithheld := f.family() == "python" && strings.Contains(s.home.Text, "__all__") &&
		!lists.AnyIn(s.home.Text, []string{`"` + s.name + `"`, "'" + s.name + "'"})
	return takes && !isWithheld && !slices.ContainsFunc(s.files, s.definesAgain)
}

// line returns the line of that number, with no space around it.
func (f *File) line(number int) string {
	return strings.TrimSpace(strings.SplitN(f.Text, "\n", number+1)[number-1])
}
