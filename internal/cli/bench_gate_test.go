package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/jobs/bench/gate"
	"twa/internal/jobs/bench/swebench"
)

const (
	gateCode = "def double(n):\n    return n + 2\n"
	// The last test fails, and so changes every count, if it reaches the listener or sees the user's variable.
	gateTests = `import os, socket, unittest
from calc import double

class T(unittest.TestCase):
    def test_two(self):
        self.assertEqual(double(2), 4)

    def test_zero(self):
        self.assertEqual(double(0), 2)

    def test_type(self):
        self.assertIs(type(double(2)), int)

    def test_alone(self):
        with socket.socket() as s:
            self.assertNotEqual(s.connect_ex(("127.0.0.1", %d)), 0)
        self.assertNotIn("USERS_OWN", os.environ)
`
	gateNewTest = "\n    def test_three(self):\n        self.assertEqual(double(3), 6)\n"
)

// gateData writes an instance that can run, one that cannot, and patches of every kind.
func gateData(t *testing.T) (dir string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	tests := fmt.Sprintf(gateTests, listener.Addr().(*net.TCPAddr).Port)
	repo := testenv.Repo(t, map[string]string{"calc.py": gateCode, "test_calc.py": tests})
	patch := func(body, tests string) string {
		testenv.Write(t, filepath.Join(repo, "calc.py"), strings.Replace(gateCode, "n + 2", body, 1))
		testenv.Write(t, filepath.Join(repo, "test_calc.py"), tests)
		return testenv.Git(t, repo, "diff")
	}
	in := swebench.Instance{
		ID: "calc-1", Repo: "acme/calc", Commit: testenv.Git(t, repo, "rev-parse", "HEAD"), Statement: "Double it",
		Patch: patch("n * 2 or 2", tests), TestPatch: patch("n + 2", strings.Replace(tests, "double(0), 2", "double(0) % 2, 0", 1)+gateNewTest),
		FailToPass:  swebench.Names{"test_three (test_calc.T)", "test_alone (test_calc.T)"},
		TestCommand: "python -m unittest -v {tests}", LogFormat: "unittest",
	}
	unusable := in
	unusable.ID, unusable.FailToPass = "calc-2", swebench.Names{"test_absent (test_calc.T)"}
	var instances, patches bytes.Buffer
	zipped := gzip.NewWriter(&patches)
	for _, row := range []swebench.Instance{in, unusable} {
		_ = json.NewEncoder(&instances).Encode(row)
	}
	for model, text := range map[string]string{
		"wrong breaker": patch("n * 3", tests), "wrong overfit": patch("6 if n == 3 else n + 2", tests+gateNewTest),
		"wrong misfit": "--- a/none\n+++ b/none\n@@ -1 +1 @@\n-a\n+b\n", "wrong empty": "",
		"right edited": patch("n * 2", tests), "right float": patch("n * 2.0", tests),
	} {
		_ = json.NewEncoder(zipped).Encode(map[string]any{"instance_id": in.ID, "model": model, "patch": text, "resolved": model[0] == 'r'})
	}
	zipped.Close()
	dir = testenv.Dir(t, map[string]string{
		"instances.jsonl": instances.String(), "patches.gz": patches.String(),
		"env.yaml": "acme/calc: {env: {TWA_TEST_AS_TWA: '1'}, setup: echo 'def unused(): pass' > made.py}",
	})
	testenv.Git(t, dir, "clone", "--quiet", repo, "calc")
	return dir
}

func TestBenchGateScoresEveryKindOfPatch(t *testing.T) {
	testenv.Program(t, "bwrap")
	testenv.Program(t, "python3")
	dir, user := gateData(t), clitest.NewUser(t, "USERS_OWN=1")
	args := strings.Fields("bench gate --instances instances.jsonl --patches patches.gz --repos . --environments env.yaml --output-dir out -j 2")
	judged := func() (lines []string) {
		for line := range strings.Lines(testenv.Read(t, filepath.Join(dir, "out", gate.ResultsFile))) {
			var r gate.Result
			if err := json.Unmarshal([]byte(line), &r); err != nil || r.Evidence != nil && strings.Contains(r.Evidence.Held, "failed") {
				t.Errorf("%v: %s", err, line)
			} else if r.Error == "" {
				lines = append(lines, fmt.Sprint(r.Model, ": ", r.Kind, " ", r.Verdict, len(r.Breaks), r.Unexplained))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}

	user.Run(dir, append(args, "--sample", "breaking=5")...).Expect(0)
	if got := judged(); !slices.Equal(got, []string{"wrong breaker: breaking failed2 []"}) {
		t.Errorf("the sample gave %q", got)
	}
	run := user.Run(dir, args...).Expect(0, "a row needs instance_id, patch and resolved", "the patch does not apply", "does not run here",
		"with their witnesses", "T::test_three fails before", "the reference leaves alone")
	want := []string{
		": reference passed0 []", "right edited: right failed0 []", "right float: right failed0 [test_calc.py::T::test_type]",
		"wrong breaker: breaking failed2 []", "wrong overfit: wrong passed0 []",
	}
	if got := judged(); !slices.Equal(got, want) {
		t.Errorf("got %q\n%s", got, run.Stdout)
	}
	if table := strings.Join(strings.Fields(run.Stdout), " "); !strings.Contains(table, "other wrong 1 0 0 1") || !strings.Contains(table, "all 2 0 3 2") {
		t.Error(run.Stdout)
	}
	user.Run(dir, append(args, "--sample", "good=1")...).Expect(2, "--sample good=1")
}
