//go:build !linux

package shell

import "syscall"

// processes stands for the shell's process group by its negative id, which is
// what kill takes. Without /proc the members are unknown.
func (j *job) processes() []Process {
	group := -j.cmd.Process.Pid
	if syscall.Kill(group, 0) != nil {
		return nil
	}
	return []Process{{PID: group, Name: "process group"}}
}
