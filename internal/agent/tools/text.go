package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"twa/internal/model"
)

// joinLines puts the parts that are not empty on lines of their own.
func joinLines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// firstLine is enough of a text to recognise it by.
func firstLine(text string) string {
	const limit = 60
	line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(line) <= limit && rest == "" {
		return line
	}
	return line[:runeStart(line, limit)] + "…"
}

// window clips a line that is over limit bytes to those around the byte at.
func window(line string, at, limit int) string {
	if len(line) <= limit {
		return line
	}
	from := runeStart(line, max(min(at-limit/4, len(line)-limit), 0))
	to := runeStart(line, from+limit)
	clipped := func(n int) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprintf("[... %d bytes clipped ...]", n)
	}
	return clipped(from) + line[from:to] + clipped(len(line)-to)
}

// runeStart moves an offset back to the start of its character.
func runeStart(text string, offset int) int {
	if offset >= len(text) {
		return len(text)
	}
	for back := 1; back < utf8.UTFMax && offset > 0 && !utf8.RuneStart(text[offset]); back++ {
		offset--
	}
	return offset
}

// fitLines joins as many lines as fit a budget of tokens, and counts the rest.
func fitLines(lines []string, budget int, what string) string {
	for i, line := range lines {
		if budget -= model.EstimateTokens(line) + 1; budget < 0 {
			return joinLines(strings.Join(lines[:i], "\n"), fmt.Sprintf("[... %d more %s ...]", len(lines)-i, what))
		}
	}
	return strings.Join(lines, "\n")
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", n)
}

// someOf lists the first few items.
func someOf(items []string) string { return firstOf(items, 8) }

// firstOf lists up to limit items and counts the rest.
func firstOf(items []string, limit int) string {
	return strings.Join(items[:min(len(items), limit)], ", ") + andMore(len(items)-limit)
}
