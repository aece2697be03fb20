package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strings"
)

// Objects reads objects from a repository through one git process, which the first
// read starts. It is not safe for concurrent use.
type Objects struct {
	cmd     *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
	err     error // why the process did not start
}

// Objects returns a reader, which must be closed.
func (r Repo) Objects(ctx context.Context) *Objects {
	return &Objects{cmd: r.Command(ctx, "cat-file", "--batch")}
}

// Read returns the content of an object.
func (o *Objects) Read(name string) (string, error) {
	var content strings.Builder
	err := o.Copy(&content, name, math.MaxInt64)
	return content.String(), err
}

// Copy writes the content of an object to w, up to limit bytes.
func (o *Objects) Copy(w io.Writer, name string, limit int64) error {
	if o.answers == nil && o.err == nil {
		o.err = o.start()
	}
	if o.err != nil {
		return o.err
	}
	if _, err := fmt.Fprintln(o.ask, name); err != nil {
		return err
	}
	header, err := o.answers.ReadString('\n')
	if err != nil {
		return err
	}
	var id, kind string
	var size int64
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
		return fmt.Errorf("git has no object %s", name)
	}
	kept, err := io.CopyN(w, o.answers, min(size, limit))
	if err == nil {
		_, err = o.answers.Discard(int(size-kept) + len("\n"))
	}
	return err
}

func (o *Objects) start() (err error) {
	if o.ask, err = o.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := o.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	o.answers = bufio.NewReaderSize(answers, 64<<10)
	return o.cmd.Start()
}

// Close ends the process, if there is one.
func (o *Objects) Close() {
	if o.cmd.Process != nil {
		o.ask.Close()
		_ = o.cmd.Wait() // Copy has reported whatever went wrong
	}
}
