package brief

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// opening returns what the model and the user are told of the workspace "repo" among files.
func opening(t *testing.T, files map[string]string) (given, notices string) {
	t.Helper()
	dir := testenv.Dir(t, files)
	in := NewInstructions(filepath.Join(dir, "config"), filepath.Join(dir, "repo"), func(text string) { notices += text + "\n" })
	given = in.Opening()
	return given, notices
}

func TestInstructionsInUTF16NeedTheirMark(t *testing.T) {
	given, notices := opening(t, map[string]string{"repo/AGENTS.md": "\xff\xfeT\x00a\x00b\x00s\x00"})
	if !strings.Contains(given, "\nTabs\n") || notices != "" {
		t.Errorf("with a mark: gave %q, told %q", given, notices)
	}
	given, notices = opening(t, map[string]string{"repo/AGENTS.md": "T\x00a\x00b\x00s\x00"})
	if given != "" || !strings.Contains(notices, "AGENTS.md:1: not UTF-8 text") {
		t.Errorf("with no mark: gave %q, told %q", given, notices)
	}
}

func TestImportsAreFollowedOnceEach(t *testing.T) {
	given, notices := opening(t, map[string]string{
		"config/AGENTS.md":       "@../mine.md",
		"mine.md":                "rule-mine",
		"repo/AGENTS.md":         "@CLAUDE.md\nAsk @someone, use @pytest.fixture and `@code.md`.\n```\n@code.md\n```\nme@code.md",
		"repo/CLAUDE.md":         "See @./rules/my\\ style.md, (@AGENTS.md).",
		"repo/rules/my style.md": "rule-style @deeper.txt",
		"repo/rules/deeper.txt":  "rule-deeper @../CLAUDE.md",
		"repo/code.md":           "rule-code",
	})
	for text, want := range map[string]int{"rule-mine": 1, "rule-style": 1, "rule-deeper": 1, "@someone": 1, "rule-code": 0} {
		if strings.Count(given, text) != want {
			t.Errorf("want %q %d times in:\n%s", text, want, given)
		}
	}
	if notices != "" {
		t.Errorf("told %q", notices)
	}
}

func TestARepositoryImportsNothingPrivate(t *testing.T) {
	given, notices := opening(t, map[string]string{
		"repo/AGENTS.md": "@../outside.md @.env @.git/config @gone.md",
		"outside.md":     "private", "repo/.env": "private", "repo/.git/config": "private",
	})
	if strings.Contains(given, "private") {
		t.Errorf("gave %q", given)
	}
	for _, want := range []string{"../outside.md: it is outside", ".env: it may hold", ".git/config: it may hold", "gone.md, which does not exist"} {
		if !strings.Contains(notices, want) {
			t.Errorf("want %q in %q", want, notices)
		}
	}
}
