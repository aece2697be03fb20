package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"twa/internal/base/subpath"
)

// findBubblewrap tries bubblewrap with these very rules, since containers and
// some distributions forbid the namespaces that it needs.
func findBubblewrap(r *rules) (string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bubblewrap is not installed")
	}
	use := [2]any{program, r.noNetwork}
	if _, ok := bubblewrapWorks.Load(use); ok {
		return program, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	probe := exec.CommandContext(ctx, program, append(r.bubblewrapArgs(), "/bin/sh", "-c", ":")...)
	probe.Env = []string{}
	if out, err := probe.CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimPrefix(string(out), "bwrap: "), "\n")
		return "", fmt.Errorf("bubblewrap cannot run here (%s)", cmp.Or(reason, err.Error()))
	}
	bubblewrapWorks.Store(use, true)
	return program, nil
}

// bubblewrapWorks holds the trials that passed, since a batch opens many sandboxes.
var bubblewrapWorks sync.Map

func (r *rules) startUnderBubblewrap(cmd *exec.Cmd, program string) error {
	cmd.Args = slices.Concat([]string{program}, r.bubblewrapArgs(), []string{cmd.Path}, cmd.Args[1:])
	cmd.Path = program
	return cmd.Start()
}

// bubblewrapArgs keeps the process namespace, so that a server outlives the
// command that started it and a later command can stop it.
func (r *rules) bubblewrapArgs() []string {
	args := []string{"--ro-bind", "/", "/"}
	writable, hidden := present(r.writable), present(r.hidden)
	mounts := slices.Concat(writable, hidden)
	for _, path := range hidden { // a mount point cannot be renamed, and so uncovered for the next command
		for dir := filepath.Dir(path); dir != "/" && subpath.WithinAny(dir, writable); dir = filepath.Dir(dir) {
			mounts = append(mounts, dir)
		}
	}
	if r.readOnly != "" {
		mounts = append(mounts, r.readOnly)
	}
	slices.Sort(mounts) // outer before inner
	for _, path := range slices.Compact(mounts) {
		switch {
		case path == r.readOnly:
			args = append(args, "--ro-bind", path, path)
		case !slices.Contains(hidden, path):
			args = append(args, "--bind", path, path)
		case isDir(path):
			args = append(args, "--tmpfs", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	for _, path := range hidden {
		args = append(args, "--remount-ro", path)
	}
	args = append(args, "--dev", "/dev")
	for _, path := range append(sharedDevices(), writable...) {
		if subpath.Within(path, "/dev") {
			args = append(args, "--dev-bind-try", path, path)
		}
	}
	if r.noNetwork {
		args = append(args, "--unshare-net")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--cap-drop", "ALL")
		for name := range keptCapabilities() {
			args = append(args, "--cap-add", name)
		}
	}
	return append(args, "--")
}
