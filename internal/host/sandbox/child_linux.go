package sandbox

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// childName is the name under which twa starts itself to confine a command.
// The ruleset's descriptor, the program and its arguments follow.
const childName = "twa-sandbox"

// Landlock confines the caller for good, so it takes a process between twa and
// the command. Doing this in init makes it work in every binary that links the
// package, tests included, and keeps it on one thread.
func init() {
	if len(os.Args) > 3 && os.Args[0] == childName {
		err := confineAndExec(os.Args[1], os.Args[2], os.Args[3:])
		fmt.Fprintln(os.Stderr, "twa: the sandbox could not start the command:", err)
		os.Exit(126)
	}
}

// confineAndExec returns only if it fails.
func confineAndExec(ruleset, program string, args []string) error {
	fd, err := strconv.Atoi(ruleset)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("giving up privileges: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("giving up capabilities: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(fd), 0, 0); errno != 0 {
		return fmt.Errorf("applying Landlock: %w", errno)
	}
	unix.Close(fd)
	return unix.Exec(program, args, os.Environ())
}

// keptCapabilities are what root needs for ordinary work with files and
// processes. Others would let it read twa's environment in /proc, or mount.
func keptCapabilities() map[string]uint {
	return map[string]uint{
		"CAP_CHOWN": unix.CAP_CHOWN, "CAP_DAC_OVERRIDE": unix.CAP_DAC_OVERRIDE, "CAP_FOWNER": unix.CAP_FOWNER,
		"CAP_FSETID": unix.CAP_FSETID, "CAP_KILL": unix.CAP_KILL, "CAP_SETGID": unix.CAP_SETGID,
		"CAP_SETUID": unix.CAP_SETUID, "CAP_NET_BIND_SERVICE": unix.CAP_NET_BIND_SERVICE,
	}
}

// dropCapabilities lasts across exec, even for root, once no_new_privs is set.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	var kept uint32
	for _, bit := range keptCapabilities() {
		kept |= 1 << bit
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & kept, Permitted: sets[0].Permitted & kept}}
	return unix.Capset(&header, &sets[0])
}
