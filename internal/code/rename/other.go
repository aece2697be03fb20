package rename

import (
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// isOther reports whether a place cannot mean the definition. One that is merely unsure holds back the model's submit.
func (s *search) isOther(f *File, p Place) bool {
	if p.Usage == syntax.Prose || f.family() != s.home.family() {
		return false
	}
	switch f.family() {
	case "php":
		return s.Kind != syntax.Variable && strings.HasSuffix(f.Text[:p.Offset], "$")
	case "go": // a function is no key or field, and only its own package offers it
		if s.Kind != syntax.Function {
			return false
		}
		own := s.goImportPath()
		imports := slices.ContainsFunc(f.parsed.Imports, func(imp syntax.Import) bool { return imp.Module == own })
		return p.Usage == syntax.Label || p.Qualifier != "" && s.isAtHomeIn(f) || own != "" && !imports && !s.isAtHomeIn(f) ||
			s.isOnlyForeign(f, p.Qualifier) && !f.rebinds(p, p.Qualifier, 0)
	case "python":
		if s.Owner() != "" {
			return false
		} else if module, _, _ := strings.Cut(p.Qualifier, "."); module != "" {
			return s.isOnlyForeign(f, module) && !f.rebinds(p, module, 0)
		}
		return f != s.home && s.isOnlyForeign(f, s.name)
	}
	return false
}

// isOnlyForeign reports whether a file imports a word, and never from a module that could offer the name.
func (s *search) isOnlyForeign(f *File, word string) (imported bool) {
	for _, imp := range f.parsed.Imports {
		if slices.Contains(imp.Names, word) {
			if imported = true; !s.isForeign(f, imp) {
				return false
			}
		}
	}
	return imported
}

func (s *search) isForeign(f *File, imp syntax.Import) bool {
	switch f.family() {
	case "go":
		own := s.goImportPath()
		return own != "" && imp.Module != own
	case "python":
		for _, folder := range []string{"", "src/", "lib/"} {
			if s.code.File(folder+"__init__.py") != nil {
				return false // such a package is imported by a name that no path shows
			}
		}
		top, _, _ := strings.Cut(imp.Module, ".")
		return top != "" && !strings.Contains(strings.Split(f.line(imp.Start), " import ")[0], ",") && !s.hasModule(top)
	}
	return false
}

// hasModule reports whether any Python file of the repository, or a folder above one, has that name.
func (s *search) hasModule(name string) bool {
	has, known := s.ownModules[name]
	if !known {
		has = slices.ContainsFunc(s.code.Files, func(file *index.File) bool {
			stem, _, isPython := strings.Cut(file.Path, ".py")
			return isPython && strings.Contains("/"+stem+"/", "/"+name+"/")
		})
		s.ownModules[name] = has
	}
	return has
}
