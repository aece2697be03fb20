package verify

import (
	"fmt"

	"twa/internal/base/lists"
)

// list names a few items and counts the rest.
func list(items []string) string { return lists.Some(items, ", ", maxListed) }

func asStrings[T fmt.Stringer](items []T) []string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return texts
}
