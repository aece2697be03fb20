package lists

import "testing"

func TestSomeCountsOnlyWhatItLeavesOut(t *testing.T) {
	for limit, want := range map[int]string{1: "a, and 2 more", 2: "a, b, and 1 more", 3: "a, b, c", 4: "a, b, c"} {
		if got := Some([]string{"a", "b", "c"}, ", ", limit); got != want {
			t.Errorf("at most %d: %q, want %q", limit, got, want)
		}
	}
}
