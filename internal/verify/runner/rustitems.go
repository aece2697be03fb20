package runner

import (
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/syntax"
)

// rustItem is one declaration in a Rust file or block. Its parts, joined, are its whole text.
type rustItem struct {
	// space comes before docs, which are the /// or //! lines. head is the rest, up to any members.
	space, docs, head string
	members           []rustItem // of an inline module, an impl or a trait
	tail              string

	attributes string
	kind, name string // "fn" and "parse". The name of an item that has none is its header.
	isBlock    bool
}

func (i rustItem) String() string { return i.space + i.docs + i.head + joinItems(i.members) + i.tail }

func joinItems(items []rustItem) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(item.String())
	}
	return text.String()
}

var (
	rustTestAttribute = lazy.Regexp(`#\[\s*(?:cfg\(\s*(?:all\(\s*(?:[^()]*,\s*)?)?(?:doc)?test\s*[,)]|` +
		`(?:\w+::)*(?:test|rstest|test_case|quickcheck)\s*[\](])`)
	rustLiteral   = lazy.Regexp(`(?s)\b[bc]?r#*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'`)
	rustAttribute = lazy.Regexp(`\A\s*#!?\[`)
	rustDocs      = lazy.Regexp(`(?m)(?:^[ \t]*///.*\n)+`)
	rustInnerDocs = lazy.Regexp(`(?m)(?:^[ \t]*//!.*\n)+`)
	rustHeader    = lazy.Regexp(`\A\s*(?:pub\b(?:\s*\([^)]*\))?\s*)?(?:(?:const|async|unsafe|extern)\s+)*` +
		`(fn|mod|impl|trait|struct|enum|union|type|const|static|use|macro_rules)\b!?\s*(\w*)`)
)

func (i rustItem) isTest() bool { return rustTestAttribute().MatchString(i.attributes) }

// rustSource has a text, and the same with spaces for its comments and literals.
type rustSource struct{ text, bare string }

// parseRust splits a file into items. It only matches brackets, so it also reads what macros take.
func parseRust(text string) []rustItem {
	bare := []byte(string(syntax.WithoutComments("a.rs", []byte(text))))
	for at := 0; ; {
		m := rustLiteral().FindIndex(bare[at:])
		if m == nil {
			return rustSource{text, string(bare)}.items(0, len(text))
		}
		start, end := at+m[0], at+m[1]
		if first := bare[start]; first != '"' && first != '\'' { // a raw string ends with as many hashes as it began
			closing := `"` + strings.Repeat("#", strings.Count(text[start:end], "#"))
			end = min(end+max(strings.Index(text[end:], closing), 0)+len(closing), len(text))
		}
		at = start + copy(bare[start:end], strings.Repeat(" ", end-start))
	}
}

// items begins with one for the inner docs and attributes, and ends with one for the space that is left.
func (s rustSource) items(at, end int) []rustItem {
	inner := at
	for strings.HasPrefix(strings.TrimSpace(s.bare[inner:end]), "#![") {
		inner = s.closing(inner+strings.IndexByte(s.bare[inner:end], '['), end)
	}
	first := rustItem{kind: "//!", attributes: s.text[at:inner], head: s.text[at:inner]}
	if m := rustInnerDocs().FindStringIndex(s.text[at:s.skipSpace(inner, end)]); m != nil {
		inner = max(inner, at+m[1])
		first.space, first.docs, first.head = s.text[at:at+m[0]], s.text[at+m[0]:at+m[1]], s.text[at+m[1]:inner]
	}
	items := []rustItem{first}
	for at = inner; s.skipSpace(at, end) < end; {
		var item rustItem
		item, at = s.item(at, end)
		items = append(items, item)
	}
	return append(items, rustItem{kind: "end", space: s.text[at:end]})
}

func (s rustSource) skipSpace(at, end int) int {
	return end - len(strings.TrimLeft(s.bare[at:end], " \t\r\n"))
}

// closing returns the place after the bracket that matches the one at open.
func (s rustSource) closing(open, end int) int {
	for at, depth := open, 0; at < end; at++ {
		switch s.bare[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return end
}

func (s rustSource) item(start, end int) (item rustItem, next int) {
	header := start
	for rustAttribute().MatchString(s.bare[header:end]) {
		open := header + strings.IndexByte(s.bare[header:end], '[')
		header = s.closing(open, end)
		item.attributes += "#" + s.text[open:header]
	}
	if m := rustHeader().FindStringSubmatch(s.bare[header:end]); m != nil {
		item.kind, item.name = m[1], m[2]
	}
	body, next := s.body(header, end, item.kind == "const" || item.kind == "static" || item.kind == "use")
	if item.name == "" || item.kind == "impl" || item.kind == "use" {
		item.name = strings.Join(strings.Fields(s.bare[header:body]), " ")
	}
	head := s.skipSpace(start, end)
	item.space = s.text[start:head]
	if m := rustDocs().FindStringIndex(item.space); m != nil {
		item.space, item.docs, head = item.space[:m[0]], item.space[m[0]:m[1]], start+m[1]
	}
	item.head = s.text[head:next]
	if item.isBlock = body+1 < next && (item.kind == "mod" || item.kind == "impl" || item.kind == "trait"); item.isBlock {
		item.head, item.members, item.tail = s.text[head:body+1], s.items(body+1, next-1), s.text[next-1:next]
	}
	return item, next
}

// body returns the place of an item's opening brace or else its semicolon, and the item's end.
func (s rustSource) body(at, end int, needsSemicolon bool) (body, next int) {
	for at < end {
		switch c := s.bare[at]; {
		case c == ';':
			return at, at + 1
		case c == '{' && !needsSemicolon:
			return at, s.closing(at, end)
		case c == '(' || c == '[' || c == '{':
			at = s.closing(at, end)
		default:
			at++
		}
	}
	return end, end
}
