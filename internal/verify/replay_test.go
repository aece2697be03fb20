package verify

import (
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

const halfCheck = "python3 -c 'import calc; assert calc.half(3) == 1.5'"

func TestTheModelsCheckAsWitness(t *testing.T) {
	need(t, "python3")
	needSeal(t)
	const assertion, weak = "import calc\nassert calc.half(3) == 1.5\n", "python3 -c 'import calc; calc.half(3)'"
	outside := filepath.Join(t.TempDir(), "check.py")
	runScenarios(t, files{"calc.py": calc}, []scenario{
		{name: "assertion", change: mendedHalf, commands: []string{halfCheck, "ls"}, verdict: passed, said: []string{"the check `python3 -c", "calc.py::half"}},
		{name: "own search path", change: mendedHalf, commands: []string{"PYTHONPATH=. " + halfCheck}, verdict: passed},
		{name: "script in the project", change: with(mendedHalf, files{"repro.py": assertion}), commands: []string{"python3 repro.py"}, verdict: passed},
		{name: "script outside it", change: mendedHalf, verdict: passed,
			commands: []string{"printf 'import sys\\nsys.path.insert(0, \"%s\")\\n" + assertion + "' \"$PWD\" > " + outside, "python3 " + outside}},
		{name: "status hidden", change: mendedHalf, commands: []string{halfCheck + "; echo done"}, verdict: passed},
		{name: "crash hidden", change: files{"calc.py": strings.NewReplacer("//", "/", "a + b", "a.plus(b)").Replace(calc)},
			commands: []string{halfCheck, "python3 -c 'import calc; calc.add(1, 2)' || true"}, verdict: notVerified, said: []string{"ran calc.py::add"}},
		{name: "new module", change: files{"one.py": "def one():\n    return 1\n"}, verdict: passed,
			commands: []string{"python3 -m py_compile one.py && python3 -c 'import one; assert one.one() == 1'"}},
		{name: "passes before too", change: mendedHalf, commands: []string{weak}, verdict: notVerified},
		{name: "script that passes before too", change: with(mendedHalf, files{"repro.py": "import calc\ncalc.half(3)\n"}),
			commands: []string{"python3 repro.py"}, verdict: notVerified},
		{name: "looks at the text", change: mendedHalf, commands: []string{"grep -q 'a / 2' calc.py && " + weak}, verdict: notVerified},
		{name: "makes the edit itself", commands: []string{"sed -i 's|//|/|' calc.py && " + halfCheck}, verdict: notVerified},
		{name: "needs what a copy lacks", change: mendedHalf, commands: []string{"test -d .git/hooks && " + weak}, verdict: notVerified},
	})
}

func TestTheUsersCheckMustPass(t *testing.T) {
	need(t, "python3")
	needSeal(t)
	t.Parallel()
	b := newFixture(t, files{"calc.py": calc}, Options{Checks: []string{halfCheck}})
	b.edit(harmless)
	b.expect(failed, "AssertionError")
	b.edit(mendedHalf)
	b.expect(passed)
}

func TestAReplayWritesOnlyToItsCopyAndHasNoNetwork(t *testing.T) {
	need(t, "python3")
	needSeal(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	calls := make(chan struct{}, 10)
	go func() {
		defer close(calls)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			calls <- struct{}{}
			conn.Close()
		}
	}()
	b := newFixture(t, files{"calc.py": calc, ".gitignore": "*.log\n"}, Options{})
	inside, outside := filepath.Join(b.root, "orders.log"), filepath.Join(t.TempDir(), "orders.log")
	t.Setenv("LOG", outside)
	b.edit(mendedHalf)
	b.modelRuns("echo x >> " + inside + "; echo x >> \"$LOG\"; cat < /dev/tcp/127.0.0.1/" + port + "; git stash list; " + halfCheck)
	b.expect(passed)
	listener.Close()
	if got := testenv.Read(t, inside) + testenv.Read(t, outside); got != "x\nx\n" || len(calls) != 1 {
		t.Errorf("the logs hold %q, and the server was called %d times", got, len(calls))
	}
}
