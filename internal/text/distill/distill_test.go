package distill

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer/codec"

	"twa/internal/base/testenv"
)

var tokenizer = sync.OnceValue(codec.NewO200kBase)

func realTokens(t *testing.T, text string) int {
	t.Helper()
	n, err := tokenizer().Count(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// distilled runs Output and checks the result against its budget with a real tokenizer.
func distilled(t *testing.T, output string, opts Options) Result {
	t.Helper()
	res, err := Output(strings.NewReader(output), opts)
	if err != nil {
		t.Fatal(err)
	}
	if opts.Budget == 0 {
		opts.Budget = DefaultBudget
	}
	if res.Omitted == 0 {
		opts.Budget += max(opts.Slack, opts.Budget/4)
	}
	if n := realTokens(t, res.Text); n > opts.Budget+opts.Budget/20 {
		t.Errorf("result has %d tokens, budget is %d", n, opts.Budget)
	}
	if (res.Omitted == 0) != (res.Text == output) {
		t.Errorf("Omitted = %d, but unchanged = %v", res.Omitted, res.Text == output)
	}
	return res
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("lost %q from:\n%s", part, text)
		}
	}
}

// numbered repeats format, which takes a number, from first to last.
func numbered(format string, first, last int) string {
	var b strings.Builder
	for i := first; i <= last; i++ {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// The files are what each tool printed for a small project with planted faults.
func TestTools(t *testing.T) {
	for name, want := range map[string][]string{
		"cargo":  {"---- total_17 stdout", "left: 34", "src/lib.rs:62:58", "on a `None` value", "59 passed; 2 failed"},
		"gcc":    {"shop.c:15:26: error:", "missing_count"},
		"gotest": {"undefined: missingRate", "FAIL: TestTotal/n17", "want 35", "FAIL: TestFirst", "index out of range", "cart/cart.go:5", "FAIL\tshop/cart"},
		"jest":   {"● cart › totals 17 items", "Received: 34", "reading 'name'", "cart.js:1:67", "2 failed, 59 passed"},
		"maven":  {"totalsMany", "expected:<35> but was:<34>", "namesFirst", "Index 0 out of bounds", "Cart.java:1", "Tests run: 3, Failures: 1", "BUILD FAILURE"},
		"ruff":   {"`os` imported but unused", "`types` imported", "Undefined name `missing_count`", "shop.py:16:12", "Found 13 errors"},
		"tsc":    {"shop.ts:1:14", "Cannot find name 'missingCount'", "more failures", "Found 51 errors"},
		"vitest": {"FAIL  cart.test.js > cart > totals 17 items", "expected 34 to be 35", "cart.js:1:67", "2 failed | 59 passed"},
	} {
		t.Run(name, func(t *testing.T) {
			res := distilled(t, testenv.Read(t, "testdata/"+name+".txt"), Options{Root: "/shop", Budget: 700})
			wantAll(t, res.Text, want...)
			testenv.Golden(t, name+".golden", res.Text)
		})
	}
}

func TestShortOutputIsUnchanged(t *testing.T) {
	for _, output := range []string{"", "\n", "no line break", "a ... ok\n\nRan 1 test in 0.1s\n\nOK\n", numbered("row %d\n", 1, 200)} {
		if res := distilled(t, output, Options{}); res.Text != output {
			t.Errorf("got %q, want %q", res.Text, output)
		}
	}
}

func TestOneFailureInTheMiddle(t *testing.T) {
	for _, filler := range []string{"processing item %d\n", "case %d finished with 0 errors\n", "error: retry %d\n", "t.py::test_%d PASSED\n"} {
		for _, failure := range []string{
			"FAILED t.py::test_tax - assert 3 == 4",
			"ERROR: the ledger does not balance",
			"the total came to seven, not eight",
			"Traceback (most recent call last):\n  File \"t.py\", line 3, in f\n    pay()\nshop.Overdrawn: by 3",
		} {
			res := distilled(t, numbered(filler, 1, 10_000)+failure+"\n"+numbered(filler, 10_001, 20_000), Options{})
			wantAll(t, res.Text, failure)
			if want := 20_001 + strings.Count(failure, "\n"); res.Lines != want {
				t.Errorf("Lines = %d, want %d", res.Lines, want)
			}
		}
	}
}

// varied returns lines that differ in their words, so that none is a repeat.
func varied(format string, count int) string {
	words := strings.Fields("cart order user price stock tax note ship token index")
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, words[i/1000%10]+"_"+words[i/100%10]+"_"+words[i/10%10]+"_"+words[i%10])
	}
	return b.String()
}

func TestAMarkedFailureOutranksTalkOfErrors(t *testing.T) {
	for _, filler := range []string{"stored record %s\n", "handled error case %s\n"} {
		for _, failure := range []string{"FAIL: the ledger does not balance", "worker: ValueError: no such unit", "step: KeyError: 'tax'"} {
			lines := slices.Insert(strings.SplitAfter(varied(filler, 10_000), "\n"), 5000, failure+"\n")
			wantAll(t, distilled(t, strings.Join(lines, ""), Options{}).Text, failure)
		}
	}
}

func TestEveryFailureOfOtherRunnersKeepsItsNameAndReason(t *testing.T) {
	for name, r := range map[string]struct{ pass, title, report, frame, summary string }{
		"mocha": {"    ✔ adds %s\n", "  12 failing\n", "  %[1]d) Cart\n       name%[1]dx:\n\n      AssertionError: why%[1]dx\n", "      at %s (node:internal/timers:4:2)\n", ""},
		"rspec": {"  adds %s\n", "Failures:\n", "  %[1]d) Cart name%[1]dx\n     Failure/Error: why%[1]dx\n", "     # /gems/%s.rb:1:in `call'\n", "412 examples, 12 failures\n"},
		"phpunit": {"adds %s\n", "There were 12 failures:\n", "%[1]d) CartTest::name%[1]dx\nFailed asserting that why%[1]dx.\n", "/app/vendor/%s.php:1\n",
			"Tests: 412, Assertions: 900, Failures: 12.\n"},
		"gradle": {"CartTest > error %s() PASSED\n", "", "CartTest > name%[1]dx() FAILED\n    java.lang.AssertionError: why%[1]dx\n", "        at app//org.junit.%s(A.java:1)\n",
			"412 tests completed, 12 failed\n"},
		"googletest": {"[       OK ] Cart.%s (0 ms)\n", "", "cart_test.cc:%[1]d: Failure\nValue of: why%[1]dx\n[  FAILED  ] Cart.name%[1]dx (0 ms)\n", "[ RUN      ] Cart.%s\n",
			"[  FAILED  ] 12 tests, listed below:\n"},
		"node": {"✔ adds %s (1.2ms)\n", "ℹ fail 12\n✖ failing tests:\n", "✖ name%[1]dx (2.1ms)\n  AssertionError [ERR_ASSERTION]: why%[1]dx\n", "      at %s (node:internal/test:1:2)\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			output := varied(r.pass, 400) + r.title + numbered(r.report+varied(r.frame, 20), 1, 12) + r.summary
			text := distilled(t, output, Options{}).Text
			wantAll(t, text, r.summary)
			wantAll(t, text, strings.Fields(numbered("name%[1]dx why%[1]dx ", 1, 12))...)
		})
	}
}

func TestFailuresThatDoNotFitAreCounted(t *testing.T) {
	const report = "____ test_%[1]d ____\n>       pay()\nE       KeyError: %[1]d\n\nt.py:%[1]d: KeyError\n"
	output := numbered(report, 1, 5000) + "____ test_odd ____\nE   OSError: disk full\n=== 5001 failed in 9.0s ===\n"
	text := distilled(t, output, Options{}).Text
	wantAll(t, text, "test_1 _", "test_odd", "disk full", "5001 failed", marker(5001-strings.Count(text, "____ test_"), "more failure"))
}

func TestPassingRunShrinksToItsSummary(t *testing.T) {
	output := "=== PASSES ===\n___ test_inner ___\n--- Captured stdout call ---\n" +
		"=== test session starts ===\n=== FAILURES ===\n___ test_meant ___\nE   assert 0\n=== 1 failed in 0.1s ===\n" +
		"=== short test summary info ===\n" + numbered("PASSED t.py::test_%d\n", 1, 100) + "=== 100 passed in 1.0s ===\n"
	if got, want := distilled(t, output, Options{}).Text, "[... 109 lines ...]\n=== 100 passed in 1.0s ===\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProjectFramesOutliveLibraryFrames(t *testing.T) {
	output := "Traceback (most recent call last):\n  File \"/usr/lib/shop/pay.py\", line 9, in pay\n    send()\n" +
		numbered("  File \"/env/site-packages/net/x.py\", line %d, in go\n    go()\n", 1, 400) + "TimeoutError: late\n"
	res := distilled(t, output, Options{Root: "/usr/lib/shop"})
	wantAll(t, res.Text, "pay.py\", line 9", "send()", "TimeoutError: late")
	if n := strings.Count(res.Text, "site-packages"); n > 2 {
		t.Errorf("kept %d library frames", n)
	}
}

func TestTextThatWasAskedForStaysVerbatim(t *testing.T) {
	output := numbered("    raise Error(%d)\n\n", 1, 3000)
	head, _, _ := strings.Cut(distilled(t, output, Options{Command: "cd a && sed -n 1,9000p b.py"}).Text, "[... ")
	_, tail, _ := strings.Cut(distilled(t, output, Options{Command: "cat b.py | tail -n 9000"}).Text, " ...]\n")
	if len(head) < 2000 || !strings.HasPrefix(output, head) || len(tail) < 2000 || !strings.HasSuffix(output, tail) {
		t.Errorf("head %q, tail %q", head, tail)
	}
}

func TestASavedLogIsDistilledAndADocumentIsNot(t *testing.T) {
	const failure = "ERROR: the ledger does not balance"
	log := numbered("stored record %d\n", 1, 3000) + failure + "\n" + numbered("stored record %d\n", 1, 3000)
	for _, command := range []string{"cat run.log", "cat out.txt; exit 1", "tail -n 9000 /tmp/out", "./run > out 2>&1; cat out"} {
		wantAll(t, distilled(t, log, Options{Command: command}).Text, failure)
	}

	document := varied("An error in part %s is explained here.\n", 600)
	head, _, _ := strings.Cut(distilled(t, document, Options{Command: "cat manual.txt"}).Text, "[... ")
	if len(head) < 2000 || !strings.HasPrefix(document, head) {
		t.Errorf("the document starts %q", head)
	}
}

func TestPurposeOf(t *testing.T) {
	for command, want := range map[string]purpose{
		"git --no-pager diff":                   toRead,
		"for f in *.go; do cat $f; done":        toRead,
		"find . -name '*.py' | xargs grep -l x": toRead,
		"tail -n 500 log":                       toReadEnd,
		"pytest 2>&1 | grep -v ok | tail":       toRun,
		"cat > t.py <<E\nx\nE\npython t.py":     toRun,
		"sed -i s/a/b/ t.py && pytest $(ls)":    toRun,
		"git diff; pytest":                      toReadAndRun,
		"pytest > log; cat log":                 toReadAndRun,
		"cat 'unclosed":                         toRun,
	} {
		if got, _ := purposeOf(command); got != want {
			t.Errorf("purposeOf(%q) = %d, want %d", command, got, want)
		}
	}
}

func TestOverlongLineIsClipped(t *testing.T) {
	for _, command := range []string{"./run", "cat bundle.js"} {
		res := distilled(t, "start "+strings.Repeat("я", 2<<20)+" end", Options{Command: command})
		wantAll(t, res.Text, "start я", " bytes ...]", "я end")
		if !utf8.ValidString(res.Text) {
			t.Error("the cut split a character")
		}
	}
}

func TestHeadTail(t *testing.T) {
	res, err := HeadTail(strings.NewReader(numbered("line %d\n", 1, 20_000)), 200)
	if err != nil || res.Lines != 20_000 || realTokens(t, res.Text) > 200 {
		t.Fatalf("got %+v, %v", res, err)
	}
	wantAll(t, res.Text, "line 1\nline 2\n", marker(res.Omitted, "line"), "line 19999\nline 20000\n")
}

func TestReadErrorIsReturned(t *testing.T) {
	r := io.MultiReader(strings.NewReader(numbered("%d\n", 1, 9000)), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := Output(r, Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	for _, r := range rules() {
		if r.regexp().MatchString("") {
			t.Errorf("%q matches an empty line", r.pattern)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("--- FAIL: T (0s)\n    a.go:1: x\n=== RUN T\n___ t ___\nE   x\n  File \"a\", line 1\nboom\n1 failed in 1s\n", 100)
	f.Fuzz(func(t *testing.T, output string, budget int) {
		budget = minBudget + (budget&0xfff)%400
		res, err := Output(strings.NewReader(strings.Repeat(output, 20)), Options{Budget: budget})
		if err != nil || Tokens(res.Text) > budget+markerTokens || res.Omitted < 0 || res.Omitted > res.Lines {
			t.Fatalf("budget %d: %+v, %v", budget, res, err)
		}
	})
}

func BenchmarkOutput(b *testing.B) {
	output := numbered("2026-01-01 12:00:00 INFO worker: stored record %[1]d\ntests/test_a.py::test_b[%[1]d] PASSED\n", 1, 100_000)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		_, _ = Output(strings.NewReader(output), Options{})
	}
}

func TestAFloodOfOneLineCostsLittleAndHidesNothing(t *testing.T) {
	const lines = 200_000
	flood := strings.Repeat("again\n", lines)
	c := newCollector("", false)
	for n := range lines {
		c.add(line{text: "again", number: n + 1})
	}
	if c.previous.repeats > maxEntries || c.previous.number != lines {
		t.Errorf("%d repeats were weighed, up to line %d", c.previous.repeats, c.previous.number)
	}
	got, err := Output(strings.NewReader(flood+"ERROR: the disk is full\n"+flood+"the end\n"), Options{Command: "./serve"})
	if err != nil || got.Lines != 2*lines+2 || !strings.Contains(got.Text, "the disk is full") || !strings.HasSuffix(got.Text, "again\nthe end\n") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAReadJustOverTheBudgetStaysWhole(t *testing.T) {
	output := numbered("row %d\n", 1, 100)
	if res := distilled(t, output, Options{Command: "cat a.py", Budget: Tokens(output) - 20}); res.Omitted > 0 {
		t.Errorf("%d lines were cut", res.Omitted)
	}
}

func TestALongDiffNamesEveryFile(t *testing.T) {
	output := numbered("diff --git a/f%[1]d.py b/f%[1]d.py\n--- a/f%[1]d.py\n+++ b/f%[1]d.py\n@@ -1 +1,90 @@\n-old\n"+varied("+%s\n", 90), 1, 30)
	for _, command := range []string{"git diff", "make; git diff"} {
		text := distilled(t, output, Options{Command: command}).Text
		wantAll(t, text, strings.Fields(numbered("f%d.py ", 1, 30))...)
		wantAll(t, text, "f30.py +90 -1")
	}
}

func TestADiffsFilesAreNamedHoweverItSpellsThem(t *testing.T) {
	hunk := "@@ -1 +1,600 @@\n-old\n" + varied("+%s\n", 600)
	output := "--- a\t2020-01-01\n+++ a\t2020-01-01\n" + hunk + "--- old/plain one\n+++ new/plain one\t2020-01-01\n" + hunk +
		"diff --git \"a/\\303\\251\" \"b/\\303\\251\"\n--- \"a/\\303\\251\"\n+++ \"b/\\303\\251\"\n" + hunk +
		"diff --git a/x y b/x y\n--- a/x y\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n" +
		numbered("diff --git a/old%[1]d b/src/part%[1]d.go\nrename from old%[1]d\n", 1, 200)
	result, _ := Output(strings.NewReader(output), Options{Command: "cat all.patch", Slack: 2500})
	wantAll(t, result.Text, " new/plain one +600 -1, é +600 -1, x y +0 -1, src/part1.go ", "src/part200.go")
}

func TestPassesGoFromTAPAndFromBesideALookup(t *testing.T) {
	output := numbered("# Subtest: case %[1]d\nok %[1]d - case %[1]d\n  ---\n  duration_ms: 0.%[1]d\n  type: 'test'\n  ...\n", 1, 30) +
		"1..30\n# tests 30\n# pass 30\n# fail 0\n# duration_ms 9.1\n"
	for command, first := range map[string]string{"node --test": "", "cat notes; node --test": "a note\n"} {
		text := distilled(t, first+output, Options{Command: command, Succeeded: true}).Text
		if wantAll(t, text, first, "# pass 30"); len(text) > 150 {
			t.Errorf("%s gave:\n%s", command, text)
		}
	}
}

func TestSlackIsForTextAndNotForLogs(t *testing.T) {
	prose, log := varied("%s\n", 200), numbered("t.py::test_%d PASSED\n", 1, 200)+"=== 200 passed in 0.1s ===\n"
	failures := numbered("a.c:%d:1: error: unknown type name\n", 1, 200)
	for _, test := range []struct {
		command, output string
		whole           bool
	}{
		{"cat notes.txt", prose, true}, {"cat notes.md; make", prose, true}, {"make", prose, false},
		{"cat run.log", log, false}, {"ls; make", failures, false},
	} {
		if got := distilled(t, test.output, Options{Command: test.command, Budget: 300, Slack: 9000}); (got.Omitted == 0) != test.whole {
			t.Errorf("%s: %d lines left out", test.command, got.Omitted)
		}
	}
}

func TestAGreenRunIsItsSummaryAndWhatItPrinted(t *testing.T) {
	const summary = "=== 12 passed in 0.1s ===\n"
	output := "rootdir: /shop\n" + numbered("t.py::test_%d PASSED\n", 1, 12) + "the total is seven\n" + summary
	if got, want := distilled(t, output, Options{Succeeded: true}).Text, "[... 13 lines ...]\nthe total is seven\n"+summary; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	output = numbered("step %d\n", 1, 9) + output
	wantAll(t, distilled(t, output, Options{Succeeded: true}).Text, "step 5\n")
}
