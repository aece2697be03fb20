package jobs

import (
	"fmt"
	"testing"
)

func TestTheCauseIsNotThePointerToHelp(t *testing.T) {
	for _, cause := range []string{"docker: Error response from daemon: Mounts denied", "docker: invalid reference format"} {
		var tail Tail
		fmt.Fprintf(&tail, "Starting\n%s\n\nRun 'docker run --help' for more information\n", cause)
		if got := tail.Cause(); got != cause {
			t.Errorf("got %q, want %q", got, cause)
		}
	}
}
