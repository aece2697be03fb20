package coverage

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
)

// istanbulFile is an entry of coverage-final.json. S and F count the runs of its statements and functions.
type istanbulFile struct {
	StatementMap map[string]span
	FnMap        map[string]struct {
		Name string
		Loc  span
	}
	S, F map[string]int
}

// ReadIstanbul returns the watched files in a report of Jest's or Vitest's. They list the
// files that no test loaded too, so one that is missing was left out by the project's settings.
func (p Probe) ReadIstanbul(report string) Files {
	var entries map[string]istanbulFile
	data, _ := os.ReadFile(report)
	if json.Unmarshal(data, &entries) != nil {
		return nil
	}
	files := Files{}
	for name, entry := range entries {
		file := p.watchedAt(name)
		if file == "" {
			continue
		}
		if t, loaded := entry.trace(); loaded {
			t.markIn(files, file)
		} else {
			files[file] = File{}
		}
	}
	return files
}

func (e istanbulFile) trace() (t trace, loaded bool) {
	for key, f := range e.FnMap {
		if f.Name == "(empty-report)" { // Vitest's stand-in for a file that was not loaded
			return t, false
		}
		if f.Loc.End.Column == 0 { // null, after a source map, for the end of the line
			f.Loc.End.Column = math.MaxInt32
		}
		t.functions = append(t.functions, function{f.Loc, !strings.HasPrefix(f.Name, "(anonymous"), e.F[key] > 0})
		loaded = loaded || e.F[key] > 0
	}
	for key, statement := range e.StatementMap {
		state := Missed
		if e.S[key] > 0 {
			state, loaded = TopLevel, true
			if slices.ContainsFunc(t.functions, func(f function) bool { return f.holds(statement.Start) }) {
				state = Ran
			}
		}
		t.points = append(t.points, point{statement.Start.Line, state})
	}
	for _, f := range t.functions { // a function's last line may hold no statement
		if !f.called {
			t.points = append(t.points, point{f.Start.Line, Missed}, point{f.End.Line, Missed})
		}
	}
	return t, loaded
}
