package edit

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	minSimilarity = 0.5 // of two lines, below which they are unrelated
	minLikeness   = 0.2 // of old and a range, on average over its lines
	maxCompared   = 80  // lines of old that the search looks at
	drift         = 3   // lines by which old may be out of step with the file

	maxShownLines = 24
	maxShownWidth = 300 // bytes of one line
	contextLines  = 2
)

// nearest builds the error for an old text that fits nowhere.
func (f *file) nearest(old string) error {
	quoted := content(splitLines(old))
	first, last, ok := f.nearestRange(quoted)
	if !ok {
		return f.nearestFragment(quoted)
	}
	// Start just above the first line that differs, if the whole range is too long to show.
	keys := f.lang.keys(quoted)
	differs, i := first, 0
	for ; differs < last && i < len(keys) && (f.lines[differs].blank() || f.keys()[differs] == keys[i]); differs++ {
		if !f.lines[differs].blank() {
			i++
		}
	}
	if last-first >= maxShownLines {
		first = max(first, min(differs-contextLines, last+1-maxShownLines))
	}
	reason := "old is not in the file"
	if i > 0 && i < len(keys) && f.keys()[differs] != keys[i] {
		reason = fmt.Sprintf("old differs from the file at line %d", differs+1)
	}
	return f.excerpt(reason, first, last)
}

// nearestFragment serves an old text that is a small part of a long line, which
// the comparison of whole lines misses. It looks for the longest start of old.
func (f *file) nearestFragment(quoted []line) error {
	const minPrefix, maxPrefix = 12, 100
	if len(quoted) == 1 {
		body := quoted[0].body
		for n := min(len(body), maxPrefix); n >= minPrefix; n-- {
			if at := strings.Index(f.text, body[:n]); at >= 0 {
				j := f.lineAt(at)
				shown := clip(f.lines[j].String(), max(0, at-f.starts[j]-maxShownWidth/3))
				return &NoMatchError{Reason: "old is not in the file", First: j + 1, Last: j + 1, Nearest: shown}
			}
		}
	}
	return &NoMatchError{Reason: "old is not in the file, nor is anything like it"}
}

// excerpt builds an error that shows the lines first to last, or as many as is useful.
func (f *file) excerpt(reason string, first, last int) error {
	last = min(last, first+maxShownLines-1)
	var shown []string
	for _, l := range f.lines[first : last+1] {
		shown = append(shown, clip(l.String(), 0))
	}
	return &NoMatchError{Reason: reason, First: first + 1, Last: last + 1, Nearest: strings.Join(shown, "\n")}
}

// clip returns valid UTF-8 for s or, if s is overlong, for the part of it that starts at from.
func clip(s string, from int) string {
	if len(s) > maxShownWidth {
		const marker = "[... more ...]"
		boundary := func(i int) int {
			for i < len(s) && !utf8.RuneStart(s[i]) {
				i++
			}
			return min(i, len(s))
		}
		start, end := boundary(from), boundary(from+maxShownWidth)
		part := s[start:end]
		if start > 0 {
			part = marker + part
		}
		if end < len(s) {
			part += marker
		}
		s = part
	}
	return strings.ToValidUTF8(s, string(utf8.RuneError))
}

// nearestRange returns the lines of the file that are most like quoted, which has no blank lines.
func (f *file) nearestRange(quoted []line) (first, last int, ok bool) {
	var at []int // the lines of the file that are not blank
	var words [][]string
	for j, l := range f.lines {
		if !l.blank() {
			at, words = append(at, j), append(words, wordsOf(l.body))
		}
	}
	if len(at) == 0 || len(quoted) == 0 {
		return 0, 0, false
	}
	// Each line of old votes for the starts that would put it on or near a line like it.
	votes, likeness := make([]float64, len(at)), make([]float64, len(at))
	total := 0.0
	for i, l := range quoted[:min(len(quoted), maxCompared)] {
		want := wordsOf(l.body)
		weight := float64(min(len(want), 4)) // a lone brace says little
		total += weight
		for k := range at {
			likeness[k] = similarity(want, words[k])
		}
		for start := range votes {
			votes[start] += weight * bestAround(likeness, start+i)
		}
	}
	best := slices.Max(votes)
	start := slices.Index(votes, best)
	end := min(start+len(quoted), len(at)) - 1
	// Old may have left out lines, so that its last line is a little further down.
	closing := wordsOf(quoted[len(quoted)-1].body)
	for k := end + 1; k < min(end+1+drift, len(at)) && len(quoted) > 1; k++ {
		if s := similarity(closing, words[k]); s >= minSimilarity && s > similarity(closing, words[end]) {
			end = k
		}
	}
	return at[start], at[end], best >= minLikeness*total
}

// bestAround returns the best likeness near k, discounted by its distance.
func bestAround(likeness []float64, k int) float64 {
	best := 0.0
	for j := max(0, k-drift); j <= min(k+drift, len(likeness)-1); j++ {
		if likeness[j] >= minSimilarity {
			best = max(best, likeness[j]*(1-0.1*float64(max(j-k, k-j))))
		}
	}
	return best
}

// wordsOf returns the sorted words of a line, or the line itself if it has none.
func wordsOf(body string) []string {
	words := strings.FieldsFunc(body, func(r rune) bool { return r == '_' || r < utf8.RuneSelf && !isWord(byte(r)) })
	if len(words) == 0 {
		return []string{body}
	}
	slices.Sort(words)
	return words
}

// similarity is the share of their words that two lines have in common, from 0 to 1.
func similarity(a, b []string) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		order := strings.Compare(a[i], b[j])
		if order == 0 {
			shared++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
