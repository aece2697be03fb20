package coverage

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

func TestAWrapperAroundAFileIsItsTopLevel(t *testing.T) {
	// (()=>{const f=name(a=>a);const n=1})() with one statement from each line of the source
	var wrapped v8Script
	if err := json.Unmarshal([]byte(`{"functions": [{"ranges": [{"endOffset": 38, "count": 1}]},
		{"ranges": [{"startOffset": 1, "endOffset": 35, "count": 1}]}, {"ranges": [{"startOffset": 19, "endOffset": 23}]}]}`), &wrapped); err != nil {
		t.Fatal(err)
	}
	files := Files{}
	wrapped.trace([]anchor{{6, position{1, 0}}, {19, position{1, 10}}, {25, position{2, 0}}}).markIn(files, "a.ts")
	if got, want := files["a.ts"].Lines, (map[int]State{1: Missed, 2: TopLevel}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNumbersOfASourceMap(t *testing.T) {
	if got, want := decodeVLQ("ACDgB2Hx+B"), []int{0, 1, -1, 16, 123, -1000}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
