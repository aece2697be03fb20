package jobs

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"twa/internal/view/term"
)

func TestAPlainScreenNamesEachLongWaitOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines strings.Builder
		screen := NewScreen(io.Discard, &lines)
		screen.Working("quick", "setting up", 0)
		screen.Working("slow", "setting up", 0)
		time.Sleep(term.PlainPatience - time.Second)
		screen.Ended("quick", Bill{})
		screen.Working("slow", "checking the commit", 0)
		time.Sleep(3 * term.PlainPatience)
		screen.Working("slow", "checking attempt 1", 0)
		time.Sleep(3 * term.PlainPatience)
		screen.Ended("slow", Bill{})
		if want := "… slow: checking the commit\n… slow: checking attempt 1\n"; lines.String() != want {
			t.Errorf("got %q, want %q", lines.String(), want)
		}
	})
}
