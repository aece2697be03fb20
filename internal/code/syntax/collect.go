package syntax

import (
	"cmp"
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// findings are the captures of a language's definition query, sorted by their use.
type findings struct {
	*source
	candidates []candidate
	// comments and attributes map the end of each to its start, and docstrings the reverse.
	comments, attributes, docstrings map[int]int
	imports, modules, bound          []span
}

// candidate is a match that may become a Definition.
type candidate struct {
	pattern     uint
	kind        Kind
	node        sitter.Node
	body        *sitter.Node
	at          span
	name, owner span
}

func collect(src *source) *findings {
	f := &findings{source: src, comments: map[int]int{}, attributes: map[int]int{}, docstrings: map[int]int{}}
	for pattern, captures := range src.matches(definitionSection) {
		c := candidate{pattern: pattern}
		for i := range captures {
			f.record(&c, &captures[i])
		}
		if c.kind != "" && c.name.end > c.name.start {
			f.candidates = append(f.candidates, c)
		}
	}
	return f
}

func (f *findings) record(c *candidate, captured *capture) {
	at := f.spanOf(&captured.node)
	switch captured.label {
	case "name":
		c.name = at
	case "declarator":
		c.name = f.spanOf(declaredName(&captured.node))
	case "owner":
		c.owner = at
	case "body":
		c.body = new(captured.node)
	case "comment":
		f.comments[at.end] = at.start
	case "attribute":
		f.attributes[at.end] = at.start
	case "docstring":
		f.docstrings[at.start] = at.end
	case "import":
		f.imports = append(f.imports, at)
	case "from":
		f.modules = append(f.modules, at)
	case "bound":
		f.bound = append(f.bound, at)
	case "_": // for predicates alone
	default:
		c.kind, c.node, c.at = Kind(captured.label), captured.node, at
	}
}

// declaredName digs the name out of a C declarator such as *(*name[3])(int).
func declaredName(node *sitter.Node) *sitter.Node {
	for strings.HasSuffix(node.Kind(), "_declarator") && node.NamedChildCount() > 0 {
		inner := node.ChildByFieldName("declarator")
		if inner == nil {
			inner = node.NamedChild(0)
		}
		node = inner
	}
	return node
}

// importsOf gives each import the modules and names that lie within it.
func (f *findings) importsOf(file *File) []Import {
	for _, spans := range []*[]span{&f.imports, &f.modules, &f.bound} {
		slices.SortFunc(*spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		*spans = slices.Compact(*spans)
	}
	var imports []Import
	for _, at := range f.imports {
		lines := f.rangeOf(at)
		imp := Import{Start: lines.Start, End: lines.End}
		if modules := within(f.modules, at); len(modules) > 0 {
			imp.Module = strings.Trim(f.textOf(modules[0]), "\"'`<>")
		}
		for _, name := range within(f.bound, at) {
			imp.Names = append(imp.Names, boundName(f.textOf(name)))
		}
		holder, _ := file.Enclosing(imp.Start)
		imp.Local = holder.Kind.Callable()
		imports = append(imports, imp)
	}
	return imports
}

// within returns those of the sorted spans that start inside outer.
func within(spans []span, outer span) []span {
	position := func(offset int) int {
		i, _ := slices.BinarySearchFunc(spans, offset, func(s span, offset int) int { return s.start - offset })
		return i
	}
	return spans[position(outer.start):position(outer.end)]
}
