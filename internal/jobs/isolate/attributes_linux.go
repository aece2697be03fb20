package isolate

import "syscall"

// attributes has the kernel stop the process if twa is killed, so that no agent spends unwatched.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
}
