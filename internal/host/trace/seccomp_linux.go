//go:build amd64 || arm64

package trace

import (
	"errors"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif: a call that waits for twa's answer.
type notification struct {
	id         uint64
	thread, _  uint32
	call, _, _ uint32
	_          uint32
	args       [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id, _ uint64
	errno int32
	flags uint32
}

// startTraced starts the process from a thread of its own, whose filter it inherits.
// A filter cannot be removed, so the goroutine ends without unlocking the thread, which ends that too.
func (t *Trace) startTraced(start func() error) error {
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the main thread never ends
			defer runtime.UnlockOSThread()
			started <- t.startTraced(start)
			return
		}
		if listener, ok := installFilter(); ok {
			go func() {
				var serving sync.WaitGroup
				serving.Go(func() { t.serve(listener, &serving) })
				serving.Wait()
				unix.Close(listener)
			}()
		} else {
			t.loseTrack()
		}
		started <- start()
	}()
	return <-started
}

// installFilter fails before Linux 5.19, and where another program listens already, as an outer twa does.
func installFilter() (listener int, ok bool) {
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return 0, false
	}
	code := filter()
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV // a signal does not fail a call that twa is dealing with
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, false
	}
	// Where the kernel knows this flag, the command and twa hand one processor to each other.
	_ = unix.IoctlSetInt(int(fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return int(fd), true
}

// filter returns the BPF program that picks the calls, over the kernel's struct seccomp_data.
func filter() []unix.SockFilter {
	const numberAt, architectureAt, argumentsAt = 0, 4, 16
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	skipUnless := func(test uint16, value uint32, count uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: count}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	code := []unix.SockFilter{
		load(architectureAt), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: architecture, Jt: 1}, allow, load(numberAt),
	}
	for number, c := range calls() {
		if c.openFlags == 0 {
			code = append(code, skipUnless(unix.BPF_JEQ, number, 1), notify)
		} else {
			code = append(code, skipUnless(unix.BPF_JEQ, number, 4),
				load(argumentsAt+8*c.openFlags), skipUnless(unix.BPF_JSET, writingFlags, 1), notify, allow)
		}
	}
	return append(code, allow)
}

// serve answers calls until the last process that has the filter is gone. If one is slow, another goroutine
// takes over: until a call is received, a signal can fail it with EINTR, which few programs expect of a file.
func (t *Trace) serve(listener int, serving *sync.WaitGroup) {
	const slow = 2 * time.Millisecond
	for {
		n, ok := receive(listener)
		if !ok {
			return
		}
		serving.Add(1)
		successor := time.AfterFunc(slow, func() {
			defer serving.Done()
			t.serve(listener, serving)
		})
		allowed := calls()[n.call].admit(t, n)
		replaced := !successor.Stop()
		if answer(listener, n, allowed); replaced {
			return
		}
		serving.Done()
	}
}

func receive(listener int) (n notification, ok bool) {
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) || ready[0].Revents == unix.POLLERR {
			continue // either comes of a signal to twa
		} else if ready[0].Revents&unix.POLLIN == 0 {
			return n, false
		}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		if errno == 0 { // otherwise the caller was interrupted
			return n, true
		}
	}
}

func answer(listener int, n notification, allowed bool) {
	r := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if !allowed {
		r = response{id: n.id, errno: -int32(unix.EPERM)}
	}
	for errno := unix.EINTR; errno == unix.EINTR; {
		_, _, errno = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
	}
}
