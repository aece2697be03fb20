package shell

import (
	"os"
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
)

func TestScratchFoldersAreSweptOnlyOnceAbandoned(t *testing.T) {
	temporary, workspace := testenv.Dir(t, map[string]string{scratchPrefix + "dead-0/.env": "X=1"}), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	open := func() (*Shell, string, func()) {
		s, err := New(Options{Dir: workspace})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		dir, remove, err := s.Scratch()
		if err != nil {
			t.Fatal(err)
		}
		return s, dir, remove
	}
	_, busy, release := open()
	other, second, remove := open()
	remove()
	other.Close()
	if left, _ := filepath.Glob(temporary + "/*"); second == busy || len(left) != 1 || left[0] != busy {
		t.Errorf("left %v, want only %s", left, busy)
	}
	release()
	if _, again, _ := open(); again != busy {
		t.Errorf("the workspace got %s, want %s again", again, busy)
	}
}

func TestTheReaperRemovesTheScratchFolder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	s, err := New(Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	dir, _, err := s.Scratch()
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, filepath.Join(dir, "copy/.env"), "X=1")
	s.reaper.pipe.(interface{ Close() error }).Close() // as when twa is killed
	_ = s.reaper.cmd.Wait()
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
