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
		files[dir+"AGENTS.md"] = repeated(1000, "Rule %d of "+dir+"\n")
	}
	notices := ""
	in := NewInstructions("", testenv.Dir(t, files), func(text string) { notices += text })
	opening := in.Opening()
	if !strings.Contains(opening, "Rule 999 ") || notices != "" {
		t.Errorf("told %q, and gave %.100s", notices, opening)
	}
	rest := in.Entering("a/b/c/d")
	if total := distill.Tokens(opening + rest); total > allInstructionTokens+250 || !strings.Contains(rest, `"a/b/c/d/AGENTS.md"`) {
		t.Errorf("%d tokens in all", total)
	}
	if !strings.Contains(rest, "may hold rules") || !strings.Contains(notices, "a/b/c/d/AGENTS.md") {
		t.Errorf("the cut is silent; told %q", notices)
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

func TestDescriptionIsFoldedAndRulesStay(t *testing.T) {
	rules := []string{
		"Run tests with the script in tools.", "The lock file must stay as it is.", "- Tabs", "Никогда не меняйте схему.", "提交前运行测试。",
		"A senha nunca vai para o log.", "```sh\nmake check\n```", "Name errors like this:\n\n```go\nvar ErrGone = x\n```",
		"```python\n# never call it twice\ninit()\n```", "## Style\n\nThe names are short and plain.",
		"This project uses pnpm and the strict mode.", "The job reads from the queue. A senha nunca vai para o log.",
		"## 命名规则\n\n```go\nvar ErrLost = x\n```", "```python\n" + repeated(20, "step(%d)\n") + "\"\"\"Never reorder these.\"\"\"\n```",
	}
	text := "# Shop\n\n"
	for _, rule := range rules {
		text += repeated(8, "## Part %[1]d\n\nThe part reads rows from store %[1]d. It hands them on.\n\n```python\nrun(%[1]d)\n```\n\n")
		text += "## More\n\n" + rule + "\n\n"
	}
	folded := foldDescription(text)
	for _, want := range append(rules, "[... 3-66 folded: Part 0, Part 1,") {
		if !strings.Contains(folded, want) {
			t.Errorf("lost %q from:\n%s", want, folded)
		}
	}
	if strings.Contains(folded, "reads rows") || strings.Contains(folded, "run(") {
		t.Errorf("description is left in:\n%s", folded)
	}
}

func TestFoldingKeepsEveryHeadingAndForeignComment(t *testing.T) {
	folded := foldDescription(repeated(100, "## Pin version %[1]d\n\nThe part reads rows from store %[1]d. It hands them on.\n\n"))
	if !strings.Contains(folded, "Pin version 99") || strings.Contains(folded, "reads rows") {
		t.Errorf("got:\n%s", folded)
	}
	sample := "Exemplo de uso.\n\n```python\n%s" + repeated(300, "passo(%d)\n") + "```\n"
	for comment, stays := range map[string]bool{"# nunca chame duas vezes\n": true, "": false} {
		if folded := foldDescription(strings.Replace(sample, "%s", comment, 1)); strings.Contains(folded, "passo") != stays {
			t.Errorf("with %q got:\n%.200s", comment, folded)
		}
	}
}

func TestAFoldersInstructionsComeAgainOnceForgotten(t *testing.T) {
	in := NewInstructions("", testenv.Dir(t, map[string]string{"AGENTS.md": "Top.\n", "db/AGENTS.md": "Inner.\n"}), func(string) {})
	in.Opening()
	first := in.Entering("db/a")
	in.Forget()
	if again := in.Entering("db/a"); again != first || !strings.Contains(again, "Inner.") {
		t.Errorf("first %q, then %q", first, again)
	}
}
