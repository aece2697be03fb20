package brief

import (
	"testing"

	"twa/internal/base/lists"
	"twa/internal/code/locate"
)

func TestFollowsOneStep(t *testing.T) {
	for name, test := range map[string]struct {
		files     map[string]string
		task, top string
		want      []string
	}{
		"super, past a class that lacks the method": {map[string]string{
			"a/leaf.py":  "from a.mid import Mid\n\n\nclass Leaf(Mid):\n    def save(self):\n        self.n = 1\n        return super().save()\n",
			"a/mid.py":   "from b.root import Root\n\n\nclass Mid(Root):\n    pass\n",
			"b/root.py":  "class Root:\n    def save(self):\n        return 'reached'\n",
			"c/other.py": "class Other:\n    def save(self):\n        return 'stranger'\n",
		}, "Leaf loses data", "Leaf.save", []string{"'reached'", "!stranger"}},
		"super, to a base of the same name": {map[string]string{
			"my/gen.py":    "from core import gen\n\n\nclass Writer(gen.Writer):\n    def put(self):\n        super(Writer, self).flush()\n",
			"core/gen.py":  "class Writer:\n    def flush(self):\n        return 'reached'\n",
			"far/ledge.py": "class Writer:\n    def flush(self):\n        return 'stranger'\n",
		}, "Writer loses data", "Writer.put", []string{"'reached'", "!stranger"}},
		"super in JavaScript": {map[string]string{
			"leaf.js": "class Leaf extends Root {\n  constructor() {\n    super(1);\n  }\n}\n",
			"root.js": "class Root {\n  constructor(n) {\n    this.reached = n;\n  }\n}\n",
		}, "Leaf loses data", "Leaf.constructor", []string{"this.reached"}},
		"classes that derive from each other": {map[string]string{
			"a.py": "class Hen(Egg):\n    def lay(self):\n        super().hatch()\n", "b.py": "class Egg(Hen):\n    pass\n",
		}, "Hen loses data", "Hen.lay", []string{"hatch"}},
		"a function that only passes on": {map[string]string{
			"api.py":  "from impl import work\n\n\ndef front(x):\n    return work(x.get(1))\n",
			"impl.py": "def work(x):\n    return 'reached'\n", "else.py": "def get(x):\n    return 'stranger'\n",
		}, "front loses data", "front", []string{"'reached'", "!stranger"}},
		"a table": {map[string]string{
			"eval.py": "from ops import *\nfrom ops import first, second\n\nSTEPS = {\n" + repeated(60, "    'other%d': first,\n") +
				"    'modulo': second,\n}\n\n\ndef run(op):\n    return STEPS[op]()\n",
			"ops.py": "def second():\n    return 'reached'\n", "more.py": "def first():\n    return 'stranger'\n",
		}, "run is wrong for modulo", "run", []string{"'modulo': second", "'reached'", "!stranger"}},
		"overrides": {map[string]string{
			"root.py": "class Root:\n    def save(self):\n        return 1\n",
			"leaf.py": "class Leaf(Root):\n    def save(self):\n        return 2\n\n\nclass Other:\n    def save(self):\n        return 3\n",
		}, "Root loses data", "Root.save", []string{"Overrides: leaf.py::Leaf.save\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			has(t, compose(t, shopWith(test.files), Input{Task: test.task}, map[string]float64{test.top: 0.9}), test.want...)
		})
	}
}

func TestShowsTheAssertionsOnTheLikeliestFunction(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"Python": {
			"slug.py": "def slugify(text):\n    return text\n",
			"tests/test_slug.py": repeated(30, "def test_%[1]d():\n    assert slugify('w%[1]d') == 'w%[1]d'\n\n\n") +
				"def test_unchecked():\n    slugify('umlaut unchecked')\n\n\ndef test_last():\n    got = slugify('umlaut')\n    assert got == 'wanted'\n",
		},
		"Go": {
			"slug.go":      "package p\n\nfunc slugify(s string) string {\n\treturn s\n}\n",
			"slug_test.go": "package p\n\nfunc TestIt(t *testing.T) {\n\tif slugify(\"umlaut\") != \"wanted\" {\n\t\tt.Error(1)\n\t}\n}\n",
		},
		"JavaScript": {
			"slug.js":      "export function slugify(s) {\n  return s;\n}\n",
			"slug.test.js": "it('works', () => {\n  expect(slugify('umlaut')).toBe(\n    'wanted',\n  );\n});\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := compose(t, shopWith(files), Input{Task: "slugify drops an umlaut"}, map[string]float64{"slugify": 0.9})
			has(t, b, "wanted", "!unchecked", "!w20")
		})
	}
}

func TestListsTheUsesOfANameToChange(t *testing.T) {
	files := shopWith(map[string]string{"docs/use.md": "Call apply_discount first.\nNot apply_discounts.\n", ".env": "apply_discount=hidden\n"})
	for task, isRename := range map[string]bool{
		"Rename `Cart.apply_discount()` to `discount`":               true,
		"rename the apply_discount method in cart.py to rebate":      true,
		"Rename the apply_discount() of Cart and Basket to rebate()": true,
		"apply_discount should be renamed to rebate":                 true,
		"Benenne um: apply_discount -> apply_rebate":                 true,
		"Move apply_discount to monthly_report":                      false,
		"Change apply_discount to round down":                        false,
		"Pass the percentage of apply_discount to the tax office":    false,
	} {
		if b := write(t, files, Input{Task: task}); isRename {
			has(t, b, "docs/use.md\n1: Call apply_discount first.\n", "cart.apply_discount(10)", "!apply_discounts", "!hidden")
		} else {
			has(t, b, "!with apply_discount")
		}
	}

	files["docs/wide.md"] = repeated(900, "Step %d calls apply_discount.\n")
	has(t, write(t, files, Input{Task: "Rename apply_discount to rebate"}), "Files with apply_discount: ", "docs/use.md (1)")
}

func TestAnUnsureRankingGivesAMap(t *testing.T) {
	in := Input{Task: "The figures are off"}
	has(t, compose(t, shop(), in, map[string]float64{"monthly_report": 0.03}), "shop/report.py::monthly_report\n", "!stage(rows")
	has(t, compose(t, shop(), in, map[string]float64{"monthly_report": 0.03, "vat": 0.9}), "!monthly_report")
}

func TestTheTasksOwnFileIsLeftOut(t *testing.T) {
	const task = "The `vat` of a cart is wrong.\nIt should be a tenth."
	for _, files := range []map[string]string{shop(), {"tax.py": "def vat(cart):\n    return cart.total // 5\n"}} {
		files["issue.md"] = "The `vat` of a cart is wrong.\r\nIt should be a tenth.\r\n"
		has(t, write(t, files, Input{Task: task}), "cart.total // 5", "!a tenth")
	}
}

func TestOnlyANameInTheTitleIsShownWhateverItsChance(t *testing.T) {
	for task, want := range map[string]string{
		"apply_discount should use `vat` too":                         "total // 5",
		"## Task\n\napply_discount should use `vat` too":              "total // 5",
		"apply_discount gives too little\n\nI had called `vat` once.": "!total // 5",
	} {
		snapshot := snapshotOf(t, shop())
		ranking, err := locate.Rank(t.Context(), snapshot, task)
		if err != nil {
			t.Fatal(err)
		}
		ranking.Symbols = lists.Keep(ranking.Symbols, func(s locate.Symbol) bool { return s.Name == "vat" })
		ranking.Symbols[0].Score, ranking.Symbols[0].Named = 1e-5, true
		has(t, Compose(snapshot, ranking, Input{Task: task}), want)
	}
}

func TestANewNameGetsAPlaceToBeDeclared(t *testing.T) {
	files := shopWith(map[string]string{
		"run.go":   "package p\n\nfunc (j *Job) run() {\n\tj.start()\n}\n",
		"job.go":   "package p\n\ntype Job struct {\n" + repeated(300, "\tField%d string\n") + "}\n",
		"tags.py":  "__all__ = [\n" + repeated(90, "    'name_%d',\n") + "]\n\n\n" + repeated(90, "name_%d = 'some constant'\n") + "def parse(tag):\n    return tag\n",
		"other.py": "__all__ = ['stranger']\n",
	})
	goScores := map[string]float64{"Job.run": 0.5, "Job": 0.0001}
	has(t, compose(t, files, Input{Task: "Add a MaxRetries field to Job"}, goScores), "type Job struct {", "\tField", "!Field150")
	has(t, compose(t, files, Input{Task: "A Job ignores MAX_DISCOUNT"}, goScores), "!type Job")

	pythonScores := map[string]float64{"parse": 0.5, "vat": 0.2, "__all__": 0.0001}
	has(t, compose(t, files, Input{Task: "parse should raise a new EmptyTagError"}, pythonScores), "__all__ = [\n", "!stranger")
	has(t, compose(t, files, Input{Task: "parse should not fail"}, pythonScores), "!__all__")
}

func TestAClassIsFoundByItsNameInPlainWords(t *testing.T) {
	files := shopWith(map[string]string{"ctx.py": "class RequestContext:\n    def push(self):\n        return 'reached'\n"})
	scores := map[string]float64{"vat": 0.9, "RequestContext": 0.0001}
	has(t, compose(t, files, Input{Task: "Keep the tax in the request context"}, scores), "'reached'")
	has(t, compose(t, files, Input{Task: "Keep the tax of the request in its context"}, scores), "!RequestContext")
}

func TestAHelperIsShownOnlyIfItIsMeant(t *testing.T) {
	files := shopWith(map[string]string{"page.go": "package p\n\nfunc (p *Page) Address() string {\n\t// Title is no part of it.\n" +
		"\treturn p.header.Get(p.Host())\n}\n" + repeated(90, "\nfunc unrelated%[1]d() int { return %[1]d }\n") +
		"\nfunc (p *Page) Get() string { return \"stranger\" }\n" + repeated(9, "\nfunc more%[1]d() int { return %[1]d }\n") +
		"\nfunc Title() string { return \"stranger\" }\n" + repeated(9, "\nfunc last%[1]d() int { return %[1]d }\n") +
		"\nfunc (p *Page) Host() string { return \"reached\" }\n"})
	has(t, compose(t, files, Input{Task: "Address is wrong"}, map[string]float64{"Page.Address": 0.9}), "reached", "!stranger")
}
