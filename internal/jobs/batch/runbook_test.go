package batch_test

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

// example is the project in testdata/shop, with one of its job files.
func example(t *testing.T, jobs string, answer func(modeltest.Request) modeltest.Reply) *project {
	t.Parallel()
	const dir = "testdata/shop/"
	files := map[string]string{}
	paths, _ := filepath.Glob(dir + "*/*.py")
	for _, path := range paths {
		files[strings.TrimPrefix(path, dir)] = testenv.Read(t, path)
	}
	return newProject(t, files, testenv.Read(t, dir+jobs), answer)
}

func TestTheFlakyRunbookMendsAnOrderThatDependsOnHashes(t *testing.T) {
	testenv.Program(t, "python3")
	// The first guess leaves the test failing every other run, so it survives 30 once in a billion times.
	p := example(t, "flaky.yaml", inTurn(
		replace("shop/tags.py", "set(tags)", "frozenset(tags)", "The set may be changed meanwhile."),
		replace("shop/tags.py", "set(tags)", "dict.fromkeys(tags)", "A set's order follows the hash seed.")))
	testenv.Write(t, p.jobs, testenv.Read(t, p.jobs)+"    reruns: 30\n")
	p.batch().Expect(0, "1 validated; 2 model calls")
	requests := p.model.Requests()
	expectAll(t, requests[0].Last(), "A run that passed:", "A run that failed:", "'sale, new' != 'new, sale'")
	expectAll(t, requests[1].Last(), "- The set may be changed meanwhile.")
	expectAll(t, p.read("tag-order.md"), "follows the hash seed", "30 times in a row")
}

func TestTheLintRunbookPaysOnlyForFilesWithFindings(t *testing.T) {
	testenv.Program(t, "ruff")
	p := example(t, "lint.yaml", func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.Text(), "findings in shop/cart.py") {
			return replace("shop/cart.py", "import os\n", "", "Dropped an unused import.")
		}
		return replace("shop/orders.py", "== None", "is None", "Compared with None by identity.")
	})
	p.batch("-j", "2").Expect(0, "2 validated, 2 unchanged; 2 model calls")
	expectAll(t, p.model.Requests()[0].Text()+p.model.Requests()[1].Text(), "F401", "E711")
	expectAll(t, p.read("lint-shop-cart-py.patch"), "-import os\n")
}

func TestTheMigrationRunbookRefusesAChangeThatBreaksTests(t *testing.T) {
	testenv.Program(t, "python3")
	const old, updated = "datetime.datetime.utcnow()", "datetime.datetime.now(datetime.timezone.utc)"
	p := example(t, "migration.yaml", func(request modeltest.Request) modeltest.Reply {
		switch text := request.Text(); {
		case strings.Contains(text, "Migrate billing"):
			return replace("billing/invoices.py", old, updated, "Used an aware time.")
		case strings.Contains(text, "offset-naive"):
			return replace("shop/orders.py", "(2020, 1, 1)", "(2020, 1, 1, tzinfo=datetime.timezone.utc)", "Made both times aware.")
		}
		return replace("shop/orders.py", old, updated, "Used an aware time.")
	})
	p.batch("-j", "2").Expect(0, "2 validated, 1 unchanged; 3 model calls")
	expectAll(t, p.read("utcnow-shop.patch"), updated, "tzinfo=")
}
