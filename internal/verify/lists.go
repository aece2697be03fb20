package verify

import (
	"fmt"
	"strings"
)

func keep[T any](items []T, wanted func(T) bool) []T {
	kept, _ := split(items, wanted)
	return kept
}

func split[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

// list names a few items and counts the rest.
func list(items []string) string { return join(items, ", ", maxListed) }

func join(items []string, separator string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:limit], separator), separator, len(items)-limit)
}

func asStrings[T fmt.Stringer](items []T) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return texts
}
