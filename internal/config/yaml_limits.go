package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/token"

	"twa/internal/base/lazy"
)

// The parser's time and memory grow with the square of each of these.
const (
	maxDepth     = 100
	maxKeys      = 5_000  // of one mapping
	maxItems     = 50_000 // of one list
	maxKeyLength = 1024   // as in YAML's specification
)

// Aliases of aliases multiply, so what all of them stand for is bounded. A
// value counts as its text and key, and valueBytes more.
const (
	maxAliasedBytes = 64 << 20
	valueBytes      = 64
)

// block is a mapping or a list that is written by indentation.
type block struct {
	column, entries int
	isList          bool
}

// shape follows the nesting of a stream of tokens.
type shape struct {
	blocks   []block
	brackets int
}

// editorComment starts a comment in the JSON of editors. YAML takes it for text, so
// an entry that is commented out would apply. A path, as in //src/..., does not match.
var editorComment = lazy.Regexp(`^(//|/\*)([\s"*]|$)`)

// checkShape refuses, before parsing, what would keep the parser busy for minutes, or would mislead it.
func checkShape(path string, tokens token.Tokens) error {
	var s shape
	for _, t := range tokens {
		if err := s.add(t); err != nil {
			return fmt.Errorf("%s:%d: %w", path, t.Position.Line, err)
		}
	}
	return nil
}

func (s *shape) add(t *token.Token) (err error) {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		s.brackets++
	case token.SequenceEndType, token.MappingEndType:
		s.brackets = max(s.brackets-1, 0)
	case token.StringType:
		if (s.brackets > 0 || t.Prev == nil) && editorComment().MatchString(t.Value) {
			return errors.New("twa does not read comments that start with // or /*: remove this one")
		}
	case token.SequenceEntryType:
		err = s.enter(t.Position.Column, true)
	case token.MappingValueType:
		key := cmp.Or(t.Prev, t)
		if len(key.Value) > maxKeyLength {
			return fmt.Errorf("a key is over %d bytes long", maxKeyLength)
		}
		if s.brackets == 0 {
			err = s.enter(key.Position.Column, false)
		}
	}
	if len(s.blocks)+s.brackets > maxDepth {
		return fmt.Errorf("nested over %d levels deep", maxDepth)
	}
	return err
}

// enter counts an entry that starts at a column. A list may stand in the same column as its key.
func (s *shape) enter(column int, isList bool) error {
	s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool { return b.column > column || b.column == column && b.isList && !isList })
	if n := len(s.blocks); n == 0 || s.blocks[n-1].column < column || s.blocks[n-1].isList != isList {
		s.blocks = append(s.blocks, block{column: column, isList: isList})
	}
	b := &s.blocks[len(s.blocks)-1]
	switch b.entries++; {
	case isList && b.entries > maxItems:
		return fmt.Errorf("a list has over %d items", maxItems)
	case !isList && b.entries > maxKeys:
		return fmt.Errorf("a mapping has over %d keys", maxKeys)
	}
	return nil
}

// size is what a node counts for against maxAliasedBytes.
func (n node) size() int {
	size := valueBytes + len(n.key) + len(n.text)
	for _, child := range n.children {
		size += child.size()
	}
	return size
}
