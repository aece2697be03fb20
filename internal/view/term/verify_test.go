package term

import (
	"strings"
	"testing"

	"twa/internal/runlog"
)

func TestAVerdictsNotesFitTheScreen(t *testing.T) {
	for _, line := range (Style{Width: 40}).Verification(runlog.Verification{Notes: []string{strings.Repeat("a ", 60)}}) {
		if Width(line) > 40 {
			t.Errorf("%q is too wide", line)
		}
	}
}
