package shell

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"twa/internal/host/git"
	"twa/internal/text/script"
)

// keyAgents let git sign and log in with keys that the sandbox hides. An agent runs
// outside it and uses a key on request, so no command has to read one.
type keyAgents struct {
	once sync.Once
	env  []string
	stop func()
}

// agentEnvironment starts the agents on first use, and returns the variables that lead to them.
// If one cannot start, git fails as it would have, and the sandbox explains why.
func (s *Shell) agentEnvironment() []string {
	s.agents.once.Do(func() {
		ctx, cancel := context.WithTimeout(s.closing, 10*time.Second)
		defer cancel()
		s.agents.env = append(s.startSSHAgent(ctx), s.startGPGAgent(ctx)...)
	})
	return s.agents.env
}

// sshAgentScript runs under ssh-agent, loads the keys that have no passphrase, and ends the agent when twa's pipe closes.
// Without such a key it ends at once, so as not to hide the agent into which the user may yet load one.
const sshAgentScript = `ssh-add -q "$@" </dev/null; ssh-add -l >/dev/null && echo "$SSH_AUTH_SOCK" && read -r _
kill "$SSH_AGENT_PID"`

// startSSHAgent does nothing if the user's own agent has a key.
func (s *Shell) startSSHAgent(ctx context.Context) []string {
	keys := s.opts.Sandbox.HiddenSSHKeys()
	if len(keys) == 0 || os.Getenv("SSH_AUTH_SOCK") != "" && exec.CommandContext(ctx, "ssh-add", "-l").Run() == nil {
		return nil
	}
	cmd := exec.Command("ssh-agent", append([]string{"/bin/sh", "-c", sshAgentScript, "sh"}, keys...)...)
	cmd.Env = slices.Concat(s.Environ(), unattended)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // without a terminal, nothing asks for a passphrase
	var output io.Reader
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		output, err = cmd.StdoutPipe()
	}
	if err != nil || cmd.Start() != nil {
		return nil
	}
	s.agents.stop = func() {
		_ = lifeline.Close()
		_ = cmd.Wait() // nothing depends on how it ended
	}
	socket, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return nil
	}
	return []string{"SSH_AUTH_SOCK=" + strings.TrimSuffix(socket, "\n")}
}

// startGPGAgent starts the user's own agent, as their gpg would, if they sign with git.
// It also tells git's gpg to take no locks, since that cannot write in its folder.
func (s *Shell) startGPGAgent(ctx context.Context) []string {
	if !s.opts.Sandbox.HidesGPGKeys() {
		return nil
	}
	settings, _ := git.Repo{Dir: s.opts.Dir, Trusted: true}.Run(ctx, "config", "--get-regexp", `gpgsign$|signingkey$|^gpg\.(openpgp\.)?program$`)
	program := "gpg"
	for line := range strings.Lines(settings) {
		if _, value, ok := strings.Cut(strings.TrimSpace(line), ".program "); ok {
			program = value
		}
	}
	if settings == "" || !slices.Contains([]string{"gpg", "gpg2"}, filepath.Base(program)) {
		return nil
	}
	for _, service := range []string{"gpg-agent", "keyboxd"} { // only newer versions have the second
		launch := exec.CommandContext(ctx, "gpgconf", "--launch", service)
		launch.Env = s.Environ() // the agent tells its variables to whoever asks
		_ = launch.Run()
	}
	wrapper, err := s.outputs.create()
	if err != nil {
		return nil
	}
	defer wrapper.Close()
	if _, err := fmt.Fprintf(wrapper, "#!/bin/sh\nexec %s --lock-never \"$@\"\n", script.Quote(program)); err != nil || wrapper.Chmod(0o700) != nil {
		return nil
	}
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // unset means none
	return []string{
		fmt.Sprint("GIT_CONFIG_COUNT=", n+1), fmt.Sprintf("GIT_CONFIG_KEY_%d=gpg.program", n),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, wrapper.Name()),
	}
}
