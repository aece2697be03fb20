package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// node is a YAML value that knows where it was written. Decoding through it,
// and not into structs, gives every fault a line and lets a file change only
// the settings that it mentions.
type node struct {
	file string
	line int
	key  string // in its mapping; the items of a list share the list's

	kind     kind
	text     string // a scalar as written
	value    any    // a scalar as YAML types it
	cut      bool   // a scalar that a comment may have cut short
	children []node
}

func (n node) errorf(format string, args ...any) error {
	subject := ""
	if n.key != "" {
		subject = n.key + ": "
	}
	return fmt.Errorf("%s:%d: %s%w", n.file, n.line, subject, fmt.Errorf(format, args...))
}

// plain converts the node to values that encoding/json can write.
func (n node) plain() any {
	switch n.kind {
	case list:
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = child.plain()
		}
		return items
	case mapping:
		entries := map[string]any{}
		for _, child := range n.children {
			entries[child.key] = child.plain()
		}
		return entries
	default:
		return n.value
	}
}

func readYAML(path string) (node, error) {
	text, err := readText(path)
	if err != nil {
		return node{}, err
	}
	return parseYAML(path, text)
}

func parseYAML(path, text string) (node, error) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if trim(line) == "" { // the parser refuses a tab even on a blank line
			lines[i] = ""
		}
	}
	tokens := lexer.Tokenize(strings.Join(lines, "\n"))
	if err := checkShape(path, tokens); err != nil {
		return node{}, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return node{}, syntaxError(path, lines, err)
	}
	root := node{file: path, line: 1}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.kind != null {
			return node{}, fmt.Errorf("%s:%d: a second YAML document starts here: remove the ---", path, lineOf(document.Body))
		}
		if root, err = (&converter{lines: lines, anchors: map[string]node{}}).convert(root, document.Body); err != nil {
			return node{}, err
		}
	}
	return root, nil
}

// syntaxError leaves out the source, which may hold a key.
func syntaxError(path string, lines []string, err error) error {
	cause, ok := errors.AsType[yaml.Error](err)
	if !ok || cause.GetToken() == nil {
		return fmt.Errorf("%s: invalid YAML: %w", path, err)
	}
	at := min(max(cause.GetToken().Position.Line, 1), len(lines))
	// The parser may notice a line early or late, and does not name what cannot be seen.
	for i := max(at-2, 0); i < min(at+1, len(lines)); i++ {
		if strings.HasPrefix(strings.TrimLeft(lines[i], " "), "\t") {
			return fmt.Errorf("%s:%d: indented with a tab: YAML needs spaces", path, i+1)
		}
		if strings.Contains(lines[i], "\u00a0") {
			return fmt.Errorf("%s:%d: has a no-break space: retype the line with plain spaces", path, i+1)
		}
	}
	if strings.Contains(cause.GetMessage(), "mapping value") && secondColon().MatchString(lines[at-1]) {
		return fmt.Errorf("%s:%d: a value with a colon before a space, or at its end, needs quotes", path, at)
	}
	return fmt.Errorf("%s:%d: invalid YAML: %s", path, at, cause.GetMessage())
}

func lineOf(source ast.Node) int { return source.GetToken().Position.Line }

// converter turns the parser's tree into nodes, resolving anchors and merges.
type converter struct {
	lines   []string
	anchors map[string]node
	aliased int // the size of what all aliases so far stand for
}

// convert fills in n, whose place is already set, from source.
func (c *converter) convert(n node, source ast.Node) (node, error) {
	switch source := source.(type) {
	case nil, *ast.NullNode:
	case *ast.TagNode:
		// Read as a tag, the ! of "! grep -q x" would vanish and turn the check around.
		if !strings.HasPrefix(source.GetToken().Value, "!!") {
			return n, n.errorf("a value that starts with ! needs quotes")
		}
		return c.convert(n, source.Value)
	case *ast.AnchorNode:
		n, err := c.convert(n, source.Value)
		c.anchors[source.Name.GetToken().Value] = n
		return n, err
	case *ast.AliasNode:
		target, ok := c.anchors[source.Value.GetToken().Value]
		if !ok {
			return n, n.errorf("a value that starts with * needs quotes, or an anchor of that name")
		}
		if c.aliased += target.size(); c.aliased > maxAliasedBytes {
			return n, n.errorf("the file's aliases expand to over %d MiB", maxAliasedBytes>>20)
		}
		target.key, target.line = n.key, n.line
		return target, nil
	case *ast.MappingNode:
		return c.convertMapping(n, source.Values)
	case *ast.MappingValueNode:
		return c.convertMapping(n, []*ast.MappingValueNode{source})
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range source.Values {
			child, err := c.convert(node{file: n.file, line: lineOf(item), key: n.key}, item)
			if err != nil {
				return n, err
			}
			n.children = append(n.children, child)
		}
	case *ast.LiteralNode:
		n.kind, n.text, n.value = scalar, source.Value.Value, source.Value.Value
	case *ast.InfinityNode, *ast.NanNode: // JSON has no such numbers
		n.kind, n.text, n.value = scalar, source.GetToken().Value, source.GetToken().Value
	case ast.ScalarNode:
		if text := source.GetToken().Value; source.GetToken().Type == token.StringType && inCurlyQuotes(text) {
			return n, n.errorf("YAML does not know curly quotes: use straight ones")
		}
		n.kind, n.text, n.value = scalar, source.GetToken().Value, source.GetValue()
		n.cut = cutShort(source.GetToken(), c.lines)
	default:
		return n, n.errorf("this kind of YAML (%s) is not supported", source.Type())
	}
	return n, nil
}

func inCurlyQuotes(text string) bool {
	return strings.HasPrefix(text, "“") && strings.HasSuffix(text, "”") ||
		strings.HasPrefix(text, "‘") && strings.HasSuffix(text, "’")
}

func (c *converter) convertMapping(n node, entries []*ast.MappingValueNode) (node, error) {
	n.kind = mapping
	var merged []node
	for _, entry := range entries {
		key := entry.Key.GetToken().Value
		child, err := c.convert(node{file: n.file, line: lineOf(entry.Key), key: key}, entry.Value)
		switch {
		case err != nil:
			return n, err
		case key != trim(key):
			return n, fmt.Errorf("%s:%d: %q has a no-break space or an invisible character beside it: retype the line", n.file, child.line, trim(key))
		case !entry.Key.IsMergeKey():
			n.children = append(n.children, child)
		case child.kind == list:
			for _, source := range child.children {
				merged = append(merged, source.children...)
			}
		default:
			merged = append(merged, child.children...)
		}
	}
	n.merge(merged)
	return n, nil
}

// merge adds the entries whose keys the mapping lacks.
func (n *node) merge(entries []node) {
	set := map[string]bool{}
	for _, child := range n.children {
		set[child.key] = true
	}
	for _, entry := range entries {
		if !set[entry.key] {
			set[entry.key], n.children = true, append(n.children, entry)
		}
	}
}
