package jobfile

import (
	"twa/internal/base/lazy"
	"twa/internal/config"
)

var (
	// inBraces matches a glob's alternatives, or a placeholder.
	inBraces = lazy.Regexp(`\{[^{}]*\}`)
	// separator matches a comma, or a space after what looks like a whole path.
	separator = lazy.Regexp(`,|(?:\.\w+|[/*]) +\S`)
)

// names reads a list, or one name as a list of one. It refuses several in one
// text, which YAML takes for one name that nothing has.
func names(n config.Node) ([]string, error) {
	if text, err := n.Text(); err == nil && separator().MatchString(inBraces().ReplaceAllString(text, "_")) {
		return nil, n.Errorf(`%q would be taken as one name: write a list, as in ["a.py", "tests/"], even for one name like this`, text)
	}
	return n.Texts()
}
