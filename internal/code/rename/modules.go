package rename

import (
	"path"
	"slices"
	"strings"

	"twa/internal/code/syntax"
)

// moduleOf returns the path by which imports reach a file: its folder, or its name with no extension.
func moduleOf(file string) string {
	name, extension := path.Base(file), path.Ext(file)
	stem := strings.TrimSuffix(name, extension)
	if extension == ".go" || stem == "__init__" || stem == "index" && extension != ".py" ||
		slices.Contains([]string{"mod.rs", "lib.rs", "main.rs"}, name) {
		return path.Dir(file)
	}
	return strings.TrimSuffix(file, extension)
}

// moduleBound returns the module that a qualifier means, whose first step an import binds.
func (f *File) moduleBound(imp syntax.Import, steps []string) string {
	statement := f.line(imp.Start)
	switch f.family() {
	case "python":
		switch {
		case strings.HasPrefix(statement, "from "):
			if strings.Contains(f.Text, " as "+steps[0]) {
				return ""
			}
			return strings.TrimSuffix(imp.Module, ".") + "." + strings.Join(steps, ".")
		case strings.Contains(statement, imp.Module+" as "+steps[0]):
			return strings.Join(append([]string{imp.Module}, steps[1:]...), ".")
		case strings.Contains(statement, " as "+steps[0]):
			return ""
		}
		return strings.Join(steps, ".")
	case "rust":
		return strings.TrimSuffix(imp.Module, "::"+steps[0]) + "::" + strings.Join(steps, "::")
	case "javascript":
		if !strings.Contains(statement, "* as "+steps[0]) && !strings.Contains(statement, steps[0]+" = require(") {
			return "" // it is some object of that module's
		}
	}
	if len(steps) > 1 {
		return ""
	}
	return imp.Module
}

// offers reports whether a module, as a file spells it, is one from which the name can be imported.
func (s *search) offers(f *File, module string) bool {
	if module == "" {
		return false
	}
	dir := path.Dir(f.Path)
	switch f.family() {
	case "python":
		return s.offersInPython(dir, module)
	case "javascript":
		joined := path.Join(dir, module)
		return strings.HasPrefix(module, ".") && (s.modules[joined] || s.modules[moduleOf(joined)] && syntax.Supported(joined) ||
			path.Base(joined) == "index" && s.modules[path.Dir(joined)])
	case "go":
		return module == s.goImportPath()
	case "java":
		return strings.HasSuffix("/"+moduleOf(s.Path), "/"+strings.ReplaceAll(module, ".", "/"))
	case "rust":
		if crate, rest, _ := strings.Cut(module, "::"); crate == s.crateName() {
			return s.modules[rustModule(s.Path, "crate::"+rest)]
		}
		return s.modules[rustModule(f.Path, module)]
	}
	return false
}

func (s *search) offersInPython(dir, module string) bool {
	name := strings.TrimLeft(module, ".")
	relative := strings.ReplaceAll(name, ".", "/")
	if dots := len(module) - len(name); dots > 0 {
		return s.modules[path.Join(dir, strings.Repeat("../", dots-1), relative)]
	}
	// The search path holds the top, src, and the folder of a script or of its outermost package.
	for s.code.File(path.Join(dir, "__init__.py")) != nil && dir != "." {
		dir = path.Dir(dir)
	}
	for _, root := range []string{dir, ".", "src", path.Join(path.Dir(dir), "src"), path.Dir(dir)} {
		at := path.Join(root, relative)
		if s.code.File(at+".py") != nil || s.code.File(at+"/__init__.py") != nil {
			return s.modules[at]
		}
	}
	return false
}

func (s *search) goImportPath() string {
	for dir, rest := path.Dir(s.Path), ""; ; dir, rest = path.Dir(dir), path.Join(path.Base(dir), rest) {
		text, _ := s.code.Text(path.Join(dir, "go.mod")) // most folders have none
		_, declared, _ := strings.Cut("\n"+string(text), "\nmodule ")
		if words := strings.Fields(declared); len(words) > 0 {
			return path.Join(strings.Trim(words[0], `"`), rest)
		} else if dir == "." {
			return ""
		}
	}
}

// crateName is the name by which tests, examples and other crates import the definition's crate, or "".
func (s *search) crateName() string {
	text, _ := s.code.Text(path.Join(rustModule(s.Path, "crate"), "..", "Cargo.toml")) // a loose file has none
	_, rest, _ := strings.Cut(string(text), "[package]")
	for line := range strings.Lines(rest) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "name" {
			return strings.ReplaceAll(strings.Trim(value, "\"' \r\n"), "-", "_")
		}
	}
	return ""
}

func rustModule(file, module string) string {
	at := moduleOf(file)
	for step := range strings.SplitSeq(module, "::") {
		switch step {
		case "crate":
			for at != "." && path.Base(at) != "src" {
				at = path.Dir(at)
			}
		case "super":
			at = path.Dir(at)
		case "self":
		default:
			at = path.Join(at, step)
		}
	}
	return at
}
