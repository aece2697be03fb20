package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
)

// rustMix gives changed files the code of one side, and the inline tests and doc examples of the other.
type rustMix struct {
	code, tests map[string]disk.State
	mixed       map[string]disk.State
}

func mixRust(code, tests map[string]disk.State) map[string]disk.State {
	m := rustMix{code, tests, map[string]disk.State{}}
	for file, state := range code {
		if state.Exists {
			state.Data = joinItems(m.block(parseRust(state.Data), parseRust(tests[file].Data), childFolder(file)))
			m.mixed[file] = state
		}
	}
	return m.mixed
}

// childFolder is where the files of a file's modules lie.
func childFolder(file string) string {
	if slices.Contains([]string{"lib.rs", "main.rs", "mod.rs"}, path.Base(file)) {
		return path.Dir(file)
	}
	return strings.TrimSuffix(file, ".rs")
}

func (i rustItem) hasExample() bool { return strings.Contains(i.docs, "```") }

// block mixes two lists of items. What both have keeps its place, on which macros depend.
func (m rustMix) block(code, tests []rustItem, dir string) (mixed []rustItem) {
	type key struct {
		kind, name, attributes string
		isTest                 bool
	}
	keyOf := func(item rustItem) key {
		if item.isTest() && item.kind != "fn" && item.kind != "mod" {
			return key{item.kind, item.name, item.attributes, true}
		}
		return key{item.kind, item.name, "", item.isTest()}
	}
	places, used := map[key][]int{}, map[int]bool{}
	for i, item := range tests {
		places[keyOf(item)] = append(places[keyOf(item)], i)
	}
	for _, item := range code {
		var other rustItem
		if found := places[keyOf(item)]; len(found) > 0 {
			other, used[found[0]], places[keyOf(item)] = tests[found[0]], true, found[1:]
		}
		mixed = append(mixed, m.item(item, other, dir))
	}
	for i, item := range tests {
		if !used[i] && item.kind != "//!" {
			mixed = append(mixed, rustItem{head: m.testsOf(item, dir)})
		}
	}
	return mixed
}

func (m rustMix) item(code, tests rustItem, dir string) rustItem {
	if code.isTest() && code.kind != "//!" {
		return tests
	}
	if code.docs != tests.docs && (code.hasExample() || tests.hasExample()) {
		code.docs = "\n" + tests.docs
		if tests.docs == "" && code.kind != "//!" {
			code.docs = "/// This keeps the missing_docs lint quiet.\n"
		}
	}
	if code.isBlock {
		code.members = m.block(code.members, tests.members, path.Join(dir, code.name))
	}
	return code
}

// testsOf returns the tests in an item that the code lacks, in a frame that keeps their names.
func (m rustMix) testsOf(item rustItem, dir string) string {
	const onlyForTests = "\n#[cfg(any(test, doctest))]\n"
	switch {
	case item.isTest():
		return "\n" + item.String() + "\n"
	case item.kind == "mod" && item.isBlock:
		if inner := joinItems(m.block(nil, item.members, path.Join(dir, item.name))); inner != "" {
			return onlyForTests + item.attributes + "mod " + item.name + " {" + inner + "}\n"
		}
	case item.kind == "mod":
		if m.addFile(path.Join(dir, item.name)+".rs") || m.addFile(path.Join(dir, item.name, "mod.rs")) {
			return onlyForTests + item.attributes + "mod " + item.name + ";\n"
		}
	case item.hasExample() && slices.Contains([]string{"fn", "struct", "enum", "trait", "macro_rules"}, item.kind):
		return "\n" + item.docs + "#[cfg(doctest)]\nfn " + item.name + "() {}\n"
	}
	return ""
}

// addFile reports whether a module that the code lacks has tests, and if so makes a file of them.
func (m rustMix) addFile(file string) bool {
	state := m.tests[file]
	if !state.Exists || m.code[file].Exists {
		return false
	}
	if state.Data = joinItems(m.block(nil, parseRust(state.Data), childFolder(file))); state.Data != "" {
		m.mixed[file] = state
	}
	return state.Data != ""
}

// withoutRustTests leaves empty lines in the place of tests.
func withoutRustTests(items []rustItem) []rustItem {
	for i, item := range items {
		if items[i].members = withoutRustTests(item.members); item.isTest() && item.kind != "//!" {
			items[i] = rustItem{space: strings.Repeat("\n", strings.Count(item.String(), "\n"))}
		}
	}
	return items
}

// declarations returns the `mod` items that lead from a crate's root to a file, innermost first.
func (p Project) declarations(file string) (found []rustItem) {
	for dir := childFolder(file); dir != "." && !p.has(path.Join(dir, "Cargo.toml")); dir = path.Dir(dir) {
		parent := path.Dir(dir)
		for _, name := range []string{parent + ".rs", parent + "/mod.rs", parent + "/lib.rs", parent + "/main.rs"} {
			found = append(found, lists.Keep(parseRust(p.read(name)), func(item rustItem) bool {
				return item.kind == "mod" && item.name == path.Base(dir)
			})...)
		}
	}
	return found
}

func (p Project) splitRust(changes []disk.Change, splits map[string]Split) {
	before, after := map[string]disk.State{}, map[string]disk.State{}
	for _, change := range changes {
		switch {
		case path.Base(change.Path) == "Cargo.toml":
			splitCargoManifest(change, splits)
		case !hasEnding(change.Path, ".rs"):
		case slices.ContainsFunc(p.declarations(change.Path), rustItem.isTest) || parseRust(change.After.Data)[0].isTest():
			splits[change.Path] = allTests(change)
		default:
			before[change.Path], after[change.Path] = change.Before, change.After
		}
	}
	newTests, oldTests := mixRust(before, after), mixRust(after, before)
	for file := range before {
		code := disk.Change{Path: file, Before: before[file], After: after[file]}
		for _, state := range []*disk.State{&code.Before, &code.After} {
			state.Data = joinItems(withoutRustTests(parseRust(state.Data)))
		}
		if newTests[file] != before[file] || oldTests[file] != after[file] || code.After != after[file] {
			splits[file] = Split{Code: code, NewTests: newTests[file], OldTests: oldTests[file]}
		}
	}
}

// splitCargoManifest lends the old code the new tests' dependencies, lest they fail for want of them.
func splitCargoManifest(change disk.Change, splits map[string]Split) {
	sections := func(state disk.State) (dev, others []string) {
		return lists.Split(tomlSections(state.Data), func(section string) bool {
			header, _, _ := strings.Cut(section, "\n")
			return lists.AnyIn(header, []string{"dev-dependencies", "[workspace.dependencies"})
		})
	}
	oldDev, oldOthers := sections(change.Before)
	if newDev, _ := sections(change.After); change.Before.Exists && change.After.Exists && !slices.Equal(oldDev, newDev) {
		lent := change.Before
		lent.Data = strings.Join(append(oldOthers, newDev...), "\n")
		splits[change.Path] = Split{Code: change, NewTests: lent, OldTests: change.After}
	}
}
