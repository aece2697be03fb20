// Package lazy puts work off until its result is first used, so that a
// package-level variable costs nothing at start-up.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile, done on the first call of its result.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
