package brief

import (
	"path"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/terms"
)

const (
	// maxLookedUp is how many files one lookup parses. A name that more define is too common to follow.
	maxLookedUp = 4
	// maxAncestors is how many classes are searched for an inherited method.
	maxAncestors = 6
)

// place is a unit and its file.
type place struct {
	file *source
	*locate.Unit
}

// named returns the file's units that have a name, without its qualifiers.
func (s *source) named(name string) (found []place) {
	for _, unit := range s.units {
		if unit.Base() == name {
			found = append(found, place{s, unit})
		}
	}
	return found
}

// definers returns the source files that seem to define name, and that have the word beside if it is given.
// Unlike Snapshot.Definitions it parses nothing, which keeps a name from outside the project cheap.
func (c *composer) definers(name, beside string) (paths []string) {
	set := new(terms.Set)
	set.Add(terms.Exact(name))
	if term, ok := terms.Whole(beside); ok {
		set.Add(term)
	}
	var hits []index.Hit
	for _, file := range c.snapshot.Shared().Files {
		if file.Role != index.Source {
			continue
		}
		hits = hits[:0]
		for section := range file.Sections() {
			hits = section.AppendHits(hits, set)
		}
		has := func(term int) bool {
			return slices.ContainsFunc(hits, func(h index.Hit) bool { return int(h.Term) == term })
		}
		if has(0) && has(set.Len()-1) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// lookUp returns the unit outside any class that a name means in a file: its own, or else
// the only one among the files that it can reach. A class never derives from itself, so that is left out.
func (c *composer) lookUp(from place, name string) (place, bool) {
	free := func(file *source) []place {
		return slices.DeleteFunc(file.named(name), func(p place) bool {
			return p.Unit == from.Unit || p.IsFunction() && p.Owner() != ""
		})
	}
	if own := free(from.file); len(own) > 0 {
		return own[0], true
	}
	paths := slices.DeleteFunc(c.definers(name, ""), func(other string) bool { return other == from.file.path })
	if len(paths) > 1 {
		paths = slices.DeleteFunc(paths, func(other string) bool { return !from.file.reaches(other) })
	}
	if len(paths) != 1 {
		return place{}, false
	}
	if file := c.open(paths[0]); file != nil && len(free(file)) > 0 {
		return free(file)[0], true
	}
	return place{}, false
}

// reaches guesses whether a file can mean the names of another: it lies beside it, or an import names its module.
func (s *source) reaches(other string) bool {
	module := []byte(path.Base(index.ModulePath(other)))
	for _, imp := range s.parsed.Imports {
		if terms.HasWord([]byte(s.text(s.between(imp.Start, imp.End))), module) {
			return true
		}
	}
	return path.Dir(other) == path.Dir(s.path)
}

// class returns the class that a method is in.
func (p place) class() (place, bool) {
	i := slices.IndexFunc(p.file.units, func(u *locate.Unit) bool {
		return u.Kind.Container() && u.Name == p.Owner() && u.Start <= p.Start && p.End <= u.End
	})
	if i < 0 {
		return place{}, false
	}
	return place{p.file, p.file.units[i]}, true
}

// bases returns the names that follow a class's own in its header, less keywords, which are in lower case.
func (p place) bases() []string {
	words := wordsOf(p.file.text(p.file.between(p.Line, p.HeaderEnd)))
	return slices.DeleteFunc(words[slices.Index(words, p.Base())+1:], func(word string) bool { return word == strings.ToLower(word) })
}

// method returns a function of the file by its owner and name.
func (s *source) method(owner, name string) (place, bool) {
	for _, found := range s.named(name) {
		if found.Owner() == owner && found.IsFunction() {
			return found, true
		}
	}
	return place{}, false
}

// inherited returns the method of a name that a class gets from its nearest ancestor.
func (c *composer) inherited(class place, name string) (place, bool) {
	line := []place{class}
	for i := 0; i < len(line) && len(line) <= maxAncestors; i++ {
		for _, baseName := range line[i].bases() {
			base, ok := c.lookUp(line[i], baseName)
			if !ok || slices.Contains(line, base) {
				continue
			}
			wanted := name
			if name == class.Base() { // a constructor that bears its class's name
				wanted = baseName
			}
			if method, ok := base.file.method(base.Name, wanted); ok {
				return method, true
			}
			line = append(line, base)
		}
	}
	return place{}, false
}

// overrides returns the methods that stand in for one in the classes that derive directly from its class.
func (c *composer) overrides(method place) (found []place) {
	class, ok := method.class()
	if !ok {
		return nil
	}
	paths := c.definers(method.Base(), class.Base())
	if len(paths) > maxLookedUp {
		return nil
	}
	for _, name := range paths {
		file := c.open(name)
		if file == nil {
			continue
		}
		for _, other := range file.named(method.Base()) {
			if heir, ok := other.class(); ok && other != method && slices.Contains(heir.bases(), class.Base()) {
				found = append(found, other)
			}
		}
	}
	return found
}

func wordsOf(text string) (words []string) {
	data := []byte(text)
	for start, end := terms.Next(data, 0); start < end; start, end = terms.Next(data, end) {
		words = append(words, text[start:end])
	}
	return words
}
