// Package coverage finds out which lines a command runs, with what each
// language brings along, so that the user installs nothing.
package coverage

import "twa/internal/code/syntax"

// Watch names the files to measure, relative to the project's root, and the
// lines that matter in each. No ranges means all lines. A probe may report more.
type Watch map[string][]syntax.Range

// State is what is known of a line that holds code.
type State uint8

// The states, from least to most.
const (
	Missed   State = iota + 1
	TopLevel       // it ran as its file was loaded, outside any function
	Ran            // it ran in a function
)

// File is what a command did with one source file.
type File struct {
	// Loaded says that the file was imported, or compiled into what ran.
	Loaded bool
	Lines  map[int]State
}

// Files has an entry for each watched file that a probe would have seen, loaded
// or not. Of a file without an entry nothing is known.
type Files map[string]File

// Mark records that a file was loaded, and that a line got at least as far as state.
func (f Files) Mark(path string, line int, state State) {
	file := f[path]
	if file.Lines == nil {
		file = File{Loaded: true, Lines: map[int]State{}}
		f[path] = file
	}
	file.Lines[line] = max(file.Lines[line], state)
}

// Merge returns all that any of the measurements saw.
func Merge(all ...Files) Files {
	merged := Files{}
	for _, files := range all {
		for path, file := range files {
			merged[path] = File{merged[path].Loaded || file.Loaded, merged[path].Lines}
			for line, state := range file.Lines {
				merged.Mark(path, line, state)
			}
		}
	}
	return merged
}

// Executed returns the lines that ran.
func (f Files) Executed() Lines {
	lines := Lines{}
	for path, file := range f {
		for number, state := range file.Lines {
			if state > Missed {
				lines[Line{path, number}] = true
			}
		}
	}
	return lines
}

// Probe measures one command.
type Probe struct {
	// Root is the tree in which the command runs, and Dir an empty folder outside it.
	Root, Dir string
	Watch     Watch
}
