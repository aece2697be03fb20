package ranking

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/code/locate"
)

const fix = `diff --git a/shop/cart.py b/shop/cart.py
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -4,3 +4,3 @@ class Cart:
 
     def total(self):
-        return 0
+        return sum(self.items)
diff --git a/CHANGES.md b/CHANGES.md
--- a/CHANGES.md
+++ b/CHANGES.md
@@ -1 +1,2 @@
--- a rule
+- totals
+- more
@@ -8,0 +10 @@
+- last
diff --git a/shop/new.py b/shop/new.py
--- /dev/null
+++ b/shop/new.py
@@ -0,0 +1 @@
+x = 1
diff --git "a/caf\303\251.py" "b/caf\303\251.py"
--- "a/caf\303\251.py"
+++ "b/caf\303\251.py"
@@ -2 +1,0 @@
-x = 1
`

func TestEditedLines(t *testing.T) {
	want := map[string][][2]int{"shop/cart.py": {{6, 6}}, "CHANGES.md": {{1, 1}, {8, 8}}, "café.py": {{2, 2}}}
	if got := editedLines(fix); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestRunReadsTheBaseCommitInEveryLayout(t *testing.T) {
	origin := testenv.Repo(t, map[string]string{
		"shop/cart.py": "class Cart:\n    def clear(self):\n        pass\n\n    def total(self):\n        return 0\n",
		"shop/mail.py": "def send():\n    pass\n",
	})
	base := testenv.Git(t, origin, "rev-parse", "HEAD")
	testenv.Git(t, origin, "mv", "shop/cart.py", "shop/basket.py")
	testenv.Git(t, origin, "commit", "-qm", "rename")

	var lines []string
	for _, in := range []map[string]any{
		{"instance_id": "official", "base_commit": base, "patch": fix},
		{"instance_id": "labelled", "base_commit": base, "gold_files": []string{"shop/mail.py"}},
		{"instance_id": "unknown commit", "base_commit": strings.Repeat("1", 40), "patch": fix},
	} {
		in["repo"], in["problem_statement"] = "acme/shop", "Cart.total is always zero"
		line, _ := json.Marshal(in)
		lines = append(lines, string(line))
	}
	instances, _, err := Load(filepath.Join(testenv.Dir(t, map[string]string{"set.jsonl": strings.Join(lines, "\n")}), "set.jsonl"))
	if err != nil {
		t.Fatal(err)
	}

	for layout, kind := range map[string]string{"acme__shop": "--no-bare", "Acme/Shop": "--bare", "acme+shop": "--bare", "shop.git": "--bare"} {
		repos := t.TempDir()
		testenv.Git(t, repos, "clone", "-q", kind, origin, layout)
		results, err := Run(t.Context(), instances, Options{Repos: repos, Ranker: locate.Ranker{Weights: locate.DefaultWeights()}})
		if err != nil {
			t.Fatal(err)
		}
		report := NewReport(results)
		got := map[string]Ranks{}
		for _, outcome := range report.Instances {
			got[outcome.ID] = outcome.Ranker
		}
		if want := (map[string]Ranks{"official": {1, 1}, "labelled": {2, 0}, "unknown commit": {}}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", layout, got)
		}
		if row := report.Rows[1]; report.Skipped != 1 || row.Files.Top[1] != 50 || row.Files.Top[3] != 100 || row.Functions.Instances != 1 {
			t.Errorf("%s: %d skipped, %+v", layout, report.Skipped, row)
		}
	}
}

func TestLoadNamesTheBadInstance(t *testing.T) {
	const good = `{"repo": "a/b", "base_commit": "c", "problem_statement": "d", "gold_files": ["e"]}`
	for text, want := range map[string]string{
		"":                             "is empty",
		"[]":                           "holds no instances",
		"\ufeff" + good + "\r\n{}":     "row 2: repo",
		`[{"repo": 1}, ` + good + "]":  "row 1: json",
		"[" + good + ", {]":            "line 1: invalid",
		"[" + good:                     "not JSON",
		good + "\n{":                   "row 2",
		"[" + good + `, {"repo": ""}]`: "row 2: repo, base_commit and problem_statement are required",
	} {
		path := filepath.Join(t.TempDir(), "set.jsonl")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		instances, skipped, err := Load(path)
		if got := fmt.Sprint(skipped, err); !strings.Contains(got, want) || (err == nil) != (len(instances) > 0) {
			t.Errorf("%q: got %s, want %q", text, got, want)
		}
	}
}

func TestBM25KeepsTheOrderOfEqualFiles(t *testing.T) {
	const task = "alpha beta beta gamma gamma gamma delta epsilon epsilon zeta eta theta theta iota kappa"
	files := map[string]string{"z.py": "alpha gamma eta"}
	for _, name := range "abcdefghijklmnopqrst" {
		files[string(name)+".py"] = task
	}
	snapshot, err := index.Open(testenv.Dir(t, files), "").Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := bm25(snapshot, task); len(got) != len(files) || !slices.IsSorted(got[:20]) {
		t.Errorf("got %q", got)
	}
}

func TestRegressFindsTheOdds(t *testing.T) {
	// The example with the first feature is the edited one three times in four. The second feature tells nothing.
	var groups []group
	for i := range 400 {
		other := float32(i / 4 % 2)
		groups = append(groups, group{[]Example{
			{Features: []float32{1, other}, Edited: i%4 != 0},
			{Features: []float32{0, 1 - other}, Edited: i%4 == 0},
		}, 1})
	}
	weights := regress(groups, []float64{-3, 2}, []float64{0, 0}, 1e-3)
	if math.Abs(weights[0]-math.Log(3)) > 0.05 || math.Abs(weights[1]) > 0.05 {
		t.Errorf("got %v, want log 3 and 0", weights)
	}
}

func TestCrossValidationHoldsOut(t *testing.T) {
	// Each repository's answer is marked by a feature of its own, which no other can teach.
	prior := locate.PriorWeights()
	var results []Result
	for feature, repo := range []string{"a/a", "b/b"} {
		marked := make([]float32, len(prior.Files))
		marked[feature] = -1
		for range 10 {
			results = append(results, Result{
				Instance:     Instance{Repo: repo, Files: []string{"right"}},
				FileExamples: []Example{{Path: "right", Features: marked, Edited: true}, {Path: "decoy", Features: make([]float32, len(marked))}},
			})
		}
	}
	fitted := fit(results, prior)
	if files, _ := rankedUnder(results[0], fitted); files[0].Path != "right" {
		t.Fatal("the fit learned nothing")
	}
	for _, result := range crossValidate(results, fitted, byRepo) {
		if result.Ranker.Files != 2 {
			t.Fatalf("%s was ranked with weights that had seen it", result.Repo)
		}
	}
}

func TestApplyFirstPutsTheFaultBackAndHidesHistory(t *testing.T) {
	files := map[string]string{"cart.py": "def total():\n    return 1\n"}
	for i := range 20 { // a smaller tree gets no history at all
		files[fmt.Sprint(i, ".py")] = ""
	}
	origin := testenv.Repo(t, files)
	const fault = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n def total():\n-    return 1\n+    return 0\n"
	plain := Instance{ID: "plain", Repo: "a/b", Commit: "HEAD", Task: "total is zero", Files: []string{"cart.py"}}
	patched, broken := plain, plain
	patched.ID, patched.ApplyFirst = "patched", fault
	broken.ID, broken.ApplyFirst = "broken", strings.ReplaceAll(fault, "total", "other")

	before, seen := testenv.Git(t, origin, "count-objects"), map[string]string{}
	options := Options{Repos: origin, Ranker: locate.Ranker{Weights: locate.DefaultWeights()}}
	options.Ranked = func(in Instance, snapshot *index.Snapshot, _ *locate.Ranking) {
		text, _ := snapshot.Text("cart.py")
		commits, _ := snapshot.History(t.Context())
		seen[in.ID] = fmt.Sprint(strings.Fields(string(text))[3], " ", len(commits) > 0)
	}
	results, err := Run(t.Context(), []Instance{plain, patched, broken}, options)
	if want := map[string]string{"plain": "1 true", "patched": "0 false"}; err != nil || !reflect.DeepEqual(seen, want) {
		t.Fatalf("got %v, %v", seen, err)
	}
	if !strings.Contains(fmt.Sprint(results[2].Err), "apply_first") {
		t.Errorf("a patch that does not apply gave %v", results[2].Err)
	}
	if testenv.Git(t, origin, "count-objects") != before || testenv.Git(t, origin, "status", "--porcelain") != "" {
		t.Error("the clone was changed")
	}
}
