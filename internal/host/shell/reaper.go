package shell

import (
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

//go:embed reaper.sh
var reaperScript string

// reaper is a small process that ends a Shell's commands if twa dies without
// closing it, as after kill -9. The zero value has not started.
type reaper struct {
	mu     sync.Mutex
	cmd    *exec.Cmd
	pipe   io.Writer
	groups []string
}

// start does nothing if the reaper is running. Mark is how the marks of all jobs begin.
func (r *reaper) start(mark string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		return nil
	}
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "twa-reaper", mark)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to twa's group
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		r.cmd, r.pipe = cmd, pipe
	}
	return err
}

// watch adds a process group until forget is called. That must be soon after
// its leader has exited, since the id may then go to a stranger.
func (r *reaper) watch(leader int) (forget func()) {
	group := fmt.Sprint(-leader)
	r.update(func() { r.groups = append(r.groups, group) })
	return func() {
		r.update(func() { r.groups = slices.DeleteFunc(r.groups, func(g string) bool { return g == group }) })
	}
}

// removeOnDeath names the folder that must not outlive twa, or none if dir is empty.
func (r *reaper) removeOnDeath(dir string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = fmt.Fprintln(r.pipe, "="+dir) // without the reaper, the next Shell to close removes it
}

func (r *reaper) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	_, _ = fmt.Fprintln(r.pipe, strings.Join(r.groups, " ")) // commands still work if someone has killed the reaper
}

// dismiss ends a reaper whose Shell has cleaned up by itself.
func (r *reaper) dismiss() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cmd != nil {
		_ = r.cmd.Process.Kill()
		_ = r.cmd.Wait()
		r.cmd = nil
	}
}
