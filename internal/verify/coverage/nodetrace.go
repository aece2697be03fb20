package coverage

import "slices"

// trace is what one JavaScript process did with one source file.
type trace struct {
	points    []point
	functions []function
}

// point is some code on a line.
type point struct {
	line  int
	state State
}

type span struct{ Start, End position }

func (s span) holds(p position) bool { return s.Start.compare(p) <= 0 && p.compare(s.End) <= 0 }

type function struct {
	span
	named, called bool
}

// markIn records a loaded file. A line has got as far as any of its code, unless it holds
// a function that was never called: to define that function, the rest of the line has run.
func (t trace) markIn(files Files, path string) {
	lines := map[int]State{}
	for _, p := range t.points {
		lines[p.line] = max(lines[p.line], p.state)
	}
	for _, f := range t.functions {
		if f.called {
			lines[f.End.Line] = Ran // its other lines may all hold idle callbacks
		}
	}
	for _, f := range t.functions {
		if f.called {
			continue
		}
		first := f.Start.Line
		if t.sharesLineWithCaller(f) {
			first++
		}
		for line := first; line <= f.End.Line; line++ {
			if lines[line] != 0 {
				lines[line] = Missed
			}
		}
	}
	files[path] = File{Loaded: true, Lines: files[path].Lines}
	for line, state := range lines {
		if state != 0 {
			files.Mark(path, line, state)
		}
	}
}

// sharesLineWithCaller recognises the inner function of `all = xs => xs.map(x => …)`, once the outer has run.
func (t trace) sharesLineWithCaller(f function) bool {
	return !f.named && slices.ContainsFunc(t.functions, func(outer function) bool {
		return outer.called && outer.Start.Line == f.Start.Line && outer.holds(f.Start)
	})
}
