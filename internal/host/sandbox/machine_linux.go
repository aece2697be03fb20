package sandbox

import (
	"fmt"
	"os/exec"
	"slices"

	"twa/internal/base/subpath"
)

// machine is what the system offers.
type machine struct {
	temporary  []string
	landlock   int // ABI version, 0 for none
	bubblewrap func(*rules) (program string, err error)
}

func thisMachine() machine {
	return machine{temporary: temporaryDirs(), landlock: landlockABI(), bubblewrap: findBubblewrap}
}

// choose returns how to start a command, or nil if there is no sandbox, and
// takes out of the rules what cannot be enforced.
func (m machine) choose(r *rules) (func(*exec.Cmd) error, Status) {
	var gaps []string
	r.hidden = slices.DeleteFunc(r.hidden, func(path string) bool {
		opened := slices.Contains(r.writable, path)
		if opened {
			gaps = append(gaps, "commands can read the keys in "+path+", which they may write to")
		}
		return opened
	})
	// Landlock only grants, and a grant covers all that lies beneath it.
	exposed := func(path string) bool { return subpath.WithinAny(path, r.writable) }
	hasLandlock := m.landlock >= abiRename
	start := func(cmd *exec.Cmd) error { return r.startUnderLandlock(cmd, m.landlock) }

	var missing error
	if m.landlock < abiTruncate || r.noNetwork || exposed(r.readOnly) || slices.ContainsFunc(present(r.hidden), exposed) {
		var program string
		if program, missing = m.bubblewrap(r); missing == nil {
			return func(cmd *exec.Cmd) error { return r.startUnderBubblewrap(cmd, program) }, Status{"bubblewrap", gaps}
		}
	}
	if !hasLandlock {
		return nil, r.unenforced(fmt.Sprintf("this kernel or container offers no usable Landlock and %v", missing))
	}
	if exposed(r.readOnly) {
		r.readOnly = ""
	}
	var open []string
	for _, path := range present(r.hidden) {
		if exposed(path) {
			open = append(open, "commands can read the keys in "+path+", which lies in a writable folder")
		}
	}
	r.hidden = slices.DeleteFunc(r.hidden, exposed)
	if open = append(open, m.landlockGaps(r.noNetwork)...); len(open) > 0 {
		gaps = slices.Concat(gaps, open, []string{missing.Error()})
	}
	return start, Status{"Landlock", gaps}
}

func (m machine) landlockGaps(noNetwork bool) []string {
	var gaps []string
	if m.landlock < abiTruncate {
		gaps = append(gaps, "commands can truncate any file")
	}
	switch {
	case noNetwork && m.landlock < abiTCP:
		gaps = append(gaps, openNetwork)
	case noNetwork:
		gaps = append(gaps, "of the network only plain TCP connections are blocked, those to localhost too")
	}
	return gaps
}
