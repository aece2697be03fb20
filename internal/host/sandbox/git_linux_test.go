package sandbox

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestGitMayNotRewriteHalfOfARepository(t *testing.T) {
	eachMechanism(t, func(t *testing.T, w *world) {
		top := filepath.Dir(w.work)
		run := func(commands ...string) {
			for _, command := range commands {
				testenv.Git(t, top, strings.Fields("-c user.name=t -c user.email=t@example.com "+command)...)
			}
		}
		run("init -q", "add work outside", "commit -qm start", "checkout -qb inside")
		testenv.Write(t, w.work+"/a", "changed")
		run("commit -qam inside", "checkout -qb both")
		testenv.Write(t, w.outside+"/file", "changed")
		run("commit -qam both", "checkout -q inside~")
		s := w.sandbox(t)
		expect := func(refused bool, commands ...string) {
			for _, command := range commands {
				if err := s.CheckGit(t.Context(), w.work, command); (err != nil) != refused {
					t.Errorf("%s: %v", command, err)
				}
			}
		}
		expect(true, "git checkout both", "git switch -c new both", "git merge both", "git reset --hard both")
		expect(false, "git checkout inside", "git checkout -b new", "git checkout both -- a", "git checkout a", "git stash && git stash pop")
		testenv.Write(t, w.outside+"/file", "the user's")
		expect(true, "git stash && git stash pop", "git stash push -m mine", "git reset --hard")
		expect(false, "git stash list", "git stash push a", "git stash -- .", "git reset")
	})
}
