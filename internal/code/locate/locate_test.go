package locate

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/code/index"
)

var shop = map[string]string{
	"shop/cart.py": `class Cart:
    def add_item(self, item, quantity):
        if quantity < 0:
            raise ValueError("quantity must not be negative, got %s" % quantity)
        self.items.append(item)

    def total(self):
        return sum(item.price for item in self.items)
`,
	"shop/order.py": `class Order:
    def total(self):
        return self.subtotal + self.shipping_cost()

    def shipping_cost(self):
        if self.weight > 10:
            return self.weight * RATE
        return 0
`,
	"shop/mail.py": `def send_receipt(address, order):
    # Письмо отправляется покупателю
    if address:
        smtp_connect().send(address, render_template(order))

def render_template(order):
    return str(order)

def smtp_connect():
    return None
`,
	"server/session.go":  "package server\n\ntype Session struct{}\n\nfunc (s *Session) Expire() {\n\ts.cookie = nil\n}\n",
	"tests/test_cart.py": "def test_negative_quantity():\n    Cart().add_item(item, quantity=-1)\n",
	"deploy/nginx.conf":  "proxy_read_timeout 5s;\n",
	"README.md":          "# Shop\n\nA cart, an order and a receipt.\n",
}

func rank(t *testing.T, files map[string]string, task string) *Ranking {
	t.Helper()
	snapshot, err := index.Open(testenv.Dir(t, files), "").Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ranking, err := Rank(t.Context(), snapshot, task)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

func TestFindsTheDefinition(t *testing.T) {
	for _, c := range []struct{ task, want, reason string }{
		{"Order.total forgets the discount", "shop/order.py::Order.total", "named in the task"},
		{"Shipping costs too much for heavy weights", "shop/order.py::Order.shipping_cost", "matches"},
		{"It says: quantity must not be negative, got -1", "shop/cart.py::Cart.add_item", "has text that the task quotes"},
		{"Функция send_receipt падает", "shop/mail.py::send_receipt", "named in the task"},
		{"Покупатель не получает письмо", "shop/mail.py::send_receipt", "matches"},
		{"调用Session.Expire时崩溃", "server/session.go::Session.Expire", "named in the task"},
		{"Wrong here\nhttps://example.com/o/r/blob/main/shop/order.py#L7", "shop/order.py::Order.shipping_cost", "the task points at its lines"},
		{"Crash\n  File \"/usr/lib/other/cart.py\", line 2, in go\n  File \"C:\\app\\shop\\mail.py\", line 99, in smtp_connect\n", "shop/mail.py::smtp_connect", "in the stack trace"},
	} {
		ranking := rank(t, shop, c.task)
		top := ranking.Symbols[0]
		if got := top.Path + "::" + top.Name; got != c.want || ranking.Files[0].Path != top.Path {
			t.Errorf("%q: got %s and %s, want %s", c.task, ranking.Files[0].Path, got, c.want)
		}
		if !strings.Contains(strings.Join(top.Reasons, "; "), c.reason) || ranking.Signal < WeakSignal {
			t.Errorf("%q: reasons %q, signal %.2f", c.task, top.Reasons, ranking.Signal)
		}
	}
}

func TestLikelyDefinitionRaisesItsCompanions(t *testing.T) {
	file := "def helper():\n    pass\n\ndef stranger():\n    pass\n\ndef main():\n    export_rows()\n\ndef export_rows():\n    helper()\n"
	features := map[string][]float32{}
	for _, symbol := range rank(t, map[string]string{"a.py": file}, "export_rows drops a row").Symbols {
		features[symbol.Name] = symbol.Features
	}
	for name, feature := range map[string]int{"helper": defLikelyCallers, "main": defLikelyCallees} {
		if features[name][feature] <= features["stranger"][feature] {
			t.Errorf("%s gains nothing from export_rows", name)
		}
	}
}

func TestReasonsQuoteOnlyWhatMatches(t *testing.T) {
	files := map[string]string{"a.py": "def count(bits):\n    if bits:\n        return 1\n"}
	if got := rank(t, files, "sixteen_bits overflows").Files[0].Reasons; !slices.Equal(got, []string{"matches bits"}) {
		t.Errorf("got %q", got)
	}
}

func TestFindsTheDefinitionsOfAScript(t *testing.T) {
	files := map[string]string{"bin/deploy": "#!/usr/bin/env python3\ndef upload_site():\n    pass\n", "site.py": "def render():\n    pass\n"}
	if got := rank(t, files, "upload_site hangs").Symbols[0]; got.Name != "upload_site" || !got.Named {
		t.Errorf("got %+v", got)
	}
}

func TestFindsFilesThatAreNotSource(t *testing.T) {
	for task, want := range map[string]string{
		"Raise proxy_read_timeout":                   "deploy/nginx.conf",
		"Explain the cart in the README":             "README.md",
		"Add a case for zero to tests/test_cart.py":  "tests/test_cart.py",
		"A negative quantity is accepted by my cart": "shop/cart.py",
	} {
		if got := rank(t, shop, task).Files[0].Path; got != want {
			t.Errorf("%q: got %s, want %s", task, got, want)
		}
	}
}

func TestNamedDefinitions(t *testing.T) {
	var named []string
	for _, symbol := range rank(t, shop, "Receipts are late\nThe order is fine, but `Cart.total` and `smtp_connect` are slow.").Symbols {
		if symbol.Named {
			named = append(named, symbol.Name)
		}
	}
	if slices.Sort(named); !slices.Equal(named, []string{"Cart", "Cart.total", "smtp_connect"}) {
		t.Errorf("named: %q", named)
	}
}

func TestTaskThatPointsNowhere(t *testing.T) {
	for _, task := range []string{"Hello!", "What is the capital of France?", "Write a poem about autumn and return it", "???", ""} {
		ranking := rank(t, shop, task)
		if ranking.Signal >= WeakSignal {
			t.Errorf("%q: signal %.2f", task, ranking.Signal)
		}
		total := 0.0
		for _, file := range ranking.Files {
			total += file.Score
		}
		if len(ranking.Files) != len(shop) || len(ranking.Symbols) < minSymbols || math.Abs(total-1) > 1e-6 {
			t.Errorf("%q: %d files that score %f in all, %d symbols", task, len(ranking.Files), total, len(ranking.Symbols))
		}
	}
}

func TestAwkwardInput(t *testing.T) {
	var huge strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&huge, "word%d.path%d <!-- `", i, i)
	}
	files := map[string]string{
		"broken.py":  "def target(:\n  ))) class\n",
		"nested.js":  "function target() { return " + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + " }\n",
		"oneline.js": "function target(){};function b(){};class C{m(){}n(){}}",
	}
	for _, task := range []string{"target\n" + huge.String(), "target \xff\x00 broken.py:99999999999999999999 oneline.js:1"} {
		for _, symbol := range rank(t, files, task).Symbols {
			if math.IsNaN(symbol.Score) {
				t.Fatalf("%s has no score", symbol.Name)
			}
		}
	}
	if ranking := rank(t, nil, "anything"); len(ranking.Files)+len(ranking.Symbols) != 0 {
		t.Errorf("an empty folder gave %v", ranking)
	}
}

func TestRankingIsRepeatable(t *testing.T) {
	const task = "Cart.total and Order.total disagree on the receipt's shipping cost"
	first, second := rank(t, shop, task), rank(t, shop, task)
	if !reflect.DeepEqual(first.Files, second.Files) || !reflect.DeepEqual(first.Symbols, second.Symbols) {
		t.Error("two rankings of one task differ")
	}
}

func TestTaskLinesDropBoilerplate(t *testing.T) {
	task := "Title\n<!-- hint -->\n### Steps\n- [x] I searched\nSee https://example.com/a/page now\n```\nrun()\n```\nlibrary: 1.2.3\n### Environment\nMy laptop\n"
	want := []taskLine{{text: "Title", title: true}, {text: "See page now"}, {text: "run()", block: true}}
	if got := slices.Collect(taskLines(withoutComments(task))); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestFindPlaces(t *testing.T) {
	for line, want := range map[string]place{
		`  File "/a/b.py", line 12, in run`:        {"/a/b.py", 12, "run", true},
		"tests/a.py:3: in helper":                  {"tests/a.py", 3, "helper", true},
		"\tat com.acme.Cart.total(Cart.java:40)":   {"Cart.java", 40, "total", true},
		"    at render (/app/src/view.js:10:5)":    {"/app/src/view.js", 10, "render", true},
		"lib/a.rb:7:in `save'":                     {"lib/a.rb", 7, "save", true},
		"\t/src/app/server.go:88 +0x1d":            {"/src/app/server.go", 88, "", true},
		"the bug is in pkg/a.py in the first loop": {"pkg/a.py", 0, "", false},
	} {
		if got := findPlaces(line); !slices.Contains(got, want) {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

func TestEveryFeatureHasAFittedWeight(t *testing.T) {
	var stored, written namedWeights
	encoded, err := json.Marshal(DefaultWeights())
	if err != nil || json.Unmarshal(encoded, &written) != nil || json.Unmarshal(weightsJSON, &stored) != nil {
		t.Fatal("the weights do not survive JSON")
	}
	if !reflect.DeepEqual(stored, written) || len(stored.Files) != fileFeatureCount || len(stored.Definitions) != definitionFeatureCount {
		t.Error("weights.json and the features differ: fit the weights again")
	}
}
