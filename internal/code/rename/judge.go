package rename

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// search is the state of one Find.
type search struct {
	index.Symbol

	code  *index.Snapshot
	name  string
	home  *File // holds the definition
	files []*File
	// modules are those from which the name can be imported.
	modules map[string]bool
	// ownModules remembers the answers of hasModule.
	ownModules map[string]bool
}

func inName(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// IsName reports whether text can be an identifier.
func IsName(text string) bool {
	return text != "" && !unicode.IsDigit(rune(text[0])) && !strings.ContainsFunc(text, func(r rune) bool { return !inName(r) })
}

func (s *search) judge(f *File) {
	takesAll := s.takesAll(f)
	// "export *" offers the name to others, and does not bind it.
	atHome, imports := s.isAtHomeIn(f), takesAll && f.family() != "javascript"
	var hidden []syntax.Range // where the bare name may mean something else
	for i, p := range f.Places {
		f.Places[i].Finding = Unsure
		switch d := f.definedAt(p.Occurrence); {
		case p.Usage == syntax.Prose || f.family() != s.home.family():
			f.Places[i].Finding = s.judgeProse(f, p)
		case d != nil && s.isSame(f, d):
			f.Places[i].Finding = Sure
		case s.isImported(f, p):
			f.Places[i].Finding = Sure
			imports = imports || slices.Contains(f.importAt(p.Line).Names, s.name) || f.family() == "javascript" && s.isReexported(f, p)
		default:
			if scope, binds := f.scopeOf(p.Occurrence); binds {
				hidden = append(hidden, scope)
			}
			if d != nil && d.Kind == syntax.Method && s.Owner() == "" {
				f.Places[i].Finding = Other
			}
		}
	}
	if (imports || takesAll) && !slices.Contains(hidden, everywhere()) {
		s.modules[moduleOf(f.Path)] = true
	}
	for i, p := range f.Places {
		if p.Finding == Unsure && f.family() == s.home.family() && f.importAt(p.Line) == nil {
			f.Places[i].Finding = s.judgeUse(f, p, (atHome || imports) && !within(hidden, p.Line))
			f.Places[i].keepsKey = p.Usage == syntax.Shorthand && f.Places[i].Finding == Sure && !f.isExported(p)
		}
	}
}

// judgeProse is unsure of a string that ends in the name, as one does that looks it up at run time.
func (s *search) judgeProse(f *File, p Place) Finding {
	const quotes = `"'`
	end := p.Offset + len(s.name)
	switch {
	case p.Usage != syntax.Prose, f.parsed.Language == "":
		return Mentioned
	case f == s.home && f.family() == "go" && p.Line == s.Doc.Start && strings.HasSuffix(f.Text[:p.Offset], "\n// "):
		return Sure // Go's comments start with the name
	case p.Offset > 0 && end < len(f.Text) && strings.Contains(quotes+".:", f.Text[p.Offset-1:p.Offset]) &&
		strings.Contains(quotes, f.Text[end:end+1]):
		return Unsure
	case f.parsed.Language == "ruby" && strings.HasSuffix(f.Text[:p.Offset], ":"):
		return Unsure
	}
	return Mentioned
}

// judgeUse decides on an occurrence that is no definition or import. inSight says that the bare name means the definition.
func (s *search) judgeUse(f *File, p Place, inSight bool) Finding {
	holder, _ := f.parsed.Enclosing(p.Line)
	var sure bool
	switch {
	case p.Usage == syntax.Prose:
		sure = inSight && s.Owner() == "" && holder.Name == "__all__"
	case p.Usage == syntax.Shorthand:
		mayExport := lists.AnyIn(f.Text, []string{"exports", "export ="}) // then importers may know it by the key
		sure = inSight && s.Owner() == "" && f.family() == "javascript" && (!mayExport || f.isExported(p))
	case p.Usage == syntax.Bound:
		sure = inSight && s.Owner() == "" && f.isGlobalIn(holder, s.name)
	case p.Usage != syntax.Read:
	case s.Owner() != "":
		sure = s.isMemberUse(f, p, holder, inSight)
	case p.Qualifier == "":
		sure = inSight
	case isSelf(p.Qualifier) && f.family() != "rust":
		return Other
	default:
		sure = s.namesModule(f, p)
	}
	if sure {
		return Sure
	}
	return Unsure
}

// isExported reports whether a shorthand is in the object that CommonJS importers take names from.
func (f *File) isExported(p Place) bool {
	before := f.Text[:p.Offset]
	for depth := 0; depth >= 0; {
		brace := strings.LastIndexAny(before, "{}")
		if brace < 0 {
			return false
		} else if before[brace] == '}' {
			depth++
		} else {
			depth--
		}
		before = before[:brace]
	}
	return strings.HasSuffix(strings.TrimRight(before, " ="), "module.exports")
}

func isSelf(qualifier string) bool {
	return slices.Contains([]string{"self", "this", "cls", "Self", "$this", "static"}, qualifier)
}

// isMemberUse is sure only of the class's own name, and of the uses in its own methods.
func (s *search) isMemberUse(f *File, p Place, holder syntax.Definition, inSight bool) bool {
	if s.Parent >= 0 && s.home.parsed.Definitions[s.Parent].Kind.Callable() { // a function within a function
		outer := s.home.parsed.Definitions[s.Parent]
		return f == s.home && p.Qualifier == "" && inSight && outer.Start <= p.Line && p.Line <= outer.End
	}
	if owner := (syntax.Definition{Name: s.Owner()}).Base(); p.Qualifier == owner {
		if i := slices.IndexFunc(f.parsed.Imports, func(imp syntax.Import) bool { return slices.Contains(imp.Names, owner) }); i >= 0 {
			return s.offers(f, strings.TrimSuffix(f.parsed.Imports[i].Module, "::"+owner))
		}
		return s.isAtHomeIn(f)
	}
	if p.Qualifier == "" && slices.ContainsFunc(f.parsed.Imports, func(imp syntax.Import) bool { return s.isStaticImport(f, imp) }) {
		return inSight
	}
	if holder.Owner() != s.Owner() || !s.isAtHomeIn(f) || f != s.home && f.family() == "java" {
		return false
	}
	if f.family() == "go" {
		return p.Qualifier != "" && strings.HasPrefix(f.Text[holder.StartByte:], "func ("+p.Qualifier+" ") && !f.rebinds(p, p.Qualifier, holder.Line)
	}
	return isSelf(p.Qualifier) || p.Qualifier == "" && inSight && f.hasImplicitThis()
}

// rebinds reports whether a word may have another meaning at a place than the one that it got at a line.
func (f *File) rebinds(p Place, word string, line int) bool {
	return slices.ContainsFunc(syntax.Occurrences(f.Path, f.Text, word), func(at syntax.Occurrence) bool {
		scope, binds := f.scopeOf(at)
		isModule := strings.HasSuffix(f.Text[:at.Offset], "mod ")
		return binds && !isModule && at.Line != line && f.importAt(at.Line) == nil && scope.Contains(p.Line)
	})
}

// isSame reports whether a definition is the one that is renamed, or an overload, declaration or constructor of it.
func (s *search) isSame(f *File, d *syntax.Definition) bool {
	if d.Name == s.Name+"."+s.name && s.Kind == syntax.Class && f.hasImplicitThis() {
		return s.isAtHomeIn(f)
	}
	return d.Name == s.Name && (f == s.home || f.family() == "c" && s.isAtHomeIn(f))
}

// isAtHomeIn reports whether a file can use the definition with no import.
func (s *search) isAtHomeIn(f *File) bool {
	switch {
	case f == s.home:
		return true
	case f.family() != s.home.family():
		return false
	case f.family() == "go":
		return path.Dir(f.Path) == path.Dir(s.Path) && packageOf(f.Text) == packageOf(s.home.Text)
	case f.family() == "java":
		return packageOf(f.Text) == packageOf(s.home.Text)
	case f.family() == "php":
		return !strings.Contains(f.Text+s.home.Text, "namespace ") && !slices.ContainsFunc(s.files, s.hasNamesake)
	case f.family() == "ruby":
		return s.Owner() == "" && s.Kind.Container() && !slices.ContainsFunc(s.files, s.hasNamesake)
	case f.family() == "c":
		isStatic := strings.HasPrefix(s.home.Text[min(s.StartByte, len(s.home.Text)):], "static ")
		return (!isStatic || strings.HasPrefix(path.Ext(s.Path), ".h")) && !slices.ContainsFunc(s.files, s.definesAgain)
	}
	return false
}

func (s *search) definesAgain(f *File) bool {
	return f != s.home && slices.ContainsFunc(f.parsed.Definitions, func(d syntax.Definition) bool {
		return d.Name == s.Name && d.Kind != syntax.Declaration
	})
}

func (s *search) hasNamesake(f *File) bool {
	return f != s.home && slices.ContainsFunc(f.parsed.Definitions, func(d syntax.Definition) bool { return d.Base() == s.name })
}

func packageOf(text string) string {
	_, rest, _ := strings.Cut("\n"+text, "\npackage ")
	line, _, _ := strings.Cut(rest, "\n")
	name, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return strings.TrimSuffix(name, ";")
}

// isImported reports whether a place is the name in an import of the definition.
func (s *search) isImported(f *File, p Place) bool {
	imp := f.importAt(p.Line)
	if imp == nil || s.Owner() != "" {
		return imp != nil && s.isStaticImport(f, *imp)
	}
	switch f.family() {
	case "python":
		before := f.Text[:p.Offset]
		from := strings.LastIndex(before, "from ")
		return p.Usage == syntax.Read && p.Qualifier == "" && from >= 0 && strings.Contains(before[from:], " import") &&
			s.offers(f, imp.Module)
	case "javascript": // a default import has a name of its own choosing
		before := f.Text[:p.Offset]
		isAlias := strings.HasSuffix(before, " as ") || strings.HasSuffix(before, ": ")
		return !isAlias && strings.LastIndex(before, "{") > strings.LastIndex(before, "}") && s.offers(f, imp.Module)
	case "java":
		return strings.HasSuffix(imp.Module, "."+s.name) && s.offers(f, imp.Module)
	case "rust":
		module := imp.Module
		if p.Qualifier != "" {
			module = p.Qualifier
		}
		return p.Usage == syntax.Read && !strings.HasPrefix(f.Text[p.Offset+len(s.name):], "::") && s.offers(f, module)
	}
	return false
}

func (s *search) isStaticImport(f *File, imp syntax.Import) bool {
	return f.family() == "java" && imp.Module == packageOf(s.home.Text)+"."+s.Name
}

// isReexported recognises "export {name} from", which binds nothing but offers the name.
func (s *search) isReexported(f *File, p Place) bool {
	return len(f.importAt(p.Line).Names) == 0 && !strings.HasPrefix(f.Text[p.Offset+len(s.name):], " as ")
}

// namesModule reports whether the qualifier of a place is a module that offers the name.
func (s *search) namesModule(f *File, p Place) bool {
	steps := strings.FieldsFunc(p.Qualifier, func(r rune) bool { return r == '.' || r == ':' })
	if len(steps) == 0 || !IsName(strings.Join(steps, "")) || f.rebinds(p, steps[0], 0) {
		return false
	}
	imported := false
	for _, imp := range f.parsed.Imports {
		if slices.Contains(imp.Names, steps[0]) {
			if imported = true; s.offers(f, f.moduleBound(imp, steps)) {
				return true
			}
		}
	}
	return !imported && f.family() == "rust" && s.offers(f, p.Qualifier)
}
