package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
)

// Blobs reads blobs from a repository through one git process, which the first Read starts.
type Blobs struct {
	cmd     *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
	err     error // why the process did not start
}

// NewBlobs returns a reader for the repository around dir. It must be closed.
func NewBlobs(ctx context.Context, dir string) *Blobs {
	return &Blobs{cmd: Query(ctx, dir, "cat-file", "--batch")}
}

// Read returns the content of a blob.
func (b *Blobs) Read(id string) (string, error) {
	if b.answers == nil && b.err == nil {
		b.err = b.start()
	}
	if b.err != nil {
		return "", b.err
	}
	if _, err := fmt.Fprintln(b.ask, id); err != nil {
		return "", err
	}
	header, err := b.answers.ReadString('\n')
	if err != nil {
		return "", err
	}
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return "", fmt.Errorf("git has no blob %s", id)
	}
	data := make([]byte, size+len("\n"))
	_, err = io.ReadFull(b.answers, data)
	return string(data[:size]), err
}

func (b *Blobs) start() (err error) {
	if b.ask, err = b.cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := b.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	b.answers = bufio.NewReader(answers)
	return b.cmd.Start()
}

// Close ends the process, if there is one.
func (b *Blobs) Close() {
	if b.cmd.Process != nil {
		b.ask.Close()
		_ = b.cmd.Wait() // Read has reported whatever went wrong
	}
}
