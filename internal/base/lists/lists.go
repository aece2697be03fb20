// Package lists has what package slices lacks: picking items without changing
// the slice, and naming a few of them in a message.
package lists

import (
	"fmt"
	"slices"
	"strings"
)

// Keep returns the wanted items, or nil if there are none.
func Keep[T any](items []T, wanted func(T) bool) (kept []T) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Split returns the items that pass a test, and those that do not.
func Split[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// Distinct drops empty and repeated texts, and keeps the order.
func Distinct(texts []string) (kept []string) {
	seen := map[string]bool{"": true}
	for _, text := range texts {
		if !seen[text] {
			seen[text], kept = true, append(kept, text)
		}
	}
	return kept
}

// AnyIn reports whether text contains one of the parts.
func AnyIn(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Some joins the first items up to a limit, and counts the rest.
func Some(items []string, separator string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:limit], separator), separator, len(items)-limit)
}
