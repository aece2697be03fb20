// Package clitest runs twa in tests as a user would: as a process of its own,
// with an emptied environment and a fresh home folder.
package clitest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// asTwa makes a test binary behave as twa, which saves building one.
const asTwa = "TWA_TEST_AS_TWA"

// Main is the TestMain of a package whose tests start twa.
func Main(m *testing.M, twa func(args []string) int) {
	if os.Getenv(asTwa) != "" {
		os.Exit(twa(os.Args))
	}
	os.Exit(m.Run())
}

// User is someone with a home folder and nothing configured.
type User struct {
	Home  string
	Env   []string
	Stdin string

	t testing.TB
}

// NewUser returns a user whose environment has the given variables too. The
// machine's toolchains keep working, with their caches.
func NewUser(t testing.TB, env ...string) *User {
	t.Helper()
	u := &User{Home: testenv.Dir(t, nil), t: t}
	u.Env = []string{asTwa + "=1", "HOME=" + u.Home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "GOTOOLCHAIN=local"}
	if cache, err := os.UserCacheDir(); err == nil {
		u.Env = append(u.Env, "GOCACHE="+filepath.Join(cache, "go-build"))
	}
	for _, name := range []string{"GOCACHE", "PYENV_ROOT"} {
		if value := os.Getenv(name); value != "" {
			u.Env = append(u.Env, name+"="+value)
		}
	}
	u.Env = append(u.Env, env...)
	return u
}

// Config returns the path of a file in the user's config folder.
func (u *User) Config(name string) string {
	return filepath.Join(u.Home, ".config", "token-wise-agent", name)
}

// Logs returns the paths of the user's run logs, oldest first.
func (u *User) Logs() []string {
	paths, _ := filepath.Glob(filepath.Join(u.Home, ".local", "state", "twa", "runs", "*.jsonl")) // the pattern is valid
	return paths
}

// Command returns twa, ready to start in dir. It is killed when the test ends.
func (u *User) Command(dir string, args ...string) *exec.Cmd {
	u.t.Helper()
	self, err := os.Executable()
	if err != nil {
		u.t.Fatal(err)
	}
	cmd := exec.CommandContext(u.t.Context(), self, args...)
	cmd.Dir, cmd.Env = dir, u.Env
	if u.Stdin != "" {
		cmd.Stdin = strings.NewReader(u.Stdin)
	}
	return cmd
}

// Run runs twa to its end.
func (u *User) Run(dir string, args ...string) *Process {
	u.t.Helper()
	return u.Start(dir, args...).Wait()
}

// Start starts twa.
func (u *User) Start(dir string, args ...string) *Process {
	u.t.Helper()
	p := &Process{Cmd: u.Command(dir, args...), t: u.t}
	p.Cmd.Stdout, p.Cmd.Stderr = &p.stdout, &p.stderr
	if err := p.Cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	return p
}

// Process is a twa that has started. Wait fills in how it ended.
type Process struct {
	Cmd            *exec.Cmd
	Stdout, Stderr string
	Code           int

	stdout, stderr strings.Builder
	t              testing.TB
}

// Wait waits for the process to end.
func (p *Process) Wait() *Process {
	p.t.Helper()
	if err := p.Cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	p.Stdout, p.Stderr, p.Code = p.stdout.String(), p.stderr.String(), p.Cmd.ProcessState.ExitCode()
	return p
}

// Expect stops the test unless the process ended with code, and printed each text on either stream.
func (p *Process) Expect(code int, texts ...string) *Process {
	p.t.Helper()
	printed := p.Stdout + p.Stderr
	if p.Code != code {
		p.t.Fatalf("twa %q exited with %d, want %d:\n%s", p.Cmd.Args[1:], p.Code, code, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			p.t.Fatalf("twa %q did not print %q:\n%s", p.Cmd.Args[1:], text, printed)
		}
	}
	return p
}
