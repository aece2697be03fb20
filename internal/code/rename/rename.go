// Package rename finds the places that mean one definition, with no types: by
// imports, packages and scopes. What those do not settle it calls unsure.
package rename

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// Finding says what one occurrence of the name has to do with the definition.
type Finding int

// The findings.
const (
	Other     Finding = iota // it means something else
	Mentioned                // in a comment or a document
	Unsure
	Sure
)

// Place is an occurrence of the name.
type Place struct {
	syntax.Occurrence
	Finding Finding

	keepsKey bool // it is a shorthand such as {name}, whose key others rely on
}

// File is a file that has the name.
type File struct {
	Path, Text string
	Places     []Place

	parsed *syntax.File
}

// Find judges every occurrence of a definition's name. read returns the text that offsets are to count in.
func Find(ctx context.Context, code *index.Snapshot, read func(path string) (string, error), of index.Symbol) ([]*File, error) {
	s := &search{Symbol: of, code: code, name: of.Base(), ownModules: map[string]bool{}}
	s.modules = map[string]bool{moduleOf(of.Path): true}
	var files []*File
	for _, listed := range code.Mentions(ctx, s.name) {
		text, err := read(listed.Path)
		if err != nil || ctx.Err() != nil {
			continue // it has gone, or is hidden
		}
		file := &File{Path: listed.Path, Text: text, parsed: syntax.Parse(listed.Path, []byte(text))}
		for _, at := range syntax.Occurrences(file.Path, text, s.name) {
			file.Places = append(file.Places, Place{Occurrence: at})
		}
		if files = append(files, file); file.Path == of.Path {
			s.home = file
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if s.home == nil {
		return nil, fmt.Errorf("%s is ignored, or outside the workspace", of.Path)
	}
	s.files = files
	all := slices.Concat(files, s.relays())
	// A module that imports the name offers it in turn, so the search goes on while it finds such modules.
	for known := 0; known < len(s.modules); {
		known = len(s.modules)
		for _, file := range all {
			s.judge(file)
		}
	}
	for _, file := range files {
		for i, p := range file.Places {
			if p.Finding == Unsure && s.isOther(file, p) {
				file.Places[i].Finding = Other
			}
		}
	}
	return files, nil
}

// Renamed returns the text with name in the place of old, wherever that is sure.
func (f *File) Renamed(old, name string) string {
	var text strings.Builder
	done := 0
	for _, place := range f.Places {
		if place.Finding == Sure {
			text.WriteString(f.Text[done:place.Offset])
			if place.keepsKey {
				text.WriteString(old + ": ")
			}
			text.WriteString(name)
			done = place.Offset + len(old)
		}
	}
	return text.String() + f.Text[done:]
}

// Clash returns a line at which name already has a meaning that renaming a definition
// which is no member would take over, or be taken over by. It returns 0 if there is none.
func (f *File) Clash(name string) int {
	changes := func(scope syntax.Range) bool {
		return slices.ContainsFunc(f.Places, func(p Place) bool {
			return p.Finding == Sure && scope.Contains(p.Line) && (p.Qualifier == "" || f.importAt(p.Line) != nil)
		})
	}
	if !changes(everywhere()) {
		return 0
	}
	all := syntax.Occurrences(f.Path, f.Text, name)
	scopes := f.scopes(all)
	for _, at := range all {
		scope, binds := f.scopeOf(at)
		if binds && changes(scope) || at.Usage == syntax.Read && at.Qualifier == "" && !within(scopes, at.Line) {
			return at.Line
		}
	}
	return 0
}

func everywhere() syntax.Range { return syntax.Range{Start: 1, End: 1<<31 - 1} }

func within(scopes []syntax.Range, line int) bool {
	return slices.ContainsFunc(scopes, func(scope syntax.Range) bool { return scope.Contains(line) })
}

func (f *File) scopes(all []syntax.Occurrence) (scopes []syntax.Range) {
	for _, at := range all {
		if scope, binds := f.scopeOf(at); binds {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// scopeOf returns the lines in which an occurrence may give the bare name a meaning. It errs on the wide side.
func (f *File) scopeOf(at syntax.Occurrence) (scope syntax.Range, binds bool) {
	if imp := f.importAt(at.Line); imp != nil {
		return everywhere(), slices.Contains(imp.Names, f.wordAt(at.Offset))
	}
	if at.Usage != syntax.Bound {
		return scope, false
	}
	holder, held := f.parsed.Enclosing(at.Line)
	if d := f.definedAt(at); d != nil {
		if d.Kind == syntax.Method && !f.hasImplicitThis() {
			return scope, false
		}
		if held = d.Parent >= 0; held {
			holder = f.parsed.Definitions[d.Parent]
		}
	}
	if !held {
		return everywhere(), true
	}
	return syntax.Range{Start: holder.Start, End: holder.End}, !f.isGlobalIn(holder, f.wordAt(at.Offset))
}

// isGlobalIn reports whether a Python function declares that it assigns to its module's variable.
func (f *File) isGlobalIn(holder syntax.Definition, word string) bool {
	return f.family() == "python" && slices.ContainsFunc(f.Places, func(p Place) bool {
		in, _ := f.parsed.Enclosing(p.Line)
		return p.Usage == syntax.Read && in.Line == holder.Line && f.wordAt(p.Offset) == word && strings.HasPrefix(f.line(p.Line), "global ")
	})
}

// definedAt returns the definition whose own name an occurrence is, or nil.
func (f *File) definedAt(at syntax.Occurrence) *syntax.Definition {
	name := f.wordAt(at.Offset)
	for i, d := range f.parsed.Definitions {
		if d.Line != at.Line || d.Base() != name || d.Kind == syntax.Impl {
			continue
		}
		// Of several on the line, it is the first within the definition that is not merely read.
		first := slices.IndexFunc(f.Places, func(p Place) bool {
			return p.Line == d.Line && p.Offset >= d.StartByte && f.wordAt(p.Offset) == name && p.Usage != syntax.Prose &&
				(p.Usage != syntax.Read || p.Qualifier != "")
		})
		if first < 0 && at.Usage != syntax.Prose || first >= 0 && f.Places[first].Offset == at.Offset {
			return &f.parsed.Definitions[i]
		}
	}
	return nil
}

func (f *File) wordAt(offset int) string {
	rest := f.Text[offset:]
	if end := strings.IndexFunc(rest, func(r rune) bool { return !inName(r) }); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (f *File) importAt(line int) *syntax.Import {
	for i, imp := range f.parsed.Imports {
		if imp.Start <= line && line <= imp.End {
			return &f.parsed.Imports[i]
		}
	}
	return nil
}

// hasImplicitThis reports whether a bare name can mean a member of the class around it.
func (f *File) hasImplicitThis() bool {
	return slices.Contains([]string{"java", "cpp", "ruby"}, f.parsed.Language)
}

// family is the same for languages that can use one another's names.
func (f *File) family() string {
	switch f.parsed.Language {
	case "typescript", "tsx":
		return "javascript"
	case "cpp":
		return "c"
	}
	return f.parsed.Language
}
