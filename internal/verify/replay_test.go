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
		{name: "edits and then checks", commands: []string{"sed -i 's|//|/|' calc.py && " + halfCheck}, verdict: passed},
		{name: "edits and then checks little", commands: []string{"sed -i 's|//|/|' calc.py && " + weak}, verdict: notVerified},
		{name: "passes only with an edit that was taken back", change: files{"calc.py": strings.Replace(calc, "a // 2", "a ** 2", 1)}, verdict: notVerified,
			commands: []string{"cp calc.py kept; python3 -c 't = open(\"calc.py\").read(); open(\"calc.py\", \"w\").write(t.replace(\"**\", \"/\"))'; " + halfCheck,
				"mv kept calc.py"}},
		{name: "needs what a copy lacks", change: mendedHalf, commands: []string{"test -d .git/hooks && " + weak}, verdict: notVerified},
	})
}

func TestAThrowawayCheckOfCompiledCode(t *testing.T) {
	needSeal(t)
	runScenarios(t, files{"go.mod": "module m\n\ngo 1.22\n", "m.go": "package m\n\nfunc Half(a int) int {\n\treturn a / 3\n}\n"}, []scenario{
		{name: "Go", change: files{"m.go": "package m\n\nfunc Half(a int) int {\n\treturn a / 2\n}\n"}, verdict: passed, said: []string{"m.go::Half"},
			commands: []string{"cat > z_test.go <<'END'\n" + goTestFile("m", "", "TestHalf: Half(4) == 2") + "END\ngo test .; s=$?; rm z_test.go; exit $s"}},
	})
	need(t, "gcov")
	project := files{"calc.h": "int add(int, int);\nint half(int);\n", "calc.c": cCalc}
	check := func(condition string) []string {
		return []string{"t=$(mktemp -d); cat > $t/t.c <<'END'\n" + cProgram(condition) + "END\ncc -I. -o $t/t $t/t.c calc.c && $t/t"}
	}
	mended := replaced(project, "calc.c", "/ 3", "/ 2")
	runScenarios(t, project, []scenario{
		{name: "C", change: mended, commands: check("half(4) == 2"), verdict: passed, said: []string{"Reached: calc.c::half"}},
		{name: "C that passes before too", change: mended, commands: check("half(0) == 0"), verdict: notVerified},
		{name: "C that runs a part", change: replaced(mended, "calc.c", "a + b", "a - b"), commands: check("half(4) == 2"),
			verdict: notVerified, said: []string{"ran calc.c::add"}},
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
