package brief

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/text/distill"
)

func TestInstructionsComeOnce(t *testing.T) {
	config := testenv.Dir(t, map[string]string{"AGENTS.md": "Be brief.\n"})
	repo := testenv.Repo(t, map[string]string{
		"AGENTS.md": "Run make.\n", "CLAUDE.md": "Unread.\n", "other/AGENTS.md": "Outside.\n",
		"app/AGENTS.md": "\n", "app/CLAUDE.md": "\uFEFFUse tabs.\r\n",
		"app/db/AGENTS.md": "Add a migration.\n", "app/db/sql/AGENTS.md": "Upper case.\n", "app/copy/AGENTS.md": "Run make.\n",
	})
	in := NewInstructions(config, filepath.Join(repo, "app"), func(string) {})
	testenv.Golden(t, "instructions.golden", in.Opening()+"\n"+in.Entering("db/sql/new/file.sql"))
	for _, path := range []string{"db/models.py", filepath.Join(repo, "app/db/sql"), "main.py", "copy/a.py", "../other/a.py", "/"} {
		if got := in.Entering(path); got != "" {
			t.Errorf("%s gives %q", path, got)
		}
	}
}

func TestInstructionsHaveABudget(t *testing.T) {
	files := map[string]string{}
	for _, dir := range []string{"", "a/", "a/b/", "a/b/c/", "a/b/c/d/"} {
		files[dir+"AGENTS.md"] = repeated(5000, "Rule %d of "+dir+"\n")
	}
	in := NewInstructions("", testenv.Dir(t, files), func(string) {})
	opening := in.Opening()
	if distill.Tokens(opening) > instructionTokens+50 || !strings.Contains(opening, "Rule 100 ") || !strings.Contains(opening, "-5000 folded]") {
		t.Errorf("%d tokens: %.100s", distill.Tokens(opening), opening)
	}
	rest := in.Entering("a/b/c/d")
	if total := distill.Tokens(opening + rest); total > allInstructionTokens+250 || !strings.Contains(rest, `"a/b/c/d/AGENTS.md"`) {
		t.Errorf("%d tokens in all", total)
	}
}

func TestInstructionsFollowOnlyLinksThatStayInside(t *testing.T) {
	outside := testenv.Dir(t, map[string]string{"private": "Private.\n"})
	root := testenv.Repo(t, map[string]string{"docs/rules.md": "Rules.\n", "sub/a.py": ""})
	for link, target := range map[string]string{"AGENTS.md": "docs/rules.md", "sub/AGENTS.md": filepath.Join(outside, "private")} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	in := NewInstructions("", root, func(string) {})
	if got := in.Opening() + in.Entering("sub/a.py"); !strings.Contains(got, "Rules.") || strings.Contains(got, "Private.") {
		t.Errorf("got %q", got)
	}
}
