package brief

import (
	"fmt"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestTree(t *testing.T) {
	testenv.Golden(t, "tree.golden", Tree([]string{
		".github/ci.yml", "README.md", "a.py", "build/out.o", "src-old/b.py", "src/.hidden", "src/Z.py", "src/__pycache__/a.pyc",
		"src/a.py", "src/pkg/deep/c.py", "web/node_modules/x.js",
	})+"\n"+Tree(nil)+"\n")
}

func TestLargeTreeIsCut(t *testing.T) {
	paths := []string{"small/only.py"}
	for i := range 5000 {
		paths = append(paths, fmt.Sprintf("large/%d.py", i), fmt.Sprintf("%d.txt", i))
	}
	tree := Tree(paths)
	if lines := strings.Count(tree, "\n"); lines > maxTreeLines+2 || !strings.Contains(tree, "only.py") || strings.Count(tree, " more\n") != 2 {
		t.Errorf("%d lines:\n%s", lines, tree)
	}
}
