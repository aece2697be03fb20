package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

const (
	tidySum   = "package sum\n\nfunc Sum(a, b int) int {\n\treturn a + b\n}\n"
	untidyOne = "package sum\n\nvar   One = 1\n"
)

func sumModule(t *testing.T) string {
	return testenv.Repo(t, map[string]string{
		"go.mod": "module sum\n\ngo 1.26\n", "sum.go": tidySum, "one.go": untidyOne,
		"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Error(\"wrong sum\")\n\t}\n}\n",
	})
}

func TestFixNeedsNoKeyUnlessItNeedsAModel(t *testing.T) {
	t.Parallel()
	user, dir := clitest.NewUser(t), sumModule(t)
	wantIn(t, user.Run(dir, "fix", "--", "test", "-f", "go.mod").Expect(0, "Nothing fails.").Stdout, "not LLM calls")
	user.Run(dir, "fix", "the", "bug").Expect(exit.Usage, `twa "fix the bug"`)
	user.Run(dir, "fix", "--", "no-such-program").Expect(exit.Usage, "cannot start")
	user.Run(dir, "fix", "--", "MODE=a b", "printenv", "MODE").Expect(0, "Nothing fails.")
	user.Run(dir, "fix", "--json", "--", "false").Expect(exit.Usage, "needs a model", `"exit_code":2`)
	user.Run(testenv.Dir(t, nil), "fix").Expect(exit.Usage, "found no check")
	if status := testenv.Git(t, dir, "status", "--porcelain"); status != "" {
		t.Fatalf("left behind: %s", status)
	}

	testenv.Write(t, filepath.Join(dir, "sum.go"), strings.Replace(tidySum, "a + b", "a  +  b", 1))
	wantIn(t, user.Run(dir, "fix", "--", "! gofmt -l sum.go | grep .").Expect(0, "changed sum.go", "passed").Stdout, "not \nModel")
	if status := testenv.Git(t, dir, "status", "--porcelain"); status != "" {
		t.Errorf("after the fixer: %s", status)
	}
	user.Run(dir, "undo").Expect(0, "sum.go restored")
}

func TestFixGivesTheModelTheFailureAndTheUsersChange(t *testing.T) {
	t.Parallel()
	mend := submitting(modeltest.Use("smart_editor", map[string]string{"path": "sum.go", "old": "a - b", "new": "a + b"}))
	user, server := userOf(t, mend, mend)
	dir := sumModule(t)
	for n, args := range [][]string{{"fix"}, {"fix", "--", "go", "test", "./..."}} {
		testenv.Write(t, filepath.Join(dir, "sum.go"), strings.Replace(tidySum, "a + b", "a - b", 1))
		user.Run(dir, args...).Expect(0, "Verification: passed")
		wantIn(t, server.Requests()[n].Last(), "wrong sum", "-\treturn a + b\n+\treturn a - b", "if Sum(2, 3) != 5")
		if status := testenv.Git(t, dir, "status", "--porcelain"); status != "" {
			t.Errorf("%q left: %s", args, status)
		}
	}
	user.Run(dir, "fix").Expect(0, "Nothing fails.")
}

func TestAFixThatLackedAKeyGoesOnOnceThereIsOne(t *testing.T) {
	t.Parallel()
	user, dir := clitest.NewUser(t), areaRepo(t)
	user.Run(dir, "fix", "--", "test", "-f", "made.txt").Expect(exit.Usage, "needs a model")
	server := modeltest.Serve(t, submitting(modeltest.Use("smart_editor", map[string]string{"path": "made.txt", "new": "made"})))
	user.Env = append(user.Env, server.Env(modeltest.Completions)...)
	user.Run(dir, "--continue").Expect(0, "Verification: passed")
}
