package sandbox

import (
	"os"
	"testing"

	"twa/internal/base/testenv"
)

func (w *world) addCredentials(t *testing.T) {
	for _, name := range []string{".ssh/id_ed25519", ".ssh/work/deploy", ".aws/credentials", ".kube/config", "dotfiles/linked"} {
		testenv.Write(t, w.home+"/"+name, key)
	}
	for _, name := range []string{".ssh/config", ".ssh/known_hosts", ".ssh/id_ed25519.pub", ".aws/config", ".npmrc", ".netrc"} {
		testenv.Write(t, w.home+"/"+name, "")
	}
	if err := os.Symlink("../dotfiles/linked", w.home+"/.ssh/linked"); err != nil {
		t.Fatal(err)
	}
}

func TestTheUsersKeysAreHiddenUntilAllowed(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		w.addCredentials(t)
		t.Setenv("KUBECONFIG", w.outside+"/file:"+w.work+"/a")
		s := w.sandbox(t)
		for _, path := range []string{"~/.ssh/id_ed25519", "~/.ssh/work/deploy", "~/.ssh/linked", "~/.aws/credentials", "../outside/file"} {
			w.denied(t, s, "cat "+path, "--allow-read")
		}
		w.denied(t, s, "echo 'git@host: Permission denied (publickey).'; false", "ssh-add")
		w.allowed(t, s, "cat a ~/.ssh/{config,known_hosts,id_ed25519.pub} ~/.npmrc ~/.netrc")

		w.policy.AllowRead = []string{w.home + "/.ssh", w.home + "/.aws/config", w.config}
		s = w.sandbox(t)
		w.allowed(t, s, "cat ~/.ssh/id_ed25519 ~/.ssh/linked ~/.aws/config")
		w.denied(t, s, "cat ~/.aws/credentials", "--allow-read")
		w.denied(t, s, "cat ~/.config/agent/.env", "--sandbox off")

		w.policy.Workspace = w.home + "/.kube"
		w.allowed(t, w.sandbox(t), "cat config")
	})
}

func TestSandboxesForACopy(t *testing.T) {
	w := bubblewrapWorld(t)
	w.addCredentials(t)
	sealed, err := w.sandbox(t).Sealed(w.work, w.outside)
	if err != nil {
		t.Fatal(err)
	}
	sealedAlone, err := (*Sandbox)(nil).Sealed(w.work, w.outside)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Sandbox{w.sandbox(t).ForTests(), sealed, sealedAlone} {
		if !s.Protects() {
			t.Errorf("it does not protect: %+v", s.Status())
		}
		w.allowed(t, s, "cat a; touch ../outside/new")
		w.denied(t, s, "echo x >a", "")
		w.denied(t, s, "cat ~/.ssh/id_ed25519", "")
		w.denied(t, s, "cat ~/.aws/credentials", "")
	}
	w.denied(t, sealed, "cat ~/.config/agent/.env", "")
	w.denied(t, sealed, "touch ../tmp/new", "")
	own, _ := os.Readlink("/proc/self/ns/net")
	w.allowed(t, sealed, `test "$(readlink /proc/self/ns/net)" != '`+own+`'`)
}

func TestGitBeyondTheWorkspaceIsExplained(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		repo := testenv.Repo(t, map[string]string{"a/x": "1", "b/y": "1"})
		testenv.Write(t, repo+"/b/y", "2")
		w.work, w.policy.Workspace = repo+"/a", repo+"/a"
		w.denied(t, w.sandbox(t), "git checkout -- :/", "--allow-write "+repo+".")
	})
}
