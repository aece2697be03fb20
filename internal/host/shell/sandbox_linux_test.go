package shell

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/sandbox"
	"twa/internal/host/workspace/workspacetest"
)

func TestCommandsAndSessionsWorkInTheSandbox(t *testing.T) {
	// The keys' folder is temporary, and so writable: only bubblewrap can hide it.
	keys := testenv.Dir(t, map[string]string{".env": key})
	for mechanism, hide := range map[string][]string{"Landlock": nil, "bubblewrap": {keys}} {
		t.Run(mechanism, func(t *testing.T) {
			t.Setenv("HOME", t.TempDir())
			dir := testenv.Dir(t, nil)
			box, err := sandbox.New(sandbox.Policy{Workspace: dir, Hide: hide})
			if err != nil {
				t.Fatal(err)
			}
			if status := box.Status(); status.Mechanism != mechanism || status.Warning() != "" {
				testenv.Skip(t, "needs %s: %+v", mechanism, status)
			}
			checkConfinedShell(t, newShell(t, Options{Dir: dir, Sandbox: box}))
		})
	}
}

func checkConfinedShell(t *testing.T, s *Shell) {
	if got := run(t, s, "sleep 600 & echo $! >pid; echo a >/dev/stderr; grep x pid"); got.Output != "a\n" || !got.Answered || len(got.Running) != 1 {
		t.Errorf("got %+v", got)
	}
	session := s.Session()
	sendUntil(t, session, Input{Text: "x=1; sh -c 'echo ready; exec cat'"}, "ready")
	if got := send(t, session, Input{Text: "C-c"}); got.ExitCode != 130 || got.StateLost {
		t.Errorf("got %+v", got)
	}
	if got := send(t, session, Input{Text: "echo $x >/dev/stderr; echo 2 >/dev/tty"}); got.Output != "1\n2\n" {
		t.Errorf("got %+v", got)
	}
	text := fmt.Sprintf("cat /proc/%d/environ >/dev/null", os.Getpid())
	for _, got := range []Result{run(t, s, text), send(t, session, Input{Text: text}).Result} {
		if !got.Failed() || !strings.Contains(got.Denial, "--sandbox off") {
			t.Errorf("got %+v", got)
		}
	}
	if s.Close(); alive(t, s, "pid") {
		t.Error("a process outlived Close")
	}
}

func TestGitSignsWithKeysThatCommandsCannotRead(t *testing.T) {
	for program, setUp := range map[string]string{
		"gpg": "gpg -q --batch --passphrase '' --quick-gen-key 't <t@example.com>' ed25519 sign never; gpgconf --kill gpg-agent",
		"ssh-agent": `mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/work
			git config gpg.format ssh; git config user.signingkey ~/.ssh/work`,
	} {
		t.Run(program, func(t *testing.T) {
			testenv.Program(t, program)
			home, dir := testenv.Dir(t, nil), testenv.Repo(t, map[string]string{"a": ""})
			t.Setenv("HOME", home)
			t.Setenv("GNUPGHOME", home+"/.gnupg")
			t.Setenv("SSH_AUTH_SOCK", "")
			t.Setenv("AGENT_API_KEY", key)
			workspacetest.Sh(t, dir, "mkdir -m700 ~/.gnupg; git config user.name t; git config user.email t@example.com\n"+
				"git config commit.gpgsign true\n"+setUp)
			defer workspacetest.Sh(t, dir, "gpgconf --kill gpg-agent || true")
			box, err := sandbox.New(sandbox.Policy{Workspace: dir})
			if err != nil || box.Status().Warning() != "" {
				testenv.Skip(t, "needs bubblewrap: %v", err)
			}
			got := run(t, newShell(t, Options{Dir: dir, Sandbox: box, DropEnv: []string{"AGENT_API_KEY"}}), `
				git commit -qm signed --allow-empty && git cat-file commit HEAD
				{ cat ~/.ssh/work ~/.gnupg/private-keys-v1.d/*
				gpg-connect-agent --no-autostart 'getinfo getenv AGENT_API_KEY' /bye | grep ^D; } 2>/dev/null | wc -c`)
			if !strings.Contains(got.Output, "SIGNATURE") || !strings.HasSuffix(got.Output, "\n0\n") {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestAnAgentWithoutKeysDoesNotHideTheUsers(t *testing.T) {
	testenv.Program(t, "ssh-agent")
	home, dir := testenv.Dir(t, nil), testenv.Dir(t, nil)
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", home+"/agent")
	workspacetest.Sh(t, dir, "mkdir ~/.ssh; ssh-keygen -qt ed25519 -a 1 -N passphrase -f ~/.ssh/work")
	box, err := sandbox.New(sandbox.Policy{Workspace: dir})
	if err != nil || box.Status().Warning() != "" {
		testenv.Skip(t, "needs bubblewrap: %v", err)
	}
	if got := run(t, newShell(t, Options{Dir: dir, Sandbox: box}), "echo $SSH_AUTH_SOCK"); got.Output != home+"/agent\n" {
		t.Errorf("got %+v", got)
	}
}
