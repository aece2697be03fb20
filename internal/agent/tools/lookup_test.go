package tools

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

// functions is Python source of n functions, of three lines each.
func functions(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "def step_%d(value):\n    return transform(value, %d)\n\n", i, i)
	}
	return text.String()
}

func TestReading(t *testing.T) {
	b := newBench(t, map[string]string{
		"src/shapes.py": shapes, "src/empty.py": "", "src/deep/x": "", "odd:1": "named so\n", "blob": "\x00\x01",
	})
	b.Savings.Dedupe = false
	equal(t, b.ok(`smart_reader {"path":"src/shapes.py"}`), "src/shapes.py:1-17\n"+strings.TrimSuffix(shapes, "\n"))
	equal(t, b.ok(`smart_reader {"path":"src/shapes.py:1-3"}`), "src/shapes.py:1-3 of 17\nimport math\n\nUNIT = 1")
	equal(t, b.ok(`smart_reader {"path":"src/shapes.py::Square.area"}`),
		"src/shapes.py:7-9 Square.area\n    @property\n    def area(self):\n        return self.side + self.side")
	equal(t, b.ok(`smart_reader {"path":"::UNIT"}`), "src/shapes.py:3-3 UNIT\nUNIT = 1")
	equal(t, b.ok(`smart_reader {"path":"src"}`), "src/\ndeep/ (1)\nempty.py\nshapes.py")
	b.ok(`smart_reader {"path":"::name"}`, "Square.name", "Circle.name")
	b.ok(`smart_reader {"path":"src/shapes.py:7-9 Square.area"}`, ":7-9 of 17")
	b.ok(`smart_reader {"path":"src/shapes.py:15-"}`, ":15-17 of 17")
	b.ok(`smart_reader {"path":"src/shapes.py:2"}`, ":1-12 of 17")
	b.ok(`smart_reader {"path":"src/shapes.py","focus_line":99,"context":1}`, ":16-17 of 17")
	b.ok(`smart_reader {"path":"src/shapes.py:40-50"}`, "only 17 lines")
	b.ok(`smart_reader {"path":"src/empty.py"}`, "is empty")
	b.ok(`smart_reader {"path":"odd:1"}`, "named so")

	b.fails(`smart_reader {"path":"lib/shape.py"}`, "does not exist", "src/shapes.py")
	b.fails(`smart_reader {"path":"src/shapes.py::Square.aera"}`, "Square.area")
	b.fails(`smart_reader {"path":"src/empty.py::Circle"}`, "src/shapes.py:15-17 Circle")
	b.fails(`smart_reader {"path":"::Sqare"}`, "Square")
	b.fails(`smart_reader {"path":"src/shapes.py:9-3"}`, "backwards")
	b.fails(`smart_reader {"path":"blob"}`, "binary")
}

func TestALongFileCostsAnOutline(t *testing.T) {
	b := newBench(t, map[string]string{"long.py": functions(1000)})
	if outline := b.ok(`smart_reader {"path":"long.py"}`, "outline", "step_0"); len(outline) > 5000 || strings.Contains(outline, "transform") {
		t.Errorf("%d bytes:\n%s", len(outline), outline)
	}
	equal(t, b.ok(`smart_reader {"path":"long.py"}`), "long.py:1-3000 has the same outline as before.")
	if part := b.ok(`smart_reader {"path":"long.py:1-3000"}`, "more lines: read long.py:"); len(part) > 20_000 {
		t.Errorf("a range of %d bytes", len(part))
	}

	b.Forget()
	b.Savings.Outlines = false
	b.ok(`smart_reader {"path":"long.py"}`, "transform(value, 0)", "more lines")
}

func TestALookupIsCutOnlyToSaveMoreThanACall(t *testing.T) {
	files := map[string]string{"a.py": functions(100), "b.py": functions(90), "c.py": functions(200), "long.py": functions(1000)}
	files["guide.txt"] = strings.Repeat("One line of a guide that has no definitions.\n", 400) + "The end.\n"
	b := newBench(t, files)
	for call, last := range map[string]string{
		`bash {"command":"cat {a,b}.py"}`:                                "step_89(value):\n    return transform(value, 89)",
		`bash {"command":"cat a.py; grep -n step c.py"}`:                 "598:def step_199",
		`smart_reader {"path":"c.py"}`:                                   "transform(value, 199)",
		`smart_reader {"path":"guide.txt"}`:                              "The end.",
		`grep {"pattern":"transform","path":"b.py"}`:                     "transform(value, 89)",
		`grep {"pattern":"step_.0\\(","path":"c.py","context_lines":30}`: "9 matching\n",
	} {
		if text := b.ok(call, last); strings.Contains(text, "[...") {
			t.Errorf("%s was cut:\n%s", call, text)
		}
	}
	if text := b.ok(`bash {"command":"cat long.py; cat a.py"}`, "transform(value, 99)"); len(text) > 11_000 {
		t.Errorf("a long part was given %d bytes", len(text))
	}
	// These cannot be run again part by part, since awk may write.
	b.ok(`bash {"command":"awk 1 long.py; echo; awk /end/ guide.txt"}`, "step_0(", "The end.")

	b.Window = 8000
	b.ok(`bash {"command":"cat {b,a}.py"}`, "[...")
}

func TestTextIsNotSentTwice(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": functions(30)})
	const read = `smart_reader {"path":"a.py"}`
	b.ok(read, "step_15")
	equal(t, b.ok(read), "a.py:1-90 is unchanged since you were shown it.")
	b.ok(`smart_reader {"path":"a.py::step_3"}`, "is unchanged")

	b.ok(`bash {"command":"sed -i.bak 's/value, 15/value, -15/' a.py"}`)
	equal(t, b.ok(read), `a.py:1-90
[... lines 1-44 are as you were shown them ...]

def step_15(value):
    return transform(value, -15)

def step_16(value):
[... lines 50-90 are as you were shown them ...]`)

	b.ok(`smart_editor {"path":"a.py","old":"def step_20(value):\n    return transform(value, 20)\n\n","new":""}`)
	b.ok(read, "step_21", "as you were shown")

	b.Forget()
	b.ok(read, "step_3")
}

func TestAHugeLineIsClipped(t *testing.T) {
	half := strings.Repeat("я;", 1<<20)
	b := newBench(t, map[string]string{"bundle.js": half + "needle" + half})
	for _, call := range []string{`smart_reader {"path":"bundle.js"}`, `grep {"pattern":"needle"}`} {
		if text := b.ok(call, "clipped"); len(text) > 2500 || strings.ContainsAny(text, "‹\uFFFD") {
			t.Errorf("%s: %d bytes: %.300s", call, len(text), text)
		}
	}
	b.ok(`grep {"pattern":"needle"}`, "я;needleя;")
}

func TestGrep(t *testing.T) {
	b := newBench(t, map[string]string{
		"tests/test_a.py": "def test_area():\n    assert area(1)\n",
		"src/app.py":      "def main():\n    a = area(1)\n    b = area(2)\n    return a + b\n",
		"src/geometry.py": "def area(side):\r\n    return side\r\n",
		"blob":            "\x00area(",
		".gitignore":      "build/\n",
		"build/copy.py":   "area(3)\n",
	})
	equal(t, b.ok(`grep {"pattern":"\\barea\\("}`), `grep \barea\(: 4 matching
src/geometry.py::area
1:def area(side):
src/app.py::main
2:    a = area(1)
3:    b = area(2)
tests/test_a.py::test_area
2:    assert area(1)`)
	equal(t, b.ok(`grep {"pattern":"area","path":"src/app.py","context_lines":1}`),
		"grep area src/app.py: 2 matching\nsrc/app.py::main\n1-def main():\n2:    a = area(1)\n3:    b = area(2)\n4-    return a + b")
	testenv.Write(t, b.path("far.py"), "x = 0\ndef far():\n    a\n    b\n    c\n    d\n    far\n")
	b.ok(`grep {"pattern":"far","context_lines":1}`, "far.py::far\n2:def far():\n3-    a\n--\n6-    d\n7:    far")
	b.ok(`grep {"pattern":"side$"}`, "1 matching")
	b.ok(`grep {"pattern":"area","include":"src/g*.py"}`, "1 matching")
	b.ok(`grep {"pattern":"area","path":"src/g*.py"}`, "1 matching")
	b.ok(`grep {"pattern":"area","path":"build"}`, "build/copy.py")
	b.ok(`grep {"pattern":"main\\|assert"}`, "2 matching")
	b.ok(`grep {"pattern":"absent"}`, "no match")
	b.fails(`grep {"pattern":"area(2"}`, "invalid regex", "3:    b = area(2)")
	b.fails(`grep {"pattern":"area(?=x)"}`, "look-ahead")
	b.fails(`grep {"pattern":"area","path":"lib"}`, "does not exist")
}

func TestGrepSaysHowMuchContextFits(t *testing.T) {
	hay := strings.Repeat("a line of hay that is of no interest to anyone at all\n", 400)
	b := newBench(t, map[string]string{"stack": hay + "needle\n" + hay})
	b.ok(`grep {"pattern":"needle","context_lines":320}`, "1 matching; 80 lines of context fit", "321-", "401:needle", "481-")
}

func TestTooManyMatchesGiveCounts(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": functions(170), "b.py": "def transform(value, n):\n    pass\n"})
	equal(t, b.ok(`grep {"pattern":"transform"}`), `grep transform: 171 matching in 2 files, too many to show; narrow the pattern or path.
a.py 170
b.py 1
b.py::transform
1:def transform(value, n):`)
	b.ok(`grep {"pattern":"transform","path":"a.py"}`, "170 matching; the first", "a.py::step_0")
}

func TestGlob(t *testing.T) {
	b := newBench(t, map[string]string{
		"src/old.py": "", "src/new.py": "", "lib/one.py": "", ".gitignore": "gen/\n", "gen/x.py": "", "node_modules/y.py": "",
	})
	for age, name := range []string{"src/new.py", "lib/one.py", "src/old.py"} {
		if err := os.Chtimes(b.path(name), time.Time{}, time.Unix(int64(1000-age), 0)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("nowhere", b.path("dangling")); err != nil {
		t.Fatal(err)
	}
	equal(t, b.ok(`glob {"pattern":"**/*.py"}`), "glob **/*.py\nsrc/\n new.py\n old.py\nlib/one.py")
	equal(t, b.ok(`glob {"pattern":"o*.py","path":"src"}`), "glob o*.py src\nsrc/old.py")
	b.ok(`glob {"pattern":"one.py"}`, "no match at that depth", "lib/one.py")
	b.ok(`glob {"pattern":"*"}`, ".gitignore")
	b.ok(`glob {"pattern":"*.rs"}`, "no match")
	b.fails(`glob {"pattern":"*","path":"absent"}`, "no such folder")

	for i := range 130 {
		testenv.Write(t, b.path(fmt.Sprint("many/", i)), "")
	}
	b.ok(`glob {"pattern":"many/*"}`, "30 older files")
}

func TestGrepNamesWhatItCouldNotSearch(t *testing.T) {
	b := newBench(t, map[string]string{"huge.log": "needle\n", "a": "hay\nstraw\n"})
	if err := os.Truncate(b.path("huge.log"), workspace.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	b.ok(`grep {"pattern":"needle"}`, "no match", "too large to search", "huge.log")
	b.ok(`grep {"pattern":"hay","context_lines":9223372036854775807}`, "1:hay\n2-straw")
}

func TestAnInterruptedSearchIsNotTakenForAnEmptyOne(t *testing.T) {
	b := newBench(t, map[string]string{"a": "needle\n"})
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if found, _ := b.search(ctx, []string{"a"}, regexp.MustCompile("needle")); len(found) > 0 {
		t.Error("the search went on")
	}
	for _, path := range []string{"a", "."} {
		if result, err := b.grep(ctx, grepArgs{Pattern: "needle", Path: path}); err == nil && !result.IsError {
			t.Errorf("grep in %s: %s", path, result.Text)
		}
	}
}

func TestAnInterruptedSearchIsNotTakenForNoMatch(t *testing.T) {
	b := newBench(t, map[string]string{"a.txt": "needle\n"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, args := range map[string]string{"grep": `{"pattern":"needle"}`, "glob": `{"pattern":"*.txt"}`} {
		if result := b.Batch()(ctx, b.Resolve(model.Call{Name: name, Args: []byte(args)})); !result.IsError {
			t.Errorf("%s: %s", name, result.Text)
		}
	}
}
