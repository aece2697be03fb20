//go:build !linux

package sandbox

import "os/exec"

type machine struct{ temporary []string }

func thisMachine() machine { return machine{temporary: temporaryDirs()} }

func (machine) choose(r *rules) (func(*exec.Cmd) error, Status) {
	return nil, r.unenforced("twa has one only on Linux")
}
