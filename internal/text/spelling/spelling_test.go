package spelling

import (
	"path"
	"slices"
	"testing"
)

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", "abc"}: 3, {"demo", "demo"}: 0, {"dmeo", "demo"}: 1, {"bnch", "bench"}: 1, {"kitten", "sitting"}: 3,
	} {
		if got := Distance(pair[0], pair[1]); got != want || Distance(pair[1], pair[0]) != want {
			t.Errorf("Distance(%q) = %d, want %d", pair, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"step_limit", "cost_limit", "tool", "edit"}
	for word, want := range map[string][]string{"Step-Limt": {"step_limit"}, "eidt": {"edit"}, "test": nil} {
		if got := Nearest(word, names); !slices.Equal(got, want) {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
	got := NearestBy("lib/utils", []string{"app/util", "tests/utils", "libs/utils", "lib/main"}, path.Base)
	if want := []string{"libs/utils", "tests/utils", "app/util"}; !slices.Equal(got, want) {
		t.Errorf("NearestBy = %q, want %q", got, want)
	}
}
