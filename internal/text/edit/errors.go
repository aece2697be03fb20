package edit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Edits that are refused wherever they might match.
var (
	ErrEmpty    = errors.New("old is empty")
	ErrNoChange = errors.New("old and new are the same")
	ErrEncoding = errors.New("the file is not UTF-8, so only ASCII can be added to it")
)

// AmbiguousError reports that old fits several places.
type AmbiguousError struct {
	Lines []int // where each starts, from 1
}

func (e *AmbiguousError) Error() string {
	const maxListed = 10
	var places []string
	for _, n := range slices.Compact(slices.Clone(e.Lines)) {
		if len(places) == maxListed {
			places = append(places, "...")
			break
		}
		places = append(places, strconv.Itoa(n))
	}
	return fmt.Sprintf("old matches %d places (%s %s); quote more around the one you mean",
		len(e.Lines), plural(len(places), "line"), strings.Join(places, ", "))
}

func (f *file) ambiguous(matches []match) error {
	lines := make([]int, len(matches))
	for i, m := range matches {
		lines[i] = f.lineAt(f.trimmed(m.span).start) + 1
	}
	return &AmbiguousError{Lines: lines}
}

// NoMatchError reports that old fits nowhere, and shows the nearest real lines.
type NoMatchError struct {
	Reason      string
	First, Last int    // the range of Nearest, from 1; 0 if nothing is near
	Nearest     string // verbatim, but for overlong lines and bytes that are not UTF-8
}

func (e *NoMatchError) Error() string {
	switch e.First {
	case 0:
		return e.Reason
	case e.Last:
		return fmt.Sprintf("%s. Line %d:\n%s", e.Reason, e.First, e.Nearest)
	}
	return fmt.Sprintf("%s. Lines %d-%d:\n%s", e.Reason, e.First, e.Last, e.Nearest)
}

// ElisionError reports a placeholder that would take the place of real content.
type ElisionError struct {
	Marker string
	Lost   int // lines that it stands for
}

func (e *ElisionError) Error() string {
	return fmt.Sprintf("the placeholder %q would replace %d real %s; write the text out, or change only the part that differs with old and new",
		e.Marker, e.Lost, plural(e.Lost, "line"))
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
