package index

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/code/terms"
)

// maxLookupSize is how much text one lookup parses, about a second's work.
const maxLookupSize = 3 << 20

// Symbol is a definition and its file.
type Symbol struct {
	Path string
	syntax.Definition
}

// Definitions finds a name anywhere, source files first. The name may be
// qualified by its class, its module or both: "save", "Model.save",
// "db.models.Model", "Parser::new". more is set if files were left unsearched.
func (s *Snapshot) Definitions(ctx context.Context, name string) (found []Symbol, more bool) {
	parts := splitName(name)
	if len(parts) == 0 {
		return nil, false
	}
	short := parts[len(parts)-1]
	exact := terms.Exact(short)
	var likely, possible []*File
	for _, file := range s.having(short) {
		switch {
		case !file.Parsable() || len(parts) > 1 && !file.mayHave(parts[len(parts)-2]) && !strings.Contains(file.Path, parts[len(parts)-2]):
		case file.holds(exact):
			likely = append(likely, file)
		default:
			possible = append(possible, file)
		}
	}
	found, more = s.definitionsIn(ctx, likely, parts)
	// The scan misses some forms of definition, and a test may have a namesake of one.
	if len(found) == 0 || s.File(found[0].Path).Role != Source {
		missed, yetMore := s.definitionsIn(ctx, s.spelling(ctx, possible, short), parts)
		found, more = append(found, missed...), more || yetMore
		slices.SortStableFunc(found, func(a, b Symbol) int { return cmp.Compare(s.File(a.Path).Role, s.File(b.Path).Role) })
	}
	return withoutEchoes(found), more || ctx.Err() != nil
}

func (s *Snapshot) definitionsIn(ctx context.Context, files []*File, name []string) (found []Symbol, more bool) {
	files, more = affordable(files)
	for i, parsed := range s.ParseAll(ctx, files) {
		if parsed == nil {
			continue
		}
		for _, definition := range parsed.Definitions {
			if isNamed(files[i].Path, definition.Name, name) {
				found = append(found, Symbol{files[i].Path, definition})
			}
		}
	}
	return found, more
}

// withoutEchoes drops the declarations and impl blocks of a name whose definition was found.
func withoutEchoes(found []Symbol) []Symbol {
	isEcho := func(s Symbol) bool { return s.Kind == syntax.Declaration || s.Kind == syntax.Impl }
	if defined := slices.DeleteFunc(slices.Clone(found), isEcho); len(defined) > 0 {
		return defined
	}
	return found
}

func splitName(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".:#/\\()*", r) })
}

// isNamed reports whether parts end a definition's qualified name. Any that are
// left over must be steps of the file's path, in order.
func isNamed(file, qualified string, parts []string) bool {
	own := strings.Split(qualified, ".")
	shared := min(len(own), len(parts))
	if shared == 0 || !slices.Equal(own[len(own)-shared:], parts[len(parts)-shared:]) {
		return false
	}
	steps := strings.Split(withoutExt(file), "/")
	for _, module := range parts[:len(parts)-shared] {
		at := slices.Index(steps, module)
		if at < 0 {
			return false
		}
		steps = steps[at+1:]
	}
	return true
}

// Use is a place that refers to a name.
type Use struct {
	Path string
	syntax.Reference
	// Within is the name of the innermost definition around the line, if any.
	Within string
}

// References finds the uses of a definition, its callers among them, source
// files first. They are matched by the last part of its name: there is no type
// information. more is set if files were left unsearched.
func (s *Snapshot) References(ctx context.Context, name string) (uses []Use, more bool) {
	parts := splitName(name)
	if len(parts) == 0 {
		return nil, false
	}
	short := parts[len(parts)-1]
	files := slices.DeleteFunc(s.having(short), func(file *File) bool { return !file.Parsable() })
	files, more = affordable(s.spelling(ctx, files, short))
	byFile := make([][]Use, len(files))
	inParallel(ctx, len(files), func() func(int) {
		return func(i int) { byFile[i] = s.usesIn(files[i].Path, short) }
	})
	return slices.Concat(byFile...), more || ctx.Err() != nil
}

func (s *Snapshot) usesIn(path, name string) (uses []Use) {
	parsed, err := s.Parse(path)
	if err != nil {
		return nil
	}
	for _, reference := range s.references(path) {
		if reference.Name == name {
			within, _ := parsed.Enclosing(reference.Line)
			uses = append(uses, Use{path, reference, within.Name})
		}
	}
	return uses
}

// Callees returns the names that a definition calls, in the order of their first call.
func (s *Snapshot) Callees(symbol Symbol) []string {
	var names []string
	for _, reference := range s.references(symbol.Path) {
		if reference.Call && symbol.Start <= reference.Line && reference.Line <= symbol.End && !slices.Contains(names, reference.Name) {
			names = append(names, reference.Name)
		}
	}
	return names
}

func (s *Snapshot) references(path string) []syntax.Reference {
	text, err := s.Text(path)
	if err != nil {
		return nil
	}
	return syntax.References(path, text)
}

// Mentions returns the files that have an identifier as a whole word, source files first.
func (s *Snapshot) Mentions(ctx context.Context, identifier string) []*File {
	return s.spelling(ctx, s.having(identifier), identifier)
}

// having returns the text files that may have an identifier, by role.
func (s *Snapshot) having(identifier string) []*File {
	var files []*File
	term, indexed := terms.Whole(identifier)
	for _, file := range s.Files {
		if !file.Binary && (!indexed || file.holds(term)) {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Compare(a.Role, b.Role) })
	return files
}

func (f *File) mayHave(identifier string) bool {
	term, indexed := terms.Whole(identifier)
	return !indexed || f.holds(term)
}

// spelling keeps the files that have word as it is spelled. The index knows only its stem.
func (s *Snapshot) spelling(ctx context.Context, files []*File, word string) []*File {
	kept := make([]*File, len(files))
	inParallel(ctx, len(files), func() func(int) {
		return func(i int) {
			if text, err := s.Text(files[i].Path); err == nil && terms.HasWord(text, []byte(word)) {
				kept[i] = files[i]
			}
		}
	})
	return slices.DeleteFunc(kept, func(file *File) bool { return file == nil })
}

// affordable returns as many of files as one lookup may parse, and whether there are more.
func affordable(files []*File) (first []*File, more bool) {
	count, size := 0, int64(0)
	for count < len(files) && size < maxLookupSize {
		size += min(files[count].Size, MaxFileSize)
		count++
	}
	return files[:count], count < len(files)
}
