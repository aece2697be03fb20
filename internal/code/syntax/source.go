package syntax

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"time"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// The limits. File.Partial names the one that was reached.
const (
	// MaxSize is how many bytes of a file are parsed.
	MaxSize = 2 << 20
	// maxTime is how long the parser is fed. Ordinary code of MaxSize needs under a second.
	maxTime = 5 * time.Second
	// maxDepth bounds both the levels of indentation and the depth of a match in the tree.
	maxDepth = 200
	// A file is minified if it is larger than minifiedSize and its mean line is longer than minifiedLine.
	minifiedSize, minifiedLine = 16 << 10, 1000
	// chunkSize is how much the parser gets at a time, and maxChunks how often. The binding
	// keeps a copy of each, and Python's scanner rereads a run of comments at each of its lines.
	chunkSize, maxChunks = 4 << 10, 8 << 10
)

// source is a parsed text. It must be closed.
type source struct {
	lang *language
	text []byte
	// tree is nil if nothing could be parsed.
	tree       *sitter.Tree
	lineStarts []int
	partial    string
}

func parse(lang *language, text []byte) *source {
	useLibcAllocator()
	src := &source{lang: lang}
	src.text, src.partial = parsablePrefix(text)
	if lang.defuse != nil {
		src.text = lang.defuse(src.text)
	}
	offset := 0
	for line := range bytes.Lines(src.text) {
		src.lineStarts = append(src.lineStarts, offset)
		offset += len(line)
	}

	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(sitter.NewLanguage(lang.grammar())); err != nil {
		panic(fmt.Sprintf("the built-in grammar for %s: %v", lang.name, err))
	}
	// When time is up the text seems to end, which keeps what has been parsed.
	// Only a parser that cannot even finish then is abandoned.
	began, end, chunks := time.Now(), len(src.text), 0
	read := func(offset int, _ sitter.Point) []byte {
		if chunks++; offset < end && (chunks > maxChunks || time.Since(began) > maxTime) {
			end = offset
		}
		return src.text[min(offset, end):min(offset+chunkSize, end)]
	}
	giveUp := func(sitter.ParseState) bool { return time.Since(began) > 2*maxTime }
	src.tree = parser.ParseWithOptions(read, nil, &sitter.ParseOptions{ProgressCallback: giveUp})
	if src.tree == nil {
		src.partial = "not parsed: too slow"
	} else if end < len(src.text) {
		src.partial = fmt.Sprintf("parsed up to line %d: too slow", src.line(end))
	}
	return src
}

func (s *source) close() {
	if s.tree != nil {
		s.tree.Close()
	}
}

// parsablePrefix returns the part of text that is within the limits, and why it is not all.
func parsablePrefix(text []byte) (prefix []byte, why string) {
	switch {
	case bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0:
		return nil, "not parsed: binary"
	case len(text) > minifiedSize && len(text) > minifiedLine*bytes.Count(text, []byte("\n")):
		return nil, "not parsed: minified"
	}
	// Python's scanner overruns a fixed buffer, and aborts, at some 500 levels of indentation.
	var indents []int
	size, lines := 0, 0
	for line := range bytes.Lines(text) {
		if code := bytes.TrimLeft(line, " \t"); len(bytes.TrimSpace(code)) > 0 {
			indent := len(line) - len(code)
			level, _ := slices.BinarySearch(indents, indent)
			indents = append(indents[:level], indent)
		}
		switch {
		case len(indents) > maxDepth:
			return text[:size], fmt.Sprintf("parsed up to line %d: nested too deeply", lines)
		case size+len(line) > MaxSize:
			return text[:size], fmt.Sprintf("parsed up to line %d: larger than %d MiB", lines, MaxSize>>20)
		}
		size += len(line)
		lines++
	}
	return text, ""
}

// line returns the number of the line that holds a byte.
func (s *source) line(offset int) int {
	after, _ := slices.BinarySearch(s.lineStarts, offset+1)
	return after
}

// span is a range of bytes, without its end.
type span struct{ start, end int }

// spanOf leaves out the line break that some nodes end with.
func (s *source) spanOf(node *sitter.Node) span {
	start, end := int(node.StartByte()), min(int(node.EndByte()), len(s.text))
	start = min(start, end)
	return span{start, start + len(bytes.TrimRight(s.text[start:end], " \t\r\n"))}
}

func (s *source) textOf(at span) string { return string(s.text[at.start:at.end]) }

func (s *source) rangeOf(at span) Range {
	return Range{s.line(at.start), s.line(max(at.start, at.end-1))}
}

// capture is a node that a pattern has marked.
type capture struct {
	label string
	node  sitter.Node
}

// matches yields the number of each pattern that matches, with its captures.
// The slice is valid until the next match.
func (s *source) matches(part section) iter.Seq2[uint, []capture] {
	return func(yield func(uint, []capture) bool) {
		if s.tree == nil {
			return
		}
		query, cursor := s.lang.query(part), sitter.NewQueryCursor()
		defer cursor.Close()
		cursor.SetMaxStartDepth(new(uint(maxDepth)))
		cursor.SetMatchLimit(1024)
		labels, began := query.CaptureNames(), time.Now()
		var captures []capture
		matches := cursor.Matches(query, s.tree.RootNode(), s.text)
		for match := matches.Next(); match != nil; match = matches.Next() {
			captures = captures[:0]
			for _, c := range match.Captures {
				captures = append(captures, capture{labels[c.Index], c.Node})
			}
			if !yield(match.PatternIndex, captures) {
				return
			}
			if time.Since(began) > maxTime {
				s.partial = "parsed in part: too slow"
				return
			}
		}
	}
}
