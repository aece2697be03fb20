package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheKeyLeavesTheCommandLine(t *testing.T) {
	if os.Args[len(os.Args)-1] != "child" {
		child := exec.Command(os.Args[0], "-test.run="+t.Name(), "--", "--api-key", "first-key", "--api=second-key", "child")
		if out, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
		return
	}
	args := strings.Join(takeArguments(os.Args), " ")
	shown, _ := os.ReadFile("/proc/self/cmdline")
	if !strings.HasSuffix(args, "first-key --api=second-key child") || !strings.HasSuffix(string(shown), "*********\x00--api=**********\x00child\x00") {
		t.Errorf("twa has %q, and others see %q", args, shown)
	}
}
