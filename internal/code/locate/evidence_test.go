package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/code/index"
)

func fileOf(ranking *Ranking, path string) File {
	return ranking.Files[slices.IndexFunc(ranking.Files, func(f File) bool { return f.Path == path })]
}

func TestPhrasesAreSearchedAsIdentifiers(t *testing.T) {
	// Both files have the same words, and the decoy wins a tie.
	for _, c := range []struct{ task, right, decoy string }{
		{"A query with GROUP BY fails", "Token.GROUP_BY", "Token.BY_GROUP"},
		{"A query fails\n```\nSELECT a FROM t FOR ALL\n```", "Token.FOR_ALL", "Token.ALL_FOR"},
		{"The rule no-use-before-define is noisy", "noUseBeforeDefine", "defineBeforeNoUse"},
		{"The max retry delay is ignored", "max_retry_delay", "delay_retry_max"},
		{"Header parsing drops a line", "parse_header_fast(raw_body)", "parse_body_fast(raw_header)"},
	} {
		files := map[string]string{"a.py": "def run():\n    return " + c.decoy + "\n", "b.py": "def run():\n    return " + c.right + "\n"}
		if ranking := rank(t, files, c.task); ranking.Files[0].Path != "b.py" || ranking.Symbols[0].Path != "b.py" {
			t.Errorf("%q does not find %s", c.task, c.right)
		}
	}
}

func TestLikelyFileRaisesThoseThatItRefersTo(t *testing.T) {
	ranking := rank(t, map[string]string{
		"export.py":   "def export_rows(rows):\n    return quote_cell(rows)\n",
		"cells.py":    "def quote_cell(rows):\n    pass\n",
		"main.py":     "def main(rows):\n    export_rows(rows)\n",
		"stranger.py": "def stranger(rows):\n    pass\n",
	}, "export_rows drops rows")
	for path, feature := range map[string]int{"cells.py": fileUsedByLikely, "main.py": fileUsesLikely} {
		if fileOf(ranking, path).Features[feature] == 0 || fileOf(ranking, "stranger.py").Features[feature] != 0 {
			t.Errorf("%s gains no more from export.py than a stranger does", path)
		}
	}
}

func TestCitedCommitLeadsToItsFiles(t *testing.T) {
	files := map[string]string{}
	for i := range 20 { // a smaller tree gets no history
		files[fmt.Sprintf("m%d.py", i)] = "def total():\n    pass\n"
	}
	dir := testenv.Repo(t, files)
	commit := func(file, subject string) string {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(files[file]+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		testenv.Git(t, dir, "commit", "-qam", subject)
		return testenv.Git(t, dir, "rev-parse", "HEAD")
	}
	id := commit("m7.py", "Tidy (#412)")
	commit("m3.py", "Tidy (#413)")
	snapshot, err := index.Open(dir, "").Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for citation, cites := range map[string]bool{
		id[:9]: true, "#412": true, "https://example.com/o/r/pull/412": true,
		"412": false, "#41": false, "https://example.com/o/r/blob/" + id + "/x": false,
	} {
		ranking, err := Rank(t.Context(), snapshot, "The total is wrong\nSee "+citation)
		if err != nil {
			t.Fatal(err)
		}
		top := ranking.Files[0]
		if got := top.Path == "m7.py" && strings.Contains(strings.Join(top.Reasons, ";"), "task cites"); got != cites {
			t.Errorf("%s: got %s, %q", citation, top.Path, top.Reasons)
		}
	}
}

func TestFirstSentenceOfAParagraphIsTheTitle(t *testing.T) {
	rest := strings.Repeat("It goes on. ", 15) + "End"
	want := []taskLine{{text: "Totals are wrong", title: true}, {text: rest}}
	if got := slices.Collect(taskLines("Totals are wrong. " + rest)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestALabelIsNotTheTitle(t *testing.T) {
	for first, want := range map[string]string{
		"# Title": "Next", "**Describe the bug**": "Next", "Task:": "Next",
		"# Totals": "# Totals", "Title": "Title", "Fix the title bar:": "Fix the title bar:",
	} {
		if got := newQuery(first + "\nNext").title; got != want {
			t.Errorf("%q: got %q", first, got)
		}
	}
}
