package syntax

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// maxNameLength keeps a name short when broken code makes a long node of it.
const maxNameLength = 200

// definitions nests the candidates and gives each its name and ranges.
func (f *findings) definitions() []Definition {
	var definitions []Definition
	var spans []span // of each definition's own node
	for _, c := range f.distinctCandidates() {
		parent := len(definitions) - 1
		for parent >= 0 && (c.at.end > spans[parent].end || c.at == spans[parent]) {
			parent = definitions[parent].Parent
		}
		var holder Definition
		if parent >= 0 {
			holder = definitions[parent]
		}
		isLocal := parent >= 0 && !holder.Kind.Container()
		if isLocal && (c.kind == Variable || c.kind == Declaration) || c.name.end-c.name.start > maxNameLength {
			continue
		}
		if holder.Kind == Type && c.kind == Class && holder.Base() == f.textOf(c.name) {
			// typedef struct node {...} node; defines one thing.
			whole := &definitions[parent]
			inner := f.measure(c)
			whole.Kind, whole.Line, whole.HeaderEnd = Class, inner.Line, inner.HeaderEnd
			continue
		}
		d := f.measure(c)
		d.Name, d.Kind = f.identify(c, holder)
		d.Parent = parent
		definitions, spans = append(definitions, d), append(spans, c.at)
	}
	return definitions
}

// distinctCandidates keeps the earliest pattern's match for each name, outer nodes first.
func (f *findings) distinctCandidates() []candidate {
	slices.SortFunc(f.candidates, func(a, b candidate) int {
		return cmp.Or(a.name.start-b.name.start, cmp.Compare(a.pattern, b.pattern))
	})
	distinct := slices.CompactFunc(f.candidates, func(a, b candidate) bool { return a.name.start == b.name.start })
	slices.SortStableFunc(distinct, func(a, b candidate) int { return cmp.Or(a.at.start-b.at.start, b.at.end-a.at.end) })
	return distinct
}

// identify returns the qualified name of a candidate, and tells a method from a function.
func (f *findings) identify(c candidate, holder Definition) (string, Kind) {
	name := qualifiedName(f.textOf(c.name))
	if c.owner != (span{}) {
		name = qualifiedName(f.textOf(c.owner)) + "." + name
	}
	kind := c.kind
	isMember := strings.Contains(name, ".") || holder.Name != "" && holder.Kind != Module && !holder.Kind.Callable()
	if kind == Function && isMember {
		kind = Method
	}
	if holder.Name != "" {
		name = holder.Name + "." + name
	}
	return name, kind
}

// measure returns a Definition with the ranges of a candidate.
func (f *findings) measure(c candidate) Definition {
	at, comment := f.withPreamble(f.withWrappers(c))
	lines := f.rangeOf(at)
	d := Definition{Start: lines.Start, End: lines.End, StartByte: at.start, EndByte: at.end, Line: f.line(c.name.start)}
	if comment != (span{}) {
		d.Doc = f.rangeOf(comment)
	}

	body := c.body
	if body == nil {
		body = c.node.ChildByFieldName("body")
	}
	switch {
	case body != nil:
		start := f.spanOf(body).start
		d.HeaderEnd = min(max(d.Line, f.headerEnd(start)), d.End)
		if end, ok := f.docstrings[start]; ok {
			d.Doc = f.rangeOf(span{start, end})
		}
	case c.kind == Declaration:
		d.HeaderEnd = d.End
	default:
		d.HeaderEnd = d.Line
	}
	return d
}

// withWrappers widens a candidate to its decorators, its "export" and the like.
// A statement that defines several names belongs to none of them.
func (f *findings) withWrappers(c candidate) span {
	at, wrappers := c.at, strings.Fields(f.lang.wrappers)
	for node := &c.node; len(wrappers) > 0; {
		parent := node.Parent()
		if parent == nil || !slices.Contains(wrappers, parent.Kind()) {
			break
		}
		outer := f.spanOf(parent)
		sharesEnd := len(bytes.Trim(f.text[min(at.end, outer.end):outer.end], "; \t")) == 0
		if !sharesEnd || bytes.HasSuffix(f.text[:f.skipSpaceBack(at.start)], []byte(",")) {
			break
		}
		node, at = parent, outer
	}
	if at.end < len(f.text) && f.text[at.end] == ';' {
		at.end++
	}
	return at
}

// withPreamble widens a span to the attributes before it, and returns the
// comment that stands among or just above them.
func (f *findings) withPreamble(at span) (widened, comment span) {
	for position := at.start; ; {
		end := f.skipSpaceBack(position)
		if start, ok := f.attributes[end]; ok {
			at.start, position = start, start
			continue
		}
		start, ok := f.comments[end]
		if !ok || f.line(position)-f.line(end-1) > 1 || !f.startsLine(start) {
			return at, comment
		}
		comment, position = span{start, max(end, comment.end)}, start
	}
}

// headerEnd returns the last line of the header of a body that starts at an offset.
func (f *findings) headerEnd(body int) int {
	if body < len(f.text) && f.text[body] == '{' {
		return f.line(body)
	}
	for {
		end := f.skipSpaceBack(body)
		start, isComment := f.comments[end]
		if !isComment {
			return f.line(end - 1)
		}
		body = start
	}
}

// skipSpaceBack returns the end of the last text before an offset.
func (s *source) skipSpaceBack(offset int) int {
	return len(bytes.TrimRight(s.text[:offset], " \t\r\n"))
}

func (s *source) startsLine(offset int) bool {
	before := bytes.TrimRight(s.text[:offset], " \t")
	return len(before) == 0 || before[len(before)-1] == '\n'
}
