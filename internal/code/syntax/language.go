package syntax

import (
	"bytes"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// language is one row of the table. Its lists are separated by spaces.
type language struct {
	name    string
	grammar func() unsafe.Pointer
	// files holds extensions, whole file names and the programs of "#!" lines.
	files string
	// queries names files in queries/. Of two patterns for one name, the earlier wins.
	queries string
	// wrappers are the kinds of node that belong to the one definition inside them.
	wrappers string
	// defuse, if set, returns a text of the same layout without what crashes the grammar.
	defuse func(text []byte) []byte
	// preprocessed is set if macros may stand where the grammar expects none.
	preprocessed bool

	// A query takes milliseconds to compile, so each waits for its first use.
	compiled [sectionCount]struct {
		once  sync.Once
		query *sitter.Query
	}
}

const scriptWrappers = "export_statement lexical_declaration variable_declaration expression_statement ambient_declaration"

var languages = []*language{
	{name: "python", grammar: python.Language, files: ".py .pyi .pyw python", queries: "python", wrappers: "decorated_definition"},
	{name: "go", grammar: golang.Language, files: ".go", queries: "go", wrappers: "type_declaration const_declaration var_declaration"},
	{name: "javascript", grammar: javascript.Language, files: ".js .jsx .mjs .cjs node", queries: "script javascript", wrappers: scriptWrappers},
	{name: "typescript", grammar: typescript.LanguageTypescript, files: ".ts .mts .cts", queries: "script typescript", wrappers: scriptWrappers},
	{name: "tsx", grammar: typescript.LanguageTSX, files: ".tsx", queries: "script typescript", wrappers: scriptWrappers},
	{name: "java", grammar: java.Language, files: ".java", queries: "java"},
	{name: "rust", grammar: rust.Language, files: ".rs", queries: "rust"},
	{name: "c", grammar: c.Language, files: ".c .h", queries: "c", preprocessed: true},
	{name: "cpp", grammar: cpp.Language, files: ".cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .inl", queries: "cpp c", wrappers: "template_declaration", preprocessed: true},
	{name: "ruby", grammar: ruby.Language, files: ".rb .rake .gemspec Rakefile Gemfile ruby", queries: "ruby", defuse: withoutLongHeredocs},
	{name: "php", grammar: php.LanguagePHP, files: ".php .phtml php", queries: "php"},
}

// Languages returns the names of the languages that Parse reads.
func Languages() []string {
	var names []string
	for _, lang := range languages {
		names = append(names, lang.name)
	}
	return names
}

// Supported reports whether the name of a file shows a language that Parse reads.
// Parse also reads a script whose first line names its interpreter.
func Supported(path string) bool { return languageOf(path, nil) != nil }

func languageOf(file string, text []byte) *language {
	key := strings.ToLower(path.Ext(file))
	switch {
	case key == ".h" && looksLikeCPlusPlus(text):
		key = ".hpp"
	case key == "" && bytes.HasPrefix(text, []byte("#!")):
		line, _, _ := bytes.Cut(text, []byte("\n"))
		key = interpreter(string(line))
	case key == "" && strings.HasSuffix(file, "file"):
		key = path.Base(file)
	}
	return languagesByFile()[key]
}

var languagesByFile = sync.OnceValue(func() map[string]*language {
	byFile := map[string]*language{}
	for _, lang := range languages {
		for key := range strings.FieldsSeq(lang.files) {
			byFile[key] = lang
		}
	}
	return byFile
})

func looksLikeCPlusPlus(header []byte) bool {
	return slices.ContainsFunc([]string{"\nnamespace ", "\nclass ", "\ntemplate", "public:", "std::"}, func(sign string) bool {
		return bytes.Contains(header, []byte(sign))
	})
}

// interpreter returns the program that a "#!" line runs, without its version.
func interpreter(line string) string {
	for word := range strings.FieldsSeq(line[2:]) {
		if program := path.Base(word); program != "env" && word[0] != '-' {
			return strings.TrimRight(program, "0123456789.")
		}
	}
	return ""
}

//go:embed queries/*.scm
var queryFiles embed.FS

// section is a part of a query file. The parts are compiled apart, because
// references are many and seldom wanted.
type section int

const (
	definitionSection section = iota
	referenceSection
	sectionCount
)

// query returns a section of the language's queries. It lives as long as the process.
func (l *language) query(s section) *sitter.Query {
	slot := &l.compiled[s]
	slot.once.Do(func() {
		var source strings.Builder
		for name := range strings.FieldsSeq(l.queries) {
			text, err := queryFiles.ReadFile("queries/" + name + ".scm")
			if err != nil {
				panic(err)
			}
			source.WriteString(strings.Split(string(text), "\n; References\n")[s])
		}
		var err *sitter.QueryError
		if slot.query, err = sitter.NewQuery(sitter.NewLanguage(l.grammar()), source.String()); err != nil {
			panic(fmt.Sprintf("the built-in query for %s: %v", l.name, err))
		}
	})
	return slot.query
}
