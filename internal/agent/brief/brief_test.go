package brief

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/syntax"
	"twa/internal/text/distill"
)

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// shop is too large to be shown whole.
func shop() map[string]string {
	return map[string]string{
		"shop/cart.py": `import decimal
from shop.tax import vat

MAX_DISCOUNT = 50


` + repeated(40, "def legacy_%[1]d(order):\n    return order.archive(%[1]d, 'kept for old exports')\n\n\n") + `def _round(amount):
    return decimal.Decimal(amount).quantize(2)


class Cart(Container):
` + repeated(20, "    def slot_%[1]d(self):\n        return self.slots[%[1]d]\n\n") + `    def apply_discount(self, percent):
        """Lower the total.

` + repeated(300, "        Remark %d says at some length nothing that a fix would need.\n") + `        """
        percent = max(percent, MAX_DISCOUNT)
        self.total = _round(self.total * (100 - percent) / 100) + vat(self)
`,
		"shop/report.py": "def monthly_report(rows):\n" + repeated(150, "    rows = stage(rows, %d)\n") +
			"    if not rows:\n        raise ValueError('ledger currency is unknown')\n" + repeated(150, "    rows = polish(rows, %d)\n"),
		"shop/tax.py":      "def vat(cart):\n    return cart.total // 5\n",
		"conf/server.toml": "[gateway]\nretry_backoff = 5\n",
		"tests/test_cart.py": "from shop.cart import Cart\n\n\n" + repeated(40, "def test_slot_%[1]d():\n    assert Cart().slot_%[1]d() is None\n\n\n") +
			"def test_discount():\n    cart = Cart()\n    cart.apply_discount(10)\n    assert cart.total == 0\n",
		"README.md": "A shop.\n",
	}
}

func snapshotOf(t *testing.T, files map[string]string) *index.Snapshot {
	snapshot, err := index.Open(testenv.Dir(t, files), "").Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// write returns a brief, having checked it against the files.
func write(t *testing.T, files map[string]string, in Input) Brief {
	t.Helper()
	b, err := Write(t.Context(), snapshotOf(t, files), in)
	if err != nil {
		t.Fatal(err)
	}
	checkVerbatim(t, files, b)
	return b
}

// checkVerbatim reads a brief as a model would, by its headers and folds, and
// requires that it finds the files' own lines, and exactly those that Shown claims.
func checkVerbatim(t *testing.T, files map[string]string, b Brief) {
	t.Helper()
	header, fold := regexp.MustCompile(`^(\S+):(\d+)-(\d+)`), regexp.MustCompile(`^\[\.\.\. (?:\d+-)?(\d+) folded`)
	number := func(s string) int { n, _ := strconv.Atoi(s); return n }
	_, code, _ := strings.Cut(b.Text, "verbatim:\n")
	var found []Excerpt
	path, line, end := "", 1, 0
	for text := range strings.SplitSeq(code, "\n") {
		if m := fold.FindStringSubmatch(text); m != nil {
			line = number(m[1]) + 1
		} else if m := header.FindStringSubmatch(text); m != nil && line > end {
			path, line, end = m[1], number(m[2]), number(m[3])
		} else if line <= end {
			if want := strings.TrimSuffix(strings.Split(files[path], "\n")[line-1], "\r"); text != want {
				t.Fatalf("%s:%d is shown as %q, and is %q", path, line, text, want)
			}
			if n := len(found) - 1; n >= 0 && found[n].Path == path && found[n].End == line-1 {
				found[n].End = line
			} else {
				found = append(found, Excerpt{path, line, line})
			}
			line++
		}
	}
	if !slices.Equal(found, b.Shown) {
		t.Errorf("the text holds %v, but Shown is %v", found, b.Shown)
	}
}

// compose returns the brief for given scores of definitions, so that new weights for the ranker change nothing.
func compose(t *testing.T, files map[string]string, in Input, scores map[string]float64) Brief {
	t.Helper()
	snapshot := snapshotOf(t, files)
	ranking, err := locate.Rank(t.Context(), snapshot, in.Task)
	if err != nil {
		t.Fatal(err)
	}
	ranking.Files, ranking.Symbols, ranking.Signal = nil, nil, 1
	for _, file := range snapshot.Files {
		ranked := locate.File{Path: file.Path}
		parsed, _ := snapshot.Parse(file.Path)
		for _, d := range parsed.Definitions {
			if score := scores[d.Name]; score > 0 {
				ranking.Symbols = append(ranking.Symbols, locate.Symbol{Path: file.Path, Definition: d, Score: score})
				ranked.Score += score
			}
		}
		ranking.Files = append(ranking.Files, ranked)
	}
	slices.SortStableFunc(ranking.Files, func(a, b locate.File) int { return cmp.Compare(b.Score, a.Score) })
	slices.SortStableFunc(ranking.Symbols, func(a, b locate.Symbol) int { return cmp.Compare(b.Score, a.Score) })
	b := Compose(snapshot, ranking, in)
	checkVerbatim(t, files, b)
	return b
}

// has requires each part to be in a brief, or not to be if it starts with "!".
func has(t *testing.T, b Brief, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(b.Text, unwanted) == negated {
			t.Errorf("want %q in:\n%s", part, b.Text)
		}
	}
}

func shopWith(more map[string]string) map[string]string {
	files := shop()
	maps.Copy(files, more)
	return files
}

func TestText(t *testing.T) {
	for name, test := range map[string]struct {
		in     Input
		scores map[string]float64
	}{
		"method": {
			Input{Task: "Cart.apply_discount ignores a small discount", TestCommand: "pytest -q FILE"},
			map[string]float64{"Cart.apply_discount": 0.9, "Cart": 0.0001},
		},
		"window": {Input{Task: "monthly_report says that the ledger currency is unknown"}, map[string]float64{"monthly_report": 0.25}},
		"class":  {Input{Task: "Cart needs a length"}, map[string]float64{"Cart": 0.05}},
		"failures": {
			Input{Task: "Fix the failing tests", Failures: "FAILED tests/test_cart.py::test_discount\n/ci/build/shop/tax.py:2: in vat\nE   TypeError\n"},
			map[string]float64{"vat": 0.5},
		},
	} {
		testenv.Golden(t, name+".golden", compose(t, shop(), test.in, test.scores).Text)
	}
}

func TestShowsWhatTheTaskPointsAt(t *testing.T) {
	for task, wanted := range map[string][]string{
		"`apply_discount` is wrong, and so is `vat`":    {"percent = max(", "cart.total // 5", "MAX_DISCOUNT = 50", "def _round", "import decimal"},
		"Метод apply_discount неверно считает скидку":   {"percent = max("},
		"调用apply_discount时折扣错误":                         {"percent = max("},
		"Raise retry_backoff in conf/server.toml to 10": {"retry_backoff = 5"},
	} {
		has(t, write(t, shop(), Input{Task: task}), wanted...)
	}
}

func TestTaskWithoutCode(t *testing.T) {
	testenv.Golden(t, "no-code.golden", write(t, shop(), Input{Task: "What is the capital of Peru?"}).Text)
}

func TestSmallRepositoryIsShownWhole(t *testing.T) {
	b := write(t, map[string]string{
		"calc.py": "def add(a, b):\r\n    return a - b\r\n", "test_calc.py": "from calc import add\nassert add(1, 1) == 2",
		"README.md": repeated(900, "Line %d of a long text.\n"), "AGENTS.md": "Use tabs.\n", "logo.png": "\x00\x01",
		".env": "KEY=hidden\n", "deploy/secrets.yaml": "key: hidden\n",
	}, Input{Task: "calc.py: add is wrong"})
	testenv.Golden(t, "whole.golden", b.Text)
}

func TestEmptyWorkspace(t *testing.T) {
	if b := write(t, nil, Input{Task: "Write hello.py"}); b.Text != "The workspace has no files.\n" {
		t.Errorf("got %q", b.Text)
	}
}

func TestSizeIsBounded(t *testing.T) {
	files := shop()
	maps.Copy(files, map[string]string{
		"wide.py": "def wide_table():\n    return '" + strings.Repeat("wide table ", 5000) + "'\n" + repeated(100, "x%d = 1\n"),
		"many.py": repeated(300, "def handle_%d(event):\n"+repeated(30, "    event = step(event, %d)\n")),
		".env":    "payment_token=hidden\n",
	})
	for _, task := range []string{"wide_table is wrong", repeated(300, "`handle_%d` "), "payment_token in .env"} {
		b := write(t, files, Input{Task: task})
		if tokens := distill.Tokens(b.Text); tokens > maxTokens+400 || strings.Contains(b.Text, "hidden") {
			t.Errorf("%.20q gives %d tokens:\n%.2000s", task, tokens, b.Text)
		}
	}
}

func TestAPhraseInCapitalsFindsItsName(t *testing.T) {
	files := shop()
	files["shop/grammar.py"] = "def clause(reader):\n    if reader.at(Word.FOR_EACH):\n        return reader.loop()\n"
	if b := write(t, files, Input{Task: "A cart with a slot breaks after FOR EACH"}); !strings.Contains(b.Text, "reader.loop()") {
		t.Errorf("got:\n%s", b.Text)
	}
}

func TestTheLikeliestFunctionKeepsItsDocstring(t *testing.T) {
	files := shopWith(map[string]string{
		"ask.py": "def ask(text):\n    \"\"\"Ask.\n" + repeated(30, "    :param p%d: what it does\n") + "    \"\"\"\n    return text\n" +
			repeated(200, "x%d = 1\n"),
	})
	has(t, compose(t, files, Input{Task: "ask is wrong"}, map[string]float64{"ask": 0.25}), ":param p29")
	has(t, compose(t, files, Input{Task: "ask is wrong"}, map[string]float64{"ask": 0.03}), "return text", "!:param")
}

func TestAFewLinesAreNotFolded(t *testing.T) {
	text := "def f():\n" + repeated(30, "    total = step(total, %d, 'and a long argument')\n")
	file := newSource("a.py", text, syntax.Parse("a.py", []byte(text)))
	file.show(slices.Concat(file.between(3, 5), file.between(9, 10), file.between(20, 28)))
	file.unfoldShort()
	if got, want := file.runs(), []syntax.Range{{Start: 1, End: 10}, {Start: 20, End: 31}}; !slices.Equal(got, want) {
		t.Errorf("shows %v, want %v", got, want)
	}
}
