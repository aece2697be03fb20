// Package syntax turns source text into facts: definitions, imports, references
// and syntax errors. It does no I/O, and all of it is safe for concurrent use.
//
// Adding a language takes one entry in languages and one file in queries/,
// whose README lists the captures. Lines count from 1 and ranges include both ends.
package syntax

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/text/spelling"
)

// File is what one source file defines and imports. It is plain data, fit for a cache.
type File struct {
	// Language is empty if no grammar reads the file.
	Language string
	// Definitions are in the order of the text, each before those that it holds.
	Definitions []Definition
	Imports     []Import
	// Partial says why some of the file was not parsed. It is empty if all was.
	Partial string
}

// Range is a run of lines. The zero Range is empty.
type Range struct{ Start, End int }

// Contains reports whether line is in the range.
func (r Range) Contains(line int) bool { return r.Start <= line && line <= r.End }

// String returns "10-42", or "10" for one line.
func (r Range) String() string {
	if r.Start == r.End {
		return fmt.Sprint(r.Start)
	}
	return fmt.Sprintf("%d-%d", r.Start, r.End)
}

// Definition is a named piece of code.
type Definition struct {
	// Name is qualified with dots in every language: Class.method.
	Name string
	Kind Kind
	// Start and End include decorators and attributes, but no comment above.
	Start, End int
	// StartByte and EndByte are the same range as text[StartByte:EndByte].
	StartByte, EndByte int
	// Line holds the name, and HeaderEnd is the last line before the body's contents.
	Line, HeaderEnd int
	// Doc is the docstring, or else the comment just above.
	Doc Range
	// Parent is the index of the definition whose text holds this one, or -1.
	Parent int
}

// Base returns the name without its qualifiers.
func (d Definition) Base() string { return d.Name[strings.LastIndexByte(d.Name, '.')+1:] }

// Owner returns the qualifiers of the name: the class of a method, say.
func (d Definition) Owner() string { return d.Name[:max(0, strings.LastIndexByte(d.Name, '.'))] }

// Kind is the sort of a definition. Its values are also the queries' capture names.
type Kind string

// The kinds.
const (
	Function Kind = "function"
	Method   Kind = "method"
	// Class is any type with members: also a struct, enum, interface or trait.
	Class Kind = "class"
	// Type is an alias, or another type without members.
	Type Kind = "type"
	// Module is a namespace within a file.
	Module Kind = "module"
	// Impl is a block that adds methods to a type. It bears the type's name.
	Impl Kind = "impl"
	// Variable is a constant, global or field. Locals are left out.
	Variable Kind = "variable"
	Macro    Kind = "macro"
	// Declaration is the signature of a function whose body is elsewhere.
	Declaration Kind = "declaration"
)

// Callable reports whether a definition of this kind is a function with a body.
func (k Kind) Callable() bool { return k == Function || k == Method }

// Container reports whether a definition of this kind exists to hold others.
func (k Kind) Container() bool { return k == Class || k == Module || k == Impl }

// Import is one statement that brings in other code.
type Import struct {
	Start, End int
	// Module is the first module named, as written but without quotes.
	Module string
	// Names are those that the statement binds.
	Names []string
	// Local is set inside a function.
	Local bool
}

// Parse returns the facts of the file at path, which serves only to tell the
// language. It never fails: broken code gives what can be made out.
func Parse(path string, text []byte) *File {
	lang := languageOf(path, text)
	if lang == nil {
		return &File{}
	}
	cleared, specifiers := text, []span(nil)
	if lang.preprocessed {
		cleared, specifiers = withoutMacros(text)
	}
	src := parse(lang, cleared)
	defer src.close()
	found := collect(src)
	// A blanked specifier is still part of its definition, like an attribute.
	for _, macro := range specifiers {
		if macro.end <= len(src.text) {
			copy(src.text[macro.start:], text[macro.start:macro.end])
			found.attributes[macro.end] = macro.start
		}
	}
	file := &File{Language: lang.name, Definitions: found.definitions()}
	file.Imports = found.importsOf(file)
	file.Partial = src.partial
	return file
}

// Find returns the definitions that a name denotes. The name may omit leading
// qualifiers, and may join its parts with "::", "#" or "->". Only the best
// matches are returned: a whole name beats a part of one, and a type or a
// function beats its impl blocks or its declarations.
func (f *File) Find(name string) []Definition {
	name = strings.TrimSpace(name)
	if found := f.find(qualifiedName(name)); found != nil { // the brackets of operator() belong to its name
		return found
	}
	return f.find(qualifiedName(strings.TrimSuffix(name, "()")))
}

func (f *File) find(name string) []Definition {
	var tiers [4][]Definition
	for _, d := range f.Definitions {
		tier := 0
		if d.Name != name {
			if !strings.HasSuffix(d.Name, "."+name) {
				continue
			}
			tier++
		}
		if d.Kind == Impl || d.Kind == Declaration {
			tier += 2
		}
		tiers[tier] = append(tiers[tier], d)
	}
	for _, found := range tiers {
		if found != nil {
			return found
		}
	}
	return nil
}

// Enclosing returns the innermost definition that holds a line.
func (f *File) Enclosing(line int) (Definition, bool) {
	after, _ := slices.BinarySearchFunc(f.Definitions, line+1, func(d Definition, line int) int { return d.Start - line })
	for i := after - 1; i >= 0; i = f.Definitions[i].Parent {
		if f.Definitions[i].End >= line {
			return f.Definitions[i], true
		}
	}
	return Definition{}, false
}

// Nearest returns the names of the definitions that name may be a slip for, nearest first.
func (f *File) Nearest(name string) []string {
	var names []string
	for _, d := range f.Definitions {
		names = append(names, d.Name)
	}
	return spelling.NearestBy(name, names, func(name string) string { return Definition{Name: name}.Base() })
}
