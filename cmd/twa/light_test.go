package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Temporal would make twa larger, and slower to start.
func TestOnlyTheFleetLinksTemporal(t *testing.T) {
	for program, want := range map[string]bool{".": false, "../twa-fleet": true} {
		packages, err := exec.Command("go", "list", "-deps", program).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, packages)
		}
		if got := strings.Contains(string(packages), "go.temporal.io/"); got != want {
			t.Errorf("%s links Temporal: %v", program, got)
		}
	}
}
