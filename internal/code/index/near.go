package index

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

// NearNames returns up to limit definitions that a name which Definitions does
// not find may have meant, best first: the same name in another class, or one
// that is spelled almost alike.
func (s *Snapshot) NearNames(ctx context.Context, name string, limit int) []Symbol {
	parts := splitName(name)
	if len(parts) == 0 {
		return nil
	}
	owner := strings.Join(parts[:len(parts)-1], ".")
	var near []Symbol
	for _, spelling := range s.spellingsNear(parts[len(parts)-1], owner, limit) {
		found, _ := s.Definitions(ctx, owner+"."+spelling)
		if len(found) == 0 && owner != "" {
			found, _ = s.Definitions(ctx, spelling)
			slices.SortStableFunc(found, func(a, b Symbol) int { return cmp.Compare(likeness(b.Name, name), likeness(a.Name, name)) })
		}
		if near = append(near, found[:min(len(found), 2)]...); len(near) >= limit {
			return near[:limit]
		}
	}
	return near
}

// minLikeness is the likeness from which a name is worth offering.
const minLikeness = 0.55

// spellingsNear returns the defined names that are most like word.
func (s *Snapshot) spellingsNear(word, owner string, limit int) []string {
	scores := map[string]float64{}
	for _, file := range s.Files {
		bonus := 0.0
		if file.Role == Source {
			bonus = 0.05
		}
		if owner != "" && file.Code() && file.mayHave(owner) {
			bonus += 0.1
		}
		for section := range file.Sections() {
			if size := len(section.name); size > len(word)/3 && size <= 3*len(word) {
				if score := likeness(string(section.name), word); score >= minLikeness {
					scores[string(section.name)] = max(scores[string(section.name)], score+bonus)
				}
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return names[:min(len(names), limit)]
}

// likeness is the share of two names that their longest common subsequence
// covers, from 0 to 1, less a little for each break in it. Case and underscores
// do not count. Unlike a count of slips, it forgives a word too many or too few.
func likeness(a, b string) float64 {
	fold := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	a, b = fold(a), fold(b)
	if a == "" || b == "" {
		return 0
	}
	row := make([]int, len(b)+1)
	pairs := 0
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			longest := max(row[j], row[j+1])
			if a[i] == b[j] {
				longest = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], longest
		}
		if i > 0 && strings.Contains(b, a[i-1:i+1]) {
			pairs++
		}
	}
	total := float64(len(a) + len(b))
	return 0.7*2*float64(row[len(b)])/total + 0.3*2*float64(pairs+1)/total
}
