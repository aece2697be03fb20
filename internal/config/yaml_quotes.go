package config

import (
	"strings"

	"github.com/goccy/go-yaml/token"

	"twa/internal/base/lazy"
)

// secondColon matches a line whose unquoted value YAML would take for another key.
var secondColon = lazy.Regexp(`^[\s-]*[\w-]+: +[^\s"'\[{#][^#]*:(?: |$)`)

// cutShort reports whether an unquoted scalar ends at a # that looks like part of it, as in "Fix bug #12".
func cutShort(scalar *token.Token, lines []string) bool {
	comment := scalar.Next
	if scalar.Type == token.SingleQuoteType || scalar.Type == token.DoubleQuoteType || comment == nil || comment.Type != token.CommentType {
		return false
	}
	if comment.Value == "" || strings.ContainsAny(comment.Value[:1], " \t") {
		return false
	}
	line := lines[min(max(comment.Position.Line, 1), len(lines))-1]
	return !strings.HasPrefix(strings.TrimSpace(line), "#")
}
