package shell

import (
	"context"
	"os"

	"twa/internal/host/child"
	"twa/internal/text/script"
)

// Serve starts a program that twa talks to over its standard streams. It is
// approved and confined like any command. The caller must Kill it.
func (s *Shell) Serve(ctx context.Context, command []string, stdin, stdout *os.File) (*child.Process, error) {
	if err := s.admit(ctx, Command{Text: script.Join(command...), Server: true}); err != nil {
		return nil, err
	}
	return child.Start(child.Command{
		Program: command[0], Args: command[1:], Dir: s.opts.Dir, Env: s.environment(s.opts.Dir, Command{}),
		Stdin: stdin, Stdout: stdout, Launch: s.opts.Sandbox.Start,
	})
}
