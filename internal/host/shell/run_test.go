package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func newShell(t testing.TB, opts Options) *Shell {
	t.Helper()
	if opts.Dir == "" {
		opts.Dir = testenv.Dir(t, map[string]string{"a.txt": "one\n", "b.txt": "two\n"})
	}
	s, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func run(t testing.TB, s *Shell, text string) Result {
	t.Helper()
	result, err := s.Run(t.Context(), Command{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestStatusOfPipelinesAndSearches(t *testing.T) {
	s := newShell(t, Options{})
	for _, c := range []struct {
		text, output string
		status       int
		failed       bool
	}{
		{"echo a; echo b >&2; echo c; exit 3", "a\nb\nc\n", 3, true},
		{"[[ a == a ]] && echo {1..2}", "1 2\n", 0, false},
		{"(exit 4) | cat | cat", "", 4, true},
		{"false | cat && echo next", "", 1, true},
		{"false | cat; echo $?", "1\n", 0, false},
		{"f() { false | cat; }; f", "", 1, true},
		{"{ false | cat; } | cat", "", 1, true},
		{"false |& cat # comment", "", 1, true},
		{"yes | head -1 && echo next", "y\nnext\n", 0, false},
		{"set -e; seq 1000000 | sort -n | head -1; echo next", "1\nnext\n", 0, false},
		{"set -euo pipefail; yes | head -1; sh -c yes | head -1; echo next", "y\ny\nnext\n", 0, false},
		{"set -e; false | head -1; echo next", "", 1, true},
		{"set -e; (false; echo next) | head -1", "", 1, true},
		{"mkdir d && cd $_ && grep one ../a.txt", "one\n", 0, false},
		{"while :; do echo y; done | head -1", "y\n", 0, false},
		{"(echo a; echo b; exit 5) | head -1", "a\n", 5, true},
		{"(echo a; sleep 1.3; exit 1) | head -1", "a\n", 1, true},
		{"if (echo a; false) | grep -q a; then echo found; fi", "found\n", 0, false},
		{"false | true; echo ${PIPESTATUS[0]}", "1\n", 0, false},
		{"cat <<E | tr a b\na\nE", "b\n", 0, false},
		{"false | cat <<E\na\nE\n", "a\n", 1, true},
		{"echo a |\n cat >out;cat out", "a\n", 0, false},
		{"set -u; echo a | cat\necho $LINENO", "a\n2\n", 0, false},
		{"kill -9 $$", "", 137, true},
		{"grep x a.txt", "", 1, false},
		{"cd . && LC_ALL=C grep x a.txt", "", 1, false},
		{"cat a.txt | grep x", "", 1, false},
		{"grep x a.txt | sort | head", "", 0, false},
		{"echo a.txt | xargs grep x", "", 123, false},
		{"cmp -s a.txt b.txt", "", 1, false},
		{"(diff a.txt b.txt >/dev/null)", "", 1, false},
		{"for f in *.txt; do grep x $f; done", "", 1, false},
		{"grep -s x missing", "", 2, true},
		{"false && grep x a.txt", "", 1, true},
		{"false | grep x", "", 1, true},
		{"grep -q one a.txt && false", "", 1, true},
		{"grep x a.txt; false", "", 1, true},
		{"grep x a.txt || exit 1", "", 1, true},
		{"! grep -q one a.txt", "", 1, true},
	} {
		got := run(t, s, c.text)
		if got.Output != c.output || got.ExitCode != c.status || got.Failed() != c.failed {
			t.Errorf("%s\ngot  %q, status %d, failed %v\nwant %q, status %d, failed %v",
				c.text, got.Output, got.ExitCode, got.Failed(), c.output, c.status, c.failed)
		}
	}
}

func TestJudgedPipelinesPrintWhatBashPrints(t *testing.T) {
	s := newShell(t, Options{})
	for _, text := range []string{
		"<a.txt cat | head -1 >&2", "echo я | cat \\\n -n \\\n\necho 日本 | cat", "(echo a)|(cat)", "echo a | { cat; }\n", "echo a|cat&wait",
		"case a in a) echo a | cat;; b) ;; esac", "seq 3 | while read n; do echo $n | tr 2 x; done", "[[ a ]] | ((1)); echo $?",
		"cat <<A | cat - /dev/fd/4 4<<B\na\nA\nb\nB", "cat <<-E | head -1 && echo b | cat\n\ta\n\tE\necho c", "cat <<E |\na\nE\ncat",
		"(cat <<E\na\nE\n) | cat", "echo a | for i in 1; do cat <<E; done\nb\nE", "echo a | if :; then cat; fi 2>&1", "x=1 | cat; echo $x",
		"echo $(echo a | cat) `echo b | cat` | cat", "a=(1 2) && declare -i n=3 && let n++ && grep -c o <<<${a[1]}o$n", "echo a |\n# c\ncat",
		"TIMEFORMAT=t; time echo a | head -1", "shopt -s lastpipe; echo a | read x; echo $x", "IFS=:; echo a | head; echo $#", "echo a | grep -c a\r\n:",
		"exec 3>&1 4>&1; echo a >&3 | cat", "sleep 0 & echo a | cat; wait $!", "f() ( echo a | cat ); f", "echo a | cat;", "echo {} | cat -- #",
	} {
		bash := exec.Command(s.program, "-c", text)
		bash.Dir, bash.Args[0] = s.Dir(), "bash"
		want, _ := bash.CombinedOutput()
		if got := run(t, s, text); got.Output != string(want) || got.ExitCode != bash.ProcessState.ExitCode() {
			t.Errorf("%q: got %q and status %d, want %q", text, got.Output, got.ExitCode, want)
		}
	}
}

func TestTraceShowsOnlyTheScript(t *testing.T) {
	if got := run(t, newShell(t, Options{}), "set -x; sh -c yes | head -1"); strings.Contains(got.Output, "twa") {
		t.Errorf("got %q", got.Output)
	}
}

func TestPythonWritingToAClosedPipe(t *testing.T) {
	testenv.Program(t, "python3")
	s := newShell(t, Options{})
	for text, failed := range map[string]bool{
		`python3 -c 'while True: print("x" * 99)' | head -1`:                   false,
		`python3 -c 'while True: print("x" * 99)' 2>&1 | cat | grep -m1 x`:     false,
		`python3 -c 'for i in range(300): print(i)' | head -1`:                 false,
		`python3 -c 'print(*range(300), sep="\n"); assert 0' 2>&1 | head -n 1`: true,
	} {
		if got := run(t, s, text); got.Failed() != failed {
			t.Errorf("%s: status %d, output %q", text, got.ExitCode, got.Output)
		}
	}
}

func TestQuickSecondEditOfAPythonFileIsRun(t *testing.T) {
	testenv.Program(t, "python3")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "")
	s := newShell(t, Options{})
	got := run(t, s, `for n in 1 2; do echo "x = $n" >m.py; touch -t 202001010000 m.py; python3 -c 'import m; print(m.x)'; done`)
	if got.Output != "1\n2\n" {
		t.Errorf("got %q", got.Output)
	}
}

func TestScriptLargerThanAnArgument(t *testing.T) {
	got := run(t, newShell(t, Options{}), "wc -l <<E | tr -d ' '\n"+strings.Repeat("0123456789abcde\n", 200_000)+"E")
	if got.Output != "200000\n" {
		t.Errorf("got %q", got.Output)
	}
}

func TestDirEnvAndBashEnv(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"sub/rc": "greet() { echo hello $1; }"})
	t.Setenv("BASH_ENV", filepath.Join(dir, "sub/rc"))
	got, err := newShell(t, Options{Dir: dir, Env: []string{"WHO=me", "END=!"}}).Run(t.Context(), Command{Text: "greet $WHO$END; pwd", Dir: "sub", Env: []string{"WHO=you"}})
	if want := "hello you!\n" + dir + "/sub\n"; err != nil || got.Output != want {
		t.Errorf("got %q, %v; want %q", got.Output, err, want)
	}
}

func TestTestbedMeansTheWorkspace(t *testing.T) {
	if _, err := os.Lstat("/testbed"); err == nil {
		t.Skip("this machine has a real /testbed")
	}
	dir := filepath.Join(testenv.Dir(t, map[string]string{"it's $here/f": "text\n"}), "it's $here")
	got := run(t, newShell(t, Options{Dir: dir}), `cd /testbed && cat /testbed/f "/testbed/f" '/testbed/f'; echo "see /testbed"`)
	if want := "text\ntext\ntext\nsee /testbed\n"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}

func TestShStandsInForBash(t *testing.T) {
	s := newShell(t, Options{})
	s.program = testenv.Program(t, "sh")
	if got := run(t, s, "echo a | cat; exit 2"); got.Output != "a\n" || got.ExitCode != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestBadCommandsAreExplained(t *testing.T) {
	s := newShell(t, Options{})
	for want, c := range map[string]Command{"NUL": {Text: "echo \x00"}, "gone: no such file": {Dir: "gone"}, "not a folder": {Dir: "a.txt"}} {
		if _, err := s.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got := run(t, s, "echo 'open | cat"); got.ExitCode != 2 || !strings.Contains(got.Output, "matching") {
		t.Errorf("got %+v", got)
	}
}
