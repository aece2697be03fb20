package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func shop(t *testing.T) *Snapshot {
	return snapshotOf(t, Open(testenv.Dir(t, map[string]string{
		"shop/cart.py":             "MAX_ITEMS = 9\n\nclass Cart:\n    currency = 'EUR'\n\n    def total(self):\n        return round_price(sum(self.items))\n",
		"shop/order.py":            "class Order:\n    def total(self):\n        return 0\n",
		"shop/money/__init__.py":   "def round_price(x):\n    # total\n    return x\n",
		"tests/test_cart.py":       "def total(): pass\n",
		"tests/money/tests.py":     "def test_nothing(): pass\n",
		"tests/test_checkout.py":   "from shop.cart import Cart\ndef test_it():\n    assert round_price(Cart().total())\n",
		"tests/test_unrelated.py":  "def test_other(): pass\n",
		"tests/conftest.py":        "from shop.cart import Cart\n",
		"web/cart.test.js":         "new Cart().total()\n",
		"server/limits.go":         "package server\n\nconst (\n\tmaxBody = 1\n)\n",
		"native/parser.h":          "int parse_all(void);\n",
		"native/parser.c":          "int parse_all(void) { return 0; }\n",
		"native/src/tokenizer.rs":  "struct Lexer;\nimpl Lexer {\n    pub fn new() -> Self { Lexer }\n}\n",
		"docs/round_price_tips.md": "round_price\n",
	}), ""))
}

func describe(symbols []Symbol) string {
	var names []string
	for _, symbol := range symbols {
		names = append(names, symbol.Path+"::"+symbol.Name)
	}
	return strings.Join(names, " ")
}

func TestDefinitions(t *testing.T) {
	snapshot := shop(t)
	for name, want := range map[string]string{
		"total":                "shop/cart.py::Cart.total shop/order.py::Order.total tests/test_cart.py::total",
		"Order.total":          "shop/order.py::Order.total",
		"shop.cart.Cart.total": "shop/cart.py::Cart.total",
		"money.round_price()":  "shop/money/__init__.py::round_price",
		"MAX_ITEMS":            "shop/cart.py::MAX_ITEMS",
		"Cart.currency":        "shop/cart.py::Cart.currency",
		"maxBody":              "server/limits.go::maxBody",
		"parse_all":            "native/parser.c::parse_all",
		"Lexer::new":           "native/src/tokenizer.rs::Lexer.new",
		"Lexer":                "native/src/tokenizer.rs::Lexer",
		"Invoice.total":        "",
		"cart":                 "",
		"":                     "",
	} {
		if found, more := snapshot.Definitions(t.Context(), name); describe(found) != want || more {
			t.Errorf("%q: got %q, want %q", name, describe(found), want)
		}
	}
}

func TestNearNames(t *testing.T) {
	snapshot := shop(t)
	for name, want := range map[string]string{
		"roundPrice":       "shop/money/__init__.py::round_price",
		"Order.totl":       "shop/order.py::Order.total",
		"Orders.total":     "shop/order.py::Order.total",
		"Cart.round_price": "shop/money/__init__.py::round_price",
		"zebra":            "",
	} {
		if got := describe(snapshot.NearNames(t.Context(), name, 1)); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestCallersAndCallees(t *testing.T) {
	snapshot := shop(t)
	uses, _ := snapshot.References(t.Context(), "money.round_price")
	var callers []string
	for _, use := range uses {
		callers = append(callers, fmt.Sprintf("%s:%d %s", use.Path, use.Line, use.Within))
	}
	if want := []string{"shop/cart.py:7 Cart.total", "tests/test_checkout.py:3 test_it"}; !slices.Equal(callers, want) {
		t.Errorf("callers: %q", callers)
	}
	total, _ := snapshot.Definitions(t.Context(), "Cart.total")
	if got := snapshot.Callees(total[0]); !slices.Equal(got, []string{"round_price", "sum"}) {
		t.Errorf("callees: %q", got)
	}
}

func TestRelatedTests(t *testing.T) {
	snapshot := shop(t)
	for _, c := range []struct {
		change Change
		want   string
	}{
		{Change{"shop/cart.py", []string{"Cart.total"}}, "tests/test_cart.py tests/test_checkout.py"},
		{Change{"shop/money/__init__.py", []string{"round_price"}}, "tests/money/tests.py tests/test_checkout.py"},
		{Change{Path: "tests/test_unrelated.py"}, "tests/test_unrelated.py"},
		{Change{Path: "server/limits.go"}, ""},
	} {
		var paths []string
		for _, test := range snapshot.RelatedTests(c.change) {
			paths = append(paths, test.Path)
		}
		if got := strings.Join(paths, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.change.Path, got, c.want)
		}
	}
}

func TestATestOfANamesakeIsNotRelated(t *testing.T) {
	snapshot := snapshotOf(t, Open(testenv.Dir(t, map[string]string{
		"lint/config/utils.py":         "def convert(): pass\n",
		"lint/checkers/utils.py":       "def infer(): pass\n",
		"tests/checkers/test_utils.py": "def test_it(): infer()\n",
		"tests/config/test_options.py": "def test_it(): convert()\n",
	}), t.TempDir()))
	for change, want := range map[*Change]string{
		{"lint/config/utils.py", []string{"convert"}}: "tests/config/test_options.py",
		{"lint/checkers/utils.py", nil}:               "tests/checkers/test_utils.py",
	} {
		if related := snapshot.RelatedTests(*change); len(related) == 0 || related[0].Path != want {
			t.Errorf("%s: got %v, want %s first", change.Path, related, want)
		}
	}
}

func TestRoleOf(t *testing.T) {
	for role, paths := range map[Role]string{
		Source:    "main.go pkg/test/client.py src/main/java/com/example/App.java lib/contest.rb src/Latest.java app/docs/views.py Program.cs",
		Test:      "a/b_test.go test_x.py tests/data.json src/test/java/A.java ui/button.spec.tsx spec/a.rb hooks/test/util.js src/ATest.php",
		Doc:       "README README.md docs/conf.py notes.txt",
		Example:   "examples/basic.py crate/benches/speed.rs",
		Vendored:  "vendor/x/y_test.go web/node_modules/a/index.js static/chart-2.9.1.js",
		Generated: "app.min.js package-lock.json api.pb.go dist/app.js locale/de.po",
		Other:     "Makefile setup.cfg CMakeLists.txt templates/page.html",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := RoleOf(path); got != role {
				t.Errorf("%s: got %s, want %s", path, got, role)
			}
		}
	}
}

func TestDefinedName(t *testing.T) {
	for line, want := range map[string]string{
		"    async def fetch(self):":                      "fetch",
		"class Cart(Base):":                               "Cart",
		"func (s *Server) Close() error {":                "Close",
		"type Celsius float64":                            "Celsius",
		"export default function render(props) {":         "render",
		"export const useThing = (a) => {":                "useThing",
		"  handleClick(event) {":                          "handleClick",
		"Widget.prototype.draw = function () {":           "draw",
		"    public static List<String> names(int n) {":   "names",
		"pub(crate) fn parse<T>(input: T) {":              "parse",
		"static struct node *find_node(const char *key)":  "find_node",
		"void Parser::reset() {":                          "reset",
		"  def self.build(options)":                       "build",
		"    private function resolve(): void":            "resolve",
		"#define LIMIT 10":                                "LIMIT",
		"    RETRIES = 3":                                 "RETRIES",
		"    count = 3":                                   "",
		"    if (ready) {":                                "",
		"    return compute(a, b)":                        "",
		"    log.info(message)":                           "",
		"    each(items, function (item) {":               "",
		"    class attributes are shared among instances": "",
	} {
		if got, _ := definedName([]byte(line + "\n")); string(got) != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add("def a(\nfunc (\nclass X::\npub(\n#define \nf(<\n_ = 1\ndef _():\n")
	scanner := newScanner()
	f.Fuzz(func(t *testing.T, text string) {
		file := File{record: scanner.scan([]byte(text), true)}
		size := 0
		for section := range file.Sections() {
			size += sectionHeader + len(section.name) + len(section.entries)
		}
		if size != len(file.record) {
			t.Fatalf("sections cover %d of %d bytes", size, len(file.record))
		}
	})
}
