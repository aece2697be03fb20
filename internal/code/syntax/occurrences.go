package syntax

import (
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"

	"twa/internal/base/lists"
)

// Usage is what a word does where it stands.
type Usage int

// The usages. Where the grammar leaves doubt, a word is not Read.
const (
	// Prose is in a comment, a string or a file that no grammar reads.
	Prose Usage = iota
	// Read stands for whatever the name means there.
	Read
	// Bound gives the name a meaning: a definition, a parameter or the target of an assignment.
	Bound
	// Label is a key, a field or a keyword argument, which hides no other name.
	Label
	// Shorthand is both a key and a value, as in {name}.
	Shorthand
)

// Occurrence is one place where a text has a name as a whole word.
type Occurrence struct {
	Offset, Line int
	Usage        Usage
	// Qualifier is the code before the dot, arrow or double colon that leads to the name, if one does.
	Qualifier string
}

// Occurrences returns every place where text has name, in order.
func Occurrences(path, text, name string) (found []Occurrence) {
	line, counted := 1, 0
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		at += from
		from = at + len(name)
		if (at == 0 || !inName(text[at-1])) && (from == len(text) || !inName(text[from])) {
			line, counted = line+strings.Count(text[counted:at], "\n"), at
			found = append(found, Occurrence{Offset: at, Line: line})
		}
	}
	lang := languageOf(path, []byte(text))
	if lang == nil || len(found) == 0 {
		return found
	}
	src := parse(lang, []byte(text))
	defer src.close()
	for i := range found {
		at := span{found[i].Offset, found[i].Offset + len(name)}
		if src.tree == nil || at.end > len(src.text) {
			found[i].Usage = Label // beyond what was parsed, it may be code
			continue
		}
		node := src.tree.RootNode().NamedDescendantForByteRange(uint(at.start), uint(at.end))
		if node != nil && src.spanOf(node) == at && isName(node.Kind()) {
			found[i].Qualifier = src.qualifierOf(node)
			found[i].Usage = usageOf(node, found[i].Qualifier != "")
		} else if node != nil && node.Kind() == "preproc_arg" {
			found[i].Usage = Label // the body of a macro is code that is not parsed
		} else if node != nil && src.spanOf(node) == at && src.isQuotedType(node) {
			found[i].Usage = Read
		}
	}
	return found
}

// isQuotedType recognises a forward reference of Python's, as in list["Node"].
func (s *source) isQuotedType(node *sitter.Node) bool {
	for slices.Contains([]string{"string_content", "string"}, node.Kind()) {
		node = node.Parent()
	}
	if node.Kind() != "type" {
		return false
	}
	if list := node.Parent(); list.Kind() == "type_parameter" {
		return !lists.AnyIn(s.textOf(s.spanOf(list.Parent())), []string{"Literal[", "Annotated["})
	}
	return true
}

func inName(c byte) bool { return c >= 0x80 || inWord(rune(c)) }

func isName(kind string) bool {
	return strings.Contains(kind, "identifier") || kind == "name" || kind == "constant"
}

func (s *source) qualifierOf(node *sitter.Node) string {
	joint := node.PrevSibling()
	if joint == nil || !slices.Contains([]string{".", "?.", "&.", "->", "?->", "::", `\`}, s.textOf(s.spanOf(joint))) {
		return ""
	}
	// An arrow also leads to a return type or the body of a lambda.
	parent := node.Parent()
	if joint.Kind() == "->" && !lists.AnyIn(parent.Kind(), []string{"field", "member"}) {
		return ""
	}
	before := strings.TrimSpace(s.textOf(span{s.spanOf(parent).start, s.spanOf(joint).start}))
	if before == "" {
		return s.textOf(s.spanOf(joint))
	}
	return before
}

func usageOf(node *sitter.Node, qualified bool) Usage {
	switch kind := node.Kind(); {
	case qualified:
		return Read
	case kind == "shorthand_property_identifier_pattern":
		return Bound
	case strings.HasPrefix(kind, "shorthand_"):
		return Shorthand
	case lists.AnyIn(kind, []string{"property_", "field_", "statement_"}):
		return Label
	}
	// A name in a list does what the list does, as in "a, b := f()".
	parent := node.Parent()
	groups := []string{"expression_list", "dotted_name", "literal_element", "left_assignment_list", "tuple", "list"}
	for parent != nil && slices.Contains(groups, parent.Kind()) {
		node, parent = parent, parent.Parent()
	}
	if parent == nil {
		return Read
	}
	return usageIn(parent.Kind(), fieldOf(parent, node))
}

// usageIn judges a name by the kind of node that holds it and its field there. The grammars name these much alike.
func usageIn(parent, field string) Usage {
	switch {
	case parent == "shorthand_field_initializer":
		return Shorthand
	case parent == "variable_name", parent == "ERROR", field == "name" && strings.Contains(parent, "argument"),
		parent == "keyed_element" && field != "value", parent == "element_value_pair" && field == "key":
		return Label
	case field == "name" && lists.AnyIn(parent, []string{"import", "export", "invocation", "generic_type", "struct_expression", "jsx_"}),
		field == "name" && strings.HasSuffix(parent, "annotation"), parent == "as_pattern" && field == "",
		parent == "class_pattern",
		field == "left" && lists.AnyIn(parent, []string{"binary", "operator", "instanceof"}),
		slices.Contains([]string{"type", "value", "right", "default_value"}, field):
		return Read
	case slices.Contains([]string{"name", "left", "pattern", "declarator", "alias", "parameter", "parameters"}, field),
		lists.AnyIn(parent, []string{"parameter", "pattern", "import_clause", "namespace_import", "_declarator"}):
		return Bound
	}
	return Read
}

func fieldOf(parent, child *sitter.Node) string {
	cursor := parent.Walk()
	defer cursor.Close()
	for more := cursor.GotoFirstChild(); more; more = cursor.GotoNextSibling() {
		if cursor.Node().Id() == child.Id() {
			return cursor.FieldName()
		}
	}
	return ""
}
