package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/text/secret"
)

const key = "sk-test-0123456789abcdef"

// world is a home with keys, a workspace, a temporary folder and a folder
// outside all three.
type world struct {
	root, home, config, work, outside string
	machine                           machine
	policy                            Policy
}

func noBubblewrap(*rules) (string, error) { return "", errors.New("bubblewrap is not installed") }

func newWorld(t testing.TB) *world {
	root := testenv.Dir(t, map[string]string{
		"home/.config/agent/.env": key, "home/.config/other": "other", "work/a": "a", "outside/file": "kept", "tmp/.keep": "",
	})
	w := &world{root: root, home: root + "/home", config: root + "/home/.config/agent", work: root + "/work", outside: root + "/outside"}
	w.machine = thisMachine()
	w.machine.temporary = []string{root + "/tmp"}
	w.policy = Policy{Workspace: w.work, Hide: []string{w.config}}
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} { // launchers find their programs there
		if os.Getenv(name) == "" {
			t.Setenv(name, filepath.Join(os.Getenv("HOME"), dir))
		}
	}
	for _, name := range strings.Fields(`XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME GOPATH GOCACHE GOMODCACHE GOFLAGS GOENV
		AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG
		CARGO_HOME CARGO_TARGET_DIR VIRTUAL_ENV npm_config_cache NPM_CONFIG_CACHE PIP_CACHE_DIR PIP_FIND_LINKS`) {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	t.Setenv("HOME", w.home)
	t.Setenv("TMPDIR", root+"/tmp")
	return w
}

// eachMechanism runs a test on a machine that has only Landlock, then only bubblewrap.
func eachMechanism(t *testing.T, test func(*testing.T, *world)) {
	t.Run("Landlock", func(t *testing.T) { test(t, landlockWorld(t)) })
	t.Run("bubblewrap", func(t *testing.T) { test(t, bubblewrapWorld(t)) })
}

func landlockWorld(t testing.TB) *world {
	w := newWorld(t)
	if w.machine.landlock < abiTCP {
		testenv.Skip(t, "needs Landlock ABI %d", abiTCP)
	}
	w.machine.bubblewrap = noBubblewrap
	return w
}

func bubblewrapWorld(t testing.TB) *world {
	w := newWorld(t)
	if _, err := findBubblewrap(&rules{noNetwork: true}); err != nil {
		testenv.Skip(t, "%v", err)
	}
	w.machine.landlock = 0
	return w
}

func (w *world) sandbox(t testing.TB) *Sandbox {
	t.Helper()
	s, err := newSandbox(w.policy, w.machine)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (w *world) run(t testing.TB, s *Sandbox, text string) (output string, ok bool) {
	t.Helper()
	var out strings.Builder
	cmd := exec.Command(testenv.Program(t, "bash"), "-ec", text)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.policy.Workspace, &out, &out
	if err := s.Start(cmd); err != nil {
		t.Fatal(err)
	}
	err := cmd.Wait()
	return out.String(), err == nil
}

func (w *world) allowed(t testing.TB, s *Sandbox, text string) {
	t.Helper()
	if output, ok := w.run(t, s, text); !ok || refusal().MatchString(output) {
		t.Errorf("%s\n%s", text, output)
	}
}

func (w *world) denied(t *testing.T, s *Sandbox, text, explanation string) {
	t.Helper()
	output, ok := w.run(t, s, text)
	if got := s.Explain(output, w.work, !ok); ok || strings.Contains(output, key) || !strings.Contains(got, explanation) {
		t.Errorf("%s\nsucceeded: %v, explained as %q, want %q\n%s", text, ok, got, explanation, output)
	}
}

func TestWritesStayInside(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		s := w.sandbox(t)
		if warning := s.Status().Warning(); warning != "" || !strings.HasSuffix(t.Name(), s.Status().Mechanism) {
			t.Errorf("status %+v", s.Status())
		}
		w.allowed(t, s, `mkdir -p d/e; echo 1 >d/f; ln d/f d/e/f; mv d/f g; : >g; mkfifo p; rm -r d; mv g "$(mktemp -d)"
			echo >/dev/null; rm "$(mktemp -p /dev/shm)"; cat ../outside/file ~/.config/other <(ls ~ /); mkdir ~/.cache/tool`)
		for _, text := range []string{
			"echo x >../outside/file", "touch " + w.outside + "/new", "rm ../outside/file", "truncate -s0 ../outside/file",
			"cp a '../outside/a b'", "mkdir ../outside/d", "ln -s ../outside link; echo x >link/file",
		} {
			w.denied(t, s, text, "--allow-write "+w.outside+".")
		}
		w.denied(t, s, "cd ../outside; touch new", "--allow-write DIR")
		if got := testenv.Read(t, w.outside+"/file"); got != "kept" {
			t.Errorf("the file outside holds %q", got)
		}
		w.policy.AllowWrite = []string{w.outside}
		w.allowed(t, w.sandbox(t), "touch ../outside/new")
	})
}

func TestKeysCannotBeRead(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		testenv.Write(t, w.home+"/dotfiles/config", key)
		if err := os.Symlink(w.home+"/dotfiles/config", w.config+"/config.yaml"); err != nil {
			t.Fatal(err)
		}
		holder := exec.CommandContext(t.Context(), "sleep", "600") // stands for twa, with a key in its environment
		holder.Env = []string{"KEY=" + key}
		if err := holder.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = holder.Wait() })
		s := w.sandbox(t)
		proc := fmt.Sprintf("/proc/%d", holder.Process.Pid)
		for _, text := range []string{"cat ~/.config/agent/.env", "cat ~/dotfiles/config", "cat " + proc + "/environ"} {
			w.denied(t, s, text, "to protect keys")
		}
		for _, text := range []string{"ln ~/.config/agent/.env h; cat h", "ln -s ~/.config/agent l; cat l/.env", "cat " + proc + "/root" + w.config + "/.env"} {
			w.denied(t, s, text, "")
		}
	})
}

func TestKeysInsideTheWorkspace(t *testing.T) {
	t.Run("are hidden by bubblewrap", func(t *testing.T) {
		w := bubblewrapWorld(t)
		w.machine.landlock, w.policy.Workspace = landlockABI(), w.home
		s := w.sandbox(t)
		w.denied(t, s, "cat .config/agent/.env", "")
		w.denied(t, s, "mv .config moved", "")
		w.allowed(t, s, "echo x >.config/new; cat .config/new")
	})
	t.Run("are declared readable without it", func(t *testing.T) {
		w := landlockWorld(t)
		w.policy.Workspace = w.home
		s := w.sandbox(t)
		if got := s.Status().Warning(); !strings.Contains(got, "can read the keys in "+w.config) || !strings.Contains(got, "not installed") {
			t.Errorf("got %q", got)
		}
		w.allowed(t, s, "echo x >new; cat new")
		w.denied(t, s, "touch "+w.outside+"/new", "--allow-write")
	})
}

func TestNoNetwork(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		server, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		connect := ": <>/dev/tcp/" + strings.Replace(server.Addr().String(), ":", "/", 1)
		w.allowed(t, w.sandbox(t), connect)
		w.policy.NoNetwork = true
		s := w.sandbox(t)
		w.denied(t, s, connect, "--no-network")
		if status := s.Status(); strings.Contains(status.Warning(), "only plain TCP") != (status.Mechanism == "Landlock") {
			t.Errorf("status %+v", status)
		}
	})
}

func TestGitInAWorktreeAndASubfolder(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		repo := testenv.Repo(t, map[string]string{"sub/a": "a"})
		testenv.Git(t, repo, "worktree", "add", "-q", w.root+"/linked")
		for _, w.policy.Workspace = range []string{w.root + "/linked", repo + "/sub"} {
			s := w.sandbox(t)
			w.allowed(t, s, "echo b >b; git add b; git commit -qm b")
			w.denied(t, s, "touch "+repo+"/new", "--allow-write "+repo)
		}
	})
}

func TestCommandsCannotWidenTheRules(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		w.allowed(t, w.sandbox(t), "echo 'gitdir: ../outside' >.git")
		w.denied(t, w.sandbox(t), "touch ../outside/new", "--allow-write")
	})
}

func TestStatusAdmitsWhatIsMissing(t *testing.T) {
	w := newWorld(t)
	w.machine.bubblewrap = noBubblewrap
	w.policy.NoNetwork, w.policy.Secrets = true, secret.New(key)
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"twa", "--api-key=" + key}
	for abi, wants := range map[int][]string{
		0: {"No sandbox: ", "bubblewrap is not installed", "write anywhere, read twa's keys and use the network"},
		2: {"Partial sandbox (Landlock)", "truncate any file", "can use the network", "key on twa's command line"},
	} {
		w.machine.landlock = abi
		for _, want := range wants {
			if got := w.sandbox(t).Status().Warning(); !strings.Contains(got, want) {
				t.Errorf("ABI %d: %q lacks %q", abi, got, want)
			}
		}
	}
	w.machine.landlock = 0
	w.allowed(t, w.sandbox(t), "touch ../outside/new")
}

func TestMissingFolderIsAnError(t *testing.T) {
	w := newWorld(t)
	w.policy.AllowWrite = []string{w.root + "/typo"}
	if _, err := New(w.policy); err == nil || !strings.Contains(err.Error(), "typo") {
		t.Errorf("got %v", err)
	}
}

func TestExplainReadsOtherProgramsMessages(t *testing.T) {
	w := landlockWorld(t)
	s := w.sandbox(t)
	for output, blamed := range map[string]bool{
		"PermissionError: [Errno 13] Permission denied: 'OUT/x'":                         true,
		"Error: EACCES: permission denied, mkdir 'OUT/x/y'":                              true,
		"go: open OUT/x: read-only file system":                                          true,
		"error: failed to open `OUT/x`\n\nCaused by:\n  Permission denied (os error 13)": true,
		"java.nio.file.AccessDeniedException: OUT/x":                                     true,
		"/usr/bin/cat: ./a: Permission denied":                                           false,
		"git@example.com: Permission denied (publickey).":                                false,
		"cat: OUT/x: No such file or directory":                                          false,
		"curl: (7) Failed to connect to localhost":                                       false,
		`OUT/file:12:    raise OSError("Permission denied")`:                             false,
	} {
		if got := s.Explain(strings.ReplaceAll(output, "OUT", w.outside), w.work, true); strings.Contains(got, "--allow-write "+w.outside) != blamed || (got != "") != blamed {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	for name, build := range map[string]func(testing.TB) *world{"Landlock": landlockWorld, "bubblewrap": bubblewrapWorld} {
		b.Run(name, func(b *testing.B) {
			w := build(b)
			s := w.sandbox(b)
			for b.Loop() {
				w.allowed(b, s, "true")
			}
		})
	}
}
