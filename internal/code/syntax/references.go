package syntax

import (
	"cmp"
	"slices"
)

// Reference is a use of a name. It is not resolved: x.save() refers to every "save".
// File.Enclosing gives the caller, and File.Find the callees in the same file.
type Reference struct {
	Name string
	Line int
	// Call is set if the name is called or instantiated.
	Call bool
}

// References returns the uses of names in a file, in the order of the text. Words
// in comments and strings are none, and neither is the name in a definition.
func References(path string, text []byte) []Reference {
	lang := languageOf(path, text)
	if lang == nil {
		return nil
	}
	src := parse(lang, text)
	defer src.close()

	defining := map[int]bool{} // by the end, which a qualified name shares with its last part
	for _, c := range collect(src).candidates {
		defining[c.name.end] = c.kind != Impl
	}
	var uses []span
	called := map[span]bool{}
	for _, captures := range src.matches(referenceSection) {
		for i := range captures {
			at := src.spanOf(&captures[i].node)
			if captures[i].label == "call" {
				called[at] = true
			} else if at.end > at.start && !defining[at.end] {
				uses = append(uses, at)
			}
		}
	}
	slices.SortFunc(uses, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	references := make([]Reference, len(uses))
	for i, at := range uses {
		references[i] = Reference{Name: src.textOf(at), Line: src.line(at.start), Call: called[at]}
	}
	return references
}
