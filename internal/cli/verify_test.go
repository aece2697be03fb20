package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
)

func TestVerifyJudgesAChangeWithNoModel(t *testing.T) {
	t.Parallel()
	const source = "package m\n\nfunc Half(a int) int { return a / 3 }\n"
	const test = "package m\n\nimport \"testing\"\n\nfunc TestHalf(t *testing.T) {\n\tif Half(4) != 2 {\n\t\tt.Error(\"not half\")\n\t}\n}\n"
	dir, user := testenv.Repo(t, map[string]string{"go.mod": "module m\n\ngo 1.22\n", "m.go": source, "m_test.go": test}), clitest.NewUser(t)
	save := func(text string) { testenv.Write(t, filepath.Join(dir, "m.go"), text) }

	user.Run(dir, "verify").Expect(0, "not verified", "nothing changed")
	user.Run(dir, "verify", "--require-verified").Expect(4)
	user.Run(dir, "verify", "nowhere").Expect(2, `"nowhere" is no commit`)
	user.Run(t.TempDir(), "verify").Expect(2, "no git repository")

	save(strings.Replace(source, "3", "2", 1))
	testenv.Git(t, dir, "commit", "-qam", "mend")
	user.Run(dir, "verify", "HEAD~", "--json", "--require-verified").
		Expect(0, `"witness":"TestHalf fails before the change and passes after it","reached":"m.go::Half","held":"1 existing test passes"`)

	save(source)
	user.Run(dir, "verify").Expect(4, "Verification: failed", "not half")
	if status := testenv.Git(t, dir, "status", "--porcelain", "--ignored"); status != "M m.go" {
		t.Errorf("the workspace is left as %q", status)
	}
}
