package brief

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInstructionsInUTF16NeedTheirMark(t *testing.T) {
	for saved, want := range map[string]string{
		"\xff\xfeT\x00a\x00b\x00s\x00": "\nTabs\n",
		"T\x00a\x00b\x00s\x00":         "Not read. Tell the user: AGENTS.md:1: not UTF-8 text",
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, "AGENTS.md"), []byte(saved), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := NewInstructions("", root).Opening(); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", saved, got, want)
		}
	}
}
