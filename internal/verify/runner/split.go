package runner

import (
	"slices"
	"strings"

	"twa/internal/host/disk"
)

// Split is a changed file that holds tests, or declares them, although its name does not say so.
type Split struct {
	// Code is the change without its tests. Lines keep their numbers.
	Code disk.Change
	// NewTests is the file for the old code with the new tests, and OldTests for the new code with the old tests.
	NewTests, OldTests disk.State
}

// OnlyTests reports whether the change to the file leaves its code alone.
func (s Split) OnlyTests() bool {
	return slices.Equal(strings.Fields(s.Code.Before.Data), strings.Fields(s.Code.After.Data))
}

func allTests(change disk.Change) Split {
	return Split{Code: disk.Change{Path: change.Path}, NewTests: change.After, OldTests: change.Before}
}

// Splits returns those among the changes, by path. isTest tells the files that are tests by name.
func (p Project) Splits(changes []disk.Change, isTest func(file string) bool) map[string]Split {
	splits := map[string]Split{}
	changes = slices.DeleteFunc(slices.Clone(changes), func(change disk.Change) bool { return change.Before.IsLink() || change.After.IsLink() })
	p.splitRust(slices.DeleteFunc(slices.Clone(changes), func(change disk.Change) bool { return isTest(change.Path) }), splits)
	p.splitBuildFiles(changes, isTest, splits)
	splitJavaManifests(changes, splits)
	return splits
}

// With returns the file for one side's tests, and the other side's code.
func (s Split) With(newTests bool) disk.State {
	if newTests {
		return s.NewTests
	}
	return s.OldTests
}
