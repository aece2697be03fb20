// Package child runs a server as a process that cannot outlive twa.
package child

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// lifelineScript becomes the program, after leaving behind a watcher that kills
// their process group when descriptor 3 ends. The kernel closes twa's end of
// that pipe however twa dies, on any Unix.
const lifelineScript = `(read -r _ <&3; kill -s KILL -- "-$$") >/dev/null 2>&1 &
exec "$@" 3<&-`

// Command is a program to start. Only Program is required.
type Command struct {
	Program string
	Args    []string
	Env     []string // nil is twa's own
	Dir     string

	Stdin  io.Reader
	Stdout io.Writer // nil keeps it for LastLines, with stderr

	// Launch, if set, takes the place of exec.Cmd.Start, as a sandbox does.
	Launch func(*exec.Cmd) error
}

// Process is a started Command.
type Process struct {
	lifeline *os.File
	exited   chan struct{}
	output   tail
}

// Start starts a command. The caller must Kill it, even after it has exited.
func Start(command Command) (*Process, error) {
	childEnd, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	p := &Process{lifeline: lifeline, exited: make(chan struct{})}

	cmd := exec.Command("/bin/sh", append([]string{"-c", lifelineScript, "sh", command.Program}, command.Args...)...)
	cmd.Env, cmd.Dir = command.Env, command.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = command.Stdin, cmp.Or[io.Writer](command.Stdout, &p.output), &p.output
	cmd.ExtraFiles = []*os.File{childEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // which also spares it the Ctrl+C that ends one turn of a chat
	cmd.WaitDelay = time.Second                           // its own children may keep its output open
	if command.Launch == nil {
		command.Launch = (*exec.Cmd).Start
	}
	if err := command.Launch(cmd); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // its output says more than its status
		close(p.exited)
	}()
	return p, nil
}

// Exited is closed once the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Kill ends the program and its process group, and waits for the program.
func (p *Process) Kill() {
	_ = p.lifeline.Close()
	<-p.exited
}

// LastLines waits for the program to end, and returns the last that it printed.
func (p *Process) LastLines() string {
	const count = 6
	<-p.exited
	lines := strings.Split(strings.TrimSpace(string(p.output)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const size = 4096
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-size):]
	return len(p), nil
}
