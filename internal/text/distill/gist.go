package distill

import (
	"slices"
	"strings"
)

// Gist is a run of tests or a build, as a person wants to glance at it.
type Gist struct {
	// Failures has the line that names each, and then the line that says why.
	Failures []string
	// Totals is empty if the output is not that of such a run.
	Totals []string
}

// GistOf picks lines from output that is short enough to hold.
func GistOf(output, root string) (gist Gist) {
	c := newCollector(root, false)
	src, _ := open(strings.NewReader(output), 0) // a string cannot fail to be read
	var open *failure
	var failures []*failure
	_, _ = src.each(func(l line) {
		if c.add(l); c.open != nil && c.open != open {
			open, failures = c.open, append(failures, c.open)
		}
		if kind, _ := classify(l.text); kind == summary && l.text != "FAIL" {
			gist.Totals = append(gist.Totals, strings.Trim(l.text, "= "))
		}
	})
	for _, f := range failures {
		for _, e := range []*entry{f.heading, f.message} {
			if e != nil && !slices.Contains(gist.Failures, strings.Trim(e.text, "_ \t")) {
				gist.Failures = append(gist.Failures, strings.Trim(e.text, "_ \t"))
			}
		}
	}
	return gist
}
