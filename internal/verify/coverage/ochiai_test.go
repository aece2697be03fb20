package coverage

import (
	"maps"
	"testing"
)

func TestOchiai(t *testing.T) {
	fault, shared, imported, innocent := Line{"a.py", 1}, Line{"a.py", 2}, Line{"a.py", 3}, Line{"a.py", 4}
	runs := []Run{{Failed: true, Lines: Lines{fault: true, shared: true, imported: true}}, {Setup: true, Lines: Lines{imported: true}}}
	for i := range 15 {
		runs = append(runs, Run{Lines: Lines{innocent: true}})
		if i < 3 {
			runs[len(runs)-1].Lines[shared] = true
		}
	}
	if got, want := Ochiai(runs), (map[Line]float64{fault: 1, shared: 0.5, imported: 0.25}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
