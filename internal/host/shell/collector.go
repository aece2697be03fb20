package shell

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// collector reads a pipe or a terminal until its last writer is gone. It never
// stops earlier, since that would block or kill a server in the background.
type collector struct {
	source *os.File
	done   chan struct{}

	mu      sync.Mutex
	capture *capture        // nil discards
	renew   func() *capture // nil if only one result is wanted
	heard   time.Time
}

// collect starts reading source, which must be non-blocking, and closes it at
// its end. Unless repeated is set, output after the first take is discarded.
func collect(source *os.File, newCapture func() *capture, repeated bool) *collector {
	c := &collector{source: source, done: make(chan struct{}), capture: newCapture()}
	if repeated {
		c.renew = newCapture
	}
	go func() {
		defer close(c.done)
		defer source.Close()
		conn, err := source.SyscallConn()
		if err != nil {
			return
		}
		buffer := make([]byte, 64<<10)
		_ = conn.Read(func(fd uintptr) bool { return c.readAll(int(fd), buffer) }) // an error is an end too
	}()
	return c
}

// readAll reads what is there and reports whether that was the end.
func (c *collector) readAll(fd int, buffer []byte) (ended bool) {
	for {
		c.mu.Lock()
		n, err := c.read(fd, buffer)
		c.mu.Unlock()
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			return !errors.Is(err, unix.EAGAIN)
		}
	}
}

// read needs the lock, so that no bytes are ever between the pipe and the capture
// when a result is taken.
func (c *collector) read(fd int, buffer []byte) (int, error) {
	n, err := unix.Read(fd, buffer)
	if n > 0 && c.capture != nil {
		c.capture.write(buffer[:n])
		c.heard = time.Now()
	}
	return n, err
}

// settle waits for the end of the output, but no longer than limit.
func (c *collector) settle(limit time.Duration) {
	select {
	case <-c.done:
	case <-time.After(limit):
	}
}

// lastHeard returns when output last came.
func (c *collector) lastHeard() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heard
}

// take moves everything written so far into result.
func (c *collector) take(result *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn, err := c.source.SyscallConn(); err == nil {
		_ = conn.Control(c.catchUp) // fails only if the source was read to its end
	}
	c.capture.finish(result)
	c.capture = nil
	if c.renew != nil {
		c.capture = c.renew()
	}
}

// catchUp reads what the reading goroutine has not reached yet, which is at
// most the largest size of a pipe.
func (c *collector) catchUp(fd uintptr) {
	buffer := make([]byte, 64<<10)
	for left := 1 << 20; left > 0; {
		n, _ := c.read(int(fd), buffer)
		if n <= 0 {
			return
		}
		left -= n
	}
}
