// Package spelling finds the names that a mistyped one was probably meant to be.
package spelling

import (
	"cmp"
	"slices"
	"strings"
)

// Distance counts the slips between two words: a letter added, dropped or
// changed, or two neighbours swapped.
func Distance(a, b string) int {
	twoBack, oneBack, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoBack, oneBack, row = oneBack, row, twoBack
		row[0] = i + 1
		for j := range len(b) {
			changed := oneBack[j]
			if a[i] != b[j] {
				changed++
			}
			row[j+1] = min(changed, row[j]+1, oneBack[j+1]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Nearest returns the names that are a few slips from word, nearest first. Case,
// spaces, dashes and underscores do not count, and a longer word may have more slips.
func Nearest(word string, names []string) []string {
	return NearestBy(word, names, func(name string) string { return name })
}

// NearestBy is Nearest, judged by one part of each name, such as a path's last.
// The whole name breaks ties.
func NearestBy(word string, names []string, part func(string) string) []string {
	separators := strings.NewReplacer("_", "", "-", "", " ", "")
	fold := func(name string) string { return strings.ToLower(separators.Replace(part(name))) }
	wanted := fold(word)
	allowed := min((len(wanted)-1)/4+1, 3)

	var near []string
	slips := map[string][2]int{}
	for _, name := range names {
		folded := fold(name)
		if _, listed := slips[name]; listed || max(len(folded)-len(wanted), len(wanted)-len(folded)) > allowed {
			continue
		}
		if d := Distance(wanted, folded); d <= allowed {
			near, slips[name] = append(near, name), [2]int{d, Distance(word, name)}
		}
	}
	slices.SortStableFunc(near, func(a, b string) int {
		return cmp.Or(slips[a][0]-slips[b][0], slips[a][1]-slips[b][1])
	})
	return near
}
