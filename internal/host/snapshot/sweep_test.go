package snapshot

import (
	"os"
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/disk"
)

func TestTheNextTurnSweepsWhatAKilledWriterLeft(t *testing.T) {
	for _, ignored := range []string{"build/", "build/ '.twa*'"} {
		f := setUp(t, "mkdir src build; touch src/a build/b; printf '%s\\n' "+ignored+" >.gitignore"+commitAll)
		f.edit(f.begin(), "build/b", "new")
		f.sh("touch -t 200001010000 .twa-tmp-1-its-pid-lives-again .twa-tmp-notes")
		underWay := disk.TemporaryBeside(filepath.Join(f.root, "src", "a"))
		testenv.Write(t, underWay, "half")
		want := f.tree()
		delete(want, ".twa-tmp-1-its-pid-lives-again")
		f.sh("touch src/.twa-tmp-$$-A build/.twa-tmp-$$-B")

		must(f.store.BeginTurn(t.Context(), "next"))
		want.Check(t, f.root)
		if _, err := os.Stat(underWay); err != nil {
			t.Errorf("a write that is under way was disturbed: %v", err)
		}
	}
}
