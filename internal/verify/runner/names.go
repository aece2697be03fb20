package runner

import (
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/verify/testlog"
)

var testFunction = lazy.Regexp(`^(?:[^:]+\.py::(?:\w+::)*(\w+)(?:\[.*)?|(\w+) \([\w.]+\)|((?:Test|Fuzz)[\pL\w]*)/.*|(?:\w+::)+(\w+)` +
	`|(\w+)(?:[({][\w$., \[\]]*[)}])?(?:\[.*\])?)$`)

// ShortName returns the name of a test's function without its class, module or
// parameters. A test that is known by a title keeps it, without those of its groups.
func ShortName(id testlog.ID) string {
	if i := strings.LastIndex(id.Name, testlog.GroupSeparator); i >= 0 {
		return id.Name[i+len(testlog.GroupSeparator):]
	}
	if m := testFunction().FindStringSubmatch(id.Name); m != nil {
		return strings.Join(m[1:], "")
	}
	return id.Name
}

// shortNames returns the functions of tests, or nothing if a whole suite is among them.
func shortNames(tests []testlog.ID) []string {
	if slices.ContainsFunc(tests, func(id testlog.ID) bool { return id.Name == "" }) {
		return nil
	}
	return collect(tests, ShortName)
}

// suitesIn returns the suites of tests that are files or folders under root.
func suitesIn(root string, tests []testlog.ID) []string {
	suites := collect(tests, func(id testlog.ID) string { return id.Suite })
	return lists.Keep(suites, func(suite string) bool { return exists(root, suite) })
}
