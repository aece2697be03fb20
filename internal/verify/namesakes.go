package verify

import (
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
	"twa/internal/verify/testlog"
)

// changedNames returns, in words, the changed definitions of source files, with and without their owners.
func (p *pass) changedNames() (names []string) {
	for _, c := range p.changes {
		if index.RoleOf(c.path) == index.Source {
			for _, name := range c.definitions() {
				names = append(names, inWords(name), inWords(name[strings.LastIndexAny(name, ".:")+1:]))
			}
		}
	}
	return names
}

// namedAfter reports whether the name of a test, or of a group that holds it,
// starts with one of the names, as test_area_is_zero, TestRect_Area and
// describe("area") do for Rect.area. If it failed before, it may be the very fault to mend.
func namedAfter(test testlog.ID, names []string) bool {
	return slices.ContainsFunc(subjectsOf(test), func(subject string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(subject+" ", name+" ") })
	})
}

// nameJoint matches what stands between the parts of a test's name, and the file that some runners start it with.
var nameJoint = lazy.Regexp(`^\S+\.py::|^\S+\.rs - |::| > |` + testlog.GroupSeparator)

// subjectsOf returns, in words, what a test and each of its groups are named after.
func subjectsOf(test testlog.ID) (subjects []string) {
	for _, part := range nameJoint().Split(test.Name, -1) {
		if subject := strings.TrimPrefix(inWords(part), "test "); subject != "" && subject != "tests" {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

var nameWord = lazy.Regexp(`\p{Lu}*[\p{Ll}\p{Lo}\pN]+|\p{Lu}+`)

// inWords spells a name in any style as words in lower case.
func inWords(name string) string {
	return strings.ToLower(strings.Join(nameWord().FindAllString(name, -1), " "))
}
