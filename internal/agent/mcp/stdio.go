package mcp

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/config"
	"twa/internal/host/child"
)

// program is a server that twa has started, and talks to over its standard streams.
type program struct {
	process *child.Process
	input   *os.File
	output  *io.PipeReader
}

func startProgram(server config.MCPServer, options Options) (*program, error) {
	dir := cmp.Or(server.Dir, options.Dir)
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("its folder: %w", err)
	}
	env := append(options.Environ(), "PWD="+dir)
	for name, value := range server.Env {
		env = append(env, name+"="+value)
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout := io.Pipe()
	process, err := child.Start(child.Command{
		Program: server.Command, Args: server.Args, Env: env, Dir: dir, Stdin: stdin, Stdout: &messagesOnly{to: stdout},
	})
	if err != nil {
		_ = input.Close()
		return nil, err
	}
	go func() {
		<-process.Exited()
		_ = stdout.Close()
	}()
	return &program{process, input, output}, nil
}

func (p *program) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: p.output, Writer: p.input}
}

// stop ends the server, by closing its input if that is enough. It returns the
// server's own account of why the connection is over, or else the reason given.
func (p *program) stop(reason error) error {
	_ = p.input.Close()
	_ = p.output.Close()
	select {
	case <-p.process.Exited():
	case <-time.After(grace):
	}
	p.process.Kill()
	if said := p.process.LastLines(); said != "" {
		return fmt.Errorf("%w: %s", errStopped, said)
	}
	return reason
}

// maxLine is the longest message that a server may send.
const maxLine = sdk.DefaultMaxLineLength

// messagesOnly passes on the lines that are protocol messages. Many servers
// also log to stdout, and one such line would end the connection.
type messagesOnly struct {
	to   io.Writer
	line []byte
}

func (m *messagesOnly) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		m.line = append(m.line, part...)
		if !bytes.HasSuffix(part, []byte("\n")) && len(m.line) <= maxLine {
			continue
		}
		line := bytes.TrimSpace(m.line)
		m.line = nil
		if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) {
			if _, err := m.to.Write(append(line, '\n')); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}
