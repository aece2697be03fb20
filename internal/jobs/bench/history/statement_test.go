package history

import (
	"slices"
	"strings"
	"testing"
)

func TestStatementLeavesNoTraceOfTheFix(t *testing.T) {
	const subject = "Keep the last short page"
	ch := Candidate{
		code:      []string{"return ceil(size / per_page)", "# " + subject},
		testPatch: "+def test_remainder():\n+    assert pages(45, 20) == 3, 'deadbeef01'\n",
	}
	for message, want := range map[string]string{
		" (#412)\n\nFixes #400, closes owner/repo#7.":                                            "",
		"\n\nSee https://example.com/o/r/pull/412/files\nSigned-off-by: A <a@example.com>":       "",
		"\n\n(cherry picked from commit 0123456789abcdef)":                                       "",
		"\n\n    return ceil(size/per_page)":                                                     "",
		"\n\n@@ -1 +1 @@\n-a\n+b":                                                                "",
		"\n\n```python\nreturn ceil(size / per_page)\n```":                                       "\n\n[omitted]",
		" with `ceil(size / per_page)`":                                                          " with [omitted]",
		", broken in 1a2b3c4d, as test_remainder shows":                                          ", broken in [omitted], as [omitted] shows",
		"\n\n* keep the last short page\n\n* Update pages.py":                                    "",
		"\n\nIt was lost. Fix this by\nrounding up.\n\nThe fix uses ceil.\n\nThe fixture stays.": "\n\nIt was lost.\n\nThe fixture stays.",
		"\n\n* refactor(pages): use ceil\n\nIt is shorter.\n\n* fix: allow no items":             "\n\n* fix: allow no items",
		". :issue:`12`": ".",
		" of `per_page` items, as in `pages(45, 20)`":               " of `per_page` items, as in `pages(45, 20)`",
		" for deadbeef01 and 12345678 (https://example.com/spec#3)": " for deadbeef01 and 12345678 (https://example.com/spec#3)",
		"\n\n```\nPageNotFound: 3\n```":                             "\n\n```\nPageNotFound: 3\n```",
	} {
		ch.Message = subject + message
		if got, err := ch.statement(nil); err != nil || got != subject+want+"\n" {
			t.Errorf("%q gave %q, %v", message, got, err)
		}
	}
	for _, message := range []string{"Fix #12", "fix typo (#13)", `Revert "Keep the last short page"`} {
		ch.Message = message
		if got, err := ch.statement(nil); err == nil {
			t.Errorf("%q gave %q", message, got)
		}
	}
}

func TestDeclarationsHoldNoBody(t *testing.T) {
	for file, c := range map[string][2]string{
		"a.py": {"SIZE = 20\nclass A:\n    def f(self, n: int = 1,\n          m={}) -> list[int]: return [n]\n", "`SIZE` `A` `A.f(self, n: int = 1, m={}) -> list[int]`"},
		"a.go": {"package a\nfunc (a *A) Get(key string) interface{} { return a.m[key] }\n", "`A.Get(key string) interface{}`"},
		"a.js": {"function f({ a }) { return a; }\nconst g = (n) => n + 1;\n", "`f({ a })` `g`"},
	} {
		var got []string
		for _, d := range declarations(file, c[0]) {
			got = append(got, d.text)
		}
		if strings.Join(got, " ") != c[1] {
			t.Errorf("%s: %v", file, got)
		}
	}
}

func TestSortFiles(t *testing.T) {
	ch := sortFiles(Commit{}, strings.Fields("CHANGES.rst changelog/12.bugfix.rst conftest.py docs/api.rst go.mod news/feed.py a/a_test.go a/testdata/x.json"))
	got := slices.Concat(ch.sources, []string{"|"}, ch.notes, []string{"|"}, ch.tests)
	if want := "news/feed.py | CHANGES.rst changelog/12.bugfix.rst | conftest.py a/a_test.go a/testdata/x.json"; strings.Join(got, " ") != want || len(ch.fix) != 5 {
		t.Errorf("got %v with the fix in %v", got, ch.fix)
	}
}

func TestNameOf(t *testing.T) {
	for _, c := range [][3]string{
		{"https://user:secret@example.com/group/team/app.git", "/src/x", "team/app"},
		{"git@example.com:team/app.git", "/src/x", "team/app"},
		{"https://user:secret@example.com/app", "/src/x", "local/x"},
		{"/srv/git/app", "/src/team__app", "team/app"},
		{"", "/src/app.git", "local/app"},
	} {
		if got := nameOf(c[0], c[1]); got != c[2] {
			t.Errorf("%v: %s", c, got)
		}
	}
}
