package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/code/index"
)

func projectToLocateIn() map[string]string {
	files := map[string]string{"shop/cart.py": "class Cart:\n    def total(self):\n        return 0\n"}
	for i := range 12 {
		files[fmt.Sprintf("shop/other%d.py", i)] = fmt.Sprintf("def other%d():\n    pass\n", i)
	}
	return files
}

func TestLocate(t *testing.T) {
	files := projectToLocateIn()
	files["huge.py"] = strings.Repeat("#\n", index.MaxFileSize)
	dir, user := testenv.Repo(t, files), clitest.NewUser(t)

	user.Run(dir, "locate", "Cart.total", "is zero").Expect(0, "shop/cart.py:2-3 Cart.total  (named in the task", "partial result: too large")
	user.Run(dir, "locate", "Good morning").Expect(0, "the order is a guess")
	user.Run(dir, "locate").Expect(2, "the task is empty")
	user.Run(dir, "locate", "x", "--working-dir", "missing").Expect(2, "missing")
	user.Run(t.TempDir(), "locate", "x", "--json").Expect(0, `{"files":[],"symbols":[]`)

	user.Stdin = "Cart.total is zero"
	var found located
	if err := json.Unmarshal([]byte(user.Run(user.Home, "locate", "--task-file", "-", "--working-dir", dir, "--json").Expect(0).Stdout), &found); err != nil {
		t.Fatal(err)
	}
	if len(found.Files) != 10 || len(found.Symbols) != 10 || len(found.Partial) == 0 {
		t.Fatalf("got %+v", found)
	}
	if top := found.Symbols[0]; top.Path != found.Files[0].Path || top.Name != "Cart.total" || top.Start != 2 || top.End != 3 {
		t.Errorf("the best are %+v and %+v", found.Files[0], top)
	}
	if status := testenv.Git(t, dir, "status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("the workspace was changed: %s", status)
	}
}

func TestBenchLocateFitsWeightsThatItCanUse(t *testing.T) {
	repo, user := testenv.Repo(t, projectToLocateIn()), clitest.NewUser(t)
	instance, _ := json.Marshal(map[string]any{
		"instance_id": "shop-1", "repo": "acme/" + filepath.Base(repo), "base_commit": testenv.Git(t, repo, "rev-parse", "HEAD"),
		"problem_statement": "Cart.total is zero", "gold_files": []string{"shop/cart.py"}, "gold_lines": map[string][][2]int{"shop/cart.py": {{3, 3}}},
	})
	dir := testenv.Dir(t, map[string]string{"set.jsonl": string(instance), "bad.json": `{"files": {"luck": 1}}`})
	bench := func(args ...string) *clitest.Process {
		return user.Run(dir, append([]string{"bench", "locate", "--instances", "set.jsonl", "--repos", filepath.Dir(repo)}, args...)...)
	}
	bench("--fit", "weights.json").Expect(0, "BM25", "five folds", "other repositories")
	bench("--weights", "weights.json", "--json").Expect(0, `"twa":{"files":1,"functions":1}`)
	bench("--weights", "bad.json").Expect(2, `no feature "luck"`)
	bench("--repos", dir).Expect(1, "skipped shop-1", "could be run")
}
