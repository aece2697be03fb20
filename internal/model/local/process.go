package local

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// lifelineScript becomes the program, after leaving behind a watcher that kills
// their process group when descriptor 3 ends. The kernel closes twa's end of
// that pipe however twa dies, on any Unix.
const lifelineScript = `(read -r _ <&3; kill -s KILL -- "-$$") >/dev/null 2>&1 &
exec "$@" 3<&-`

// process is a child that cannot outlive twa.
type process struct {
	lifeline *os.File
	exited   chan struct{}
	output   tail // may be read once exited is closed
}

func startProcess(program string, args []string, variable string) (*process, error) {
	childEnd, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	p := &process{lifeline: lifeline, exited: make(chan struct{})}

	cmd := exec.Command("/bin/sh", append([]string{"-c", lifelineScript, "sh", program}, args...)...)
	cmd.Env = append(os.Environ(), variable)
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	cmd.ExtraFiles = []*os.File{childEnd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // which also spares it the Ctrl+C that ends one turn of a chat
	if err := cmd.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // its output says more than its status
		close(p.exited)
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.lifeline.Close()
	<-p.exited
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const size = 4096
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-size):]
	return len(p), nil
}

func (t *tail) lastLines() string {
	const count = 6
	lines := strings.Split(strings.TrimSpace(string(*t)), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
