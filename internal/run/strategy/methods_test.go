package strategy_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

func TestPipelineFiltersAndVotes(t *testing.T) {
	s := newScene(t, areaFiles(),
		areaBlock("  echo 4"), say(areaScript), // passes the gate, but not the reproducer
		areaBlock("  echo $(($2 * $1))"), areaBlock("  echo $(($1*$2)) # sides"), areaBlock("  # product\n  echo $(($1 * $2))"))
	s.solve(areaTask, "--strategy", "pipeline", "--verify", sound).Expect(0, "Chose patch 3 of 4")
	has(t, s.read("shapes.sh"), "# sides")
	has(t, s.request(2).Text(), "+  echo 4", "REPRODUCED")
	if r := s.request(2); len(r.Tools) > 0 || r.Get("temperature").Num != 0.8 {
		t.Errorf("a later sample is asked as %s", r.Body)
	}
	s.changed("M shapes.sh")
}

func TestPipelineStopsSamplingOnceTheVoteIsDecided(t *testing.T) {
	s := newScene(t, areaFiles(), areaBlock("  echo 4"), areaBlock("  echo $(($1 * $2))"), areaBlock("  echo $(($1*$2))"))
	s.solve(areaTask, "--strategy", "pipeline", "--verify", areaCheck).Expect(0, "Chose patch 2 of 3")
	s.spent("repair repair repair")
}

func TestPipelineAppliesAllBlocksOrNone(t *testing.T) {
	half := say(block("notes.txt", "notes", "changed").Text + block("shapes.sh", "no such line", "x").Text)
	s := newScene(t, areaFiles(), half, areaBlock("  echo $(($1 * $2))"))
	s.solve(areaTask, "--strategy", "pipeline", "--verify", areaCheck).Expect(0)
	has(t, s.request(1).Last(), "Block 2", "No block was applied")
	s.spent("repair repair") // the failing check stands in for a reproducer
	s.changed("M shapes.sh")
}

func TestPipelineTakesWholeFunctionsFromAFence(t *testing.T) {
	const (
		before = "import math\n\n\nclass Box:\n    def area(self):\n        return self.w + self.h\n\n\ndef size():\n    return 1\n"
		mended = "def area(self):\n    return self.w * self.h\n"
	)
	for name, c := range map[string]struct {
		fence   string
		applies bool
	}{
		"a method alone":      {mended, true},
		"the whole file":      {strings.Replace(before, "+", "*", 1), true},
		"a new import":        {"import os\n\n" + mended, false},
		"a new helper":        {mended + "\ndef helper():\n    pass\n", false},
		"a name in two files": {"def size():\n    return 2 * 1\n", false},
		"no function":         {"import math\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, map[string]string{"box.py": before, "bag.py": "def size():\n    return 0\n"}, say("Use this:\n```python\n"+c.fence+"```"))
			run := s.solve("area() adds", "--strategy", "pipeline", "--verify", "grep -qF '*' box.py", "--no-verify", "--max-steps", "1")
			want := before
			if c.applies {
				want = strings.Replace(before, "+", "*", 1)
			}
			if got := s.read("box.py"); got != want || (run.Code == 0) != c.applies {
				t.Errorf("exit code %d, and the file is:\n%s", run.Code, got)
			}
		})
	}
}

func TestPipelineIsNotContentWithADroppedDocstring(t *testing.T) {
	const doc, body = "    \"\"\"Of a box.\"\"\"\n", "    return w + h\n"
	files := map[string]string{"box.py": "def area(w, h):\n" + doc + body}
	fix := block("box.py", "    return w + h", "    return w * h")
	for _, first := range []modeltest.Reply{say("```python\ndef area(w, h):\n" + body + "```"), block("box.py", doc+body, body)} {
		s := newScene(t, files, first, fix, say("no script"), say("none"), fix)
		s.solve("area() adds", "--strategy", "pipeline", "--no-verify").Expect(0)
		has(t, s.read("box.py"), doc, "w * h")
	}
}

func TestPipelineKeepsAPassingPatchAtTheLimit(t *testing.T) {
	s := newScene(t, areaFiles(), areaBlock("  echo $(($1 * $2))"))
	s.solve(areaTask, "--strategy", "pipeline", "--verify", sound, "--max-steps", "1").Expect(0)
	s.changed("M shapes.sh")
}

// filler is a Python project that is too large to show.
func filler() map[string]string {
	files := map[string]string{}
	for m := range 6 {
		var text strings.Builder
		for f := range 30 {
			fmt.Fprintf(&text, "def step_%d_%d(value):\n    value = value + %d\n    return value * %d\n\n\n", m, f, f, m)
		}
		files[fmt.Sprintf("app/part%d.py", m)] = text.String()
	}
	return files
}

func TestPipelineNarrows(t *testing.T) {
	files := filler()
	files["app/long.py"] = "import os\n\n\ndef other():\n    pass\n\n\ndef total(x):\n" + strings.Repeat("    x = x + len(os.sep) - 1\n", 500) + "    return -x\n"
	fix := block("app/long.py", "    return -x", "    return x")
	check := "--verify=grep -q 'return x' app/*.py"

	s := newScene(t, files, say("1. `app/long.py`"), say("app/long.py\nfunction: total"), say("app/long.py:509"), fix)
	s.solve("the answers come out negative", "--strategy=pipeline", check).Expect(0)
	s.spent("files definitions lines repair")
	has(t, s.request(1).Text(), "total(x)", "!len(os.sep)")
	has(t, s.request(2).Text(), "509|    return -x")
	has(t, s.request(3).Text(), "import os", "app/long.py:501-509", "!other")

	s = newScene(t, filler(), block("app/part2.py", "def step_2_7(value):", "def step_2_7(value):\n    return x"))
	s.solve("`step_2_7()` in app/part2.py gives the wrong value", "--strategy=pipeline", check).Expect(0)
	s.spent("repair")
}

func TestSearchCannotWrite(t *testing.T) {
	s := newScene(t, areaFiles(), editing("notes.txt", "notes", "x").And("grep", map[string]string{"pattern": "area"}), say("shapes.sh"), areaEdit("+", "*"))
	s.solve(areaTask, "--strategy", "search").Expect(0)
	has(t, s.request(1).Text(), `No tool is named "smart_editor"`)
	s.changed("M shapes.sh")
}

// In both projects one test fails and one passes. Both run price, and only the failing one runs rebate.
func TestOverlappingPlacesAreShownOnce(t *testing.T) {
	var code strings.Builder
	for i := range 60 {
		fmt.Fprintf(&code, "step%d=on\n", i+1)
	}
	s := newScene(t, map[string]string{"steps.sh": code.String()},
		say("steps.sh:25-30\nsteps.sh:35-40\nsteps.sh:15-20"), submitting(editing("steps.sh", "step30=on", "step30=off")))
	s.solve("switch one off", "--strategy", "search").Expect(0)
	for line := 7; line <= 48; line++ {
		if times := strings.Count(s.request(1).Text(), fmt.Sprintf("step%d=", line)); times != 1 {
			t.Errorf("line %d is shown %d times", line, times)
		}
	}
}

func TestSearchLocalisesByCoverage(t *testing.T) {
	t.Run("python", func(t *testing.T) {
		t.Parallel()
		if exec.Command(testenv.Program(t, "python3"), "-c", "import coverage, pytest").Run() != nil {
			testenv.Skip(t, "python3 lacks coverage or pytest")
		}
		files := map[string]string{
			"shop.py":            "def rebate(n):\n    return n + 1\n\n\ndef price(n):\n    return rebate(n) if n > 9 else n\n\n\ndef unused():\n    return 0\n",
			"tests/test_shop.py": "from shop import price\n\n\nclass TestPrice:\n    def test_bulk(self):\n        assert price(10) == 9\n\n\ndef test_one():\n    assert price(1) == 1\n",
		}
		found, fix := say("shop.py::rebate"), submitting(editing("shop.py", "n + 1", "n - 1"))
		s := newScene(t, files, found, fix)
		s.solve("fix the failing tests", "--strategy", "search").Expect(0)
		has(t, s.request(0).Text(), "shop.py::rebate 1.00", "shop.py::price 0.71", "!::unused")
		s.changed("M shop.py")

		s = newScene(t, files, say("```python\nimport shop\nprint('RESOLVED' if shop.rebate(5) == 4 else 'REPRODUCED')\n```"), found, fix, say("APPROVE"))
		s.solve("Bulk orders cost too much", "--strategy", "team").Expect(0)
		has(t, s.request(1).Text(), "shop.py::rebate 1.00", "!::price")
		has(t, s.request(3).Text(), "<reproducer-output>\nRESOLVED")
		s.changed("M shop.py")
	})
	t.Run("go", func(t *testing.T) {
		t.Parallel()
		s := newScene(t, map[string]string{
			"go.mod":            "module example.com/m\n\ngo 1.21\n",
			"shop/shop.go":      "package shop\n\nfunc rebate(n int) int {\n\treturn n + 1\n}\n\nfunc price(n int) int {\n\treturn []func(int) int{same, rebate}[n/10](n)\n}\n\nfunc same(n int) int {\n\treturn n\n}\n",
			"shop/shop_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestBulk(t *testing.T) {\n\tif price(10) != 9 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestOne(t *testing.T) { price(1) }\n",
		}, say("shop.go::rebate"), submitting(editing("shop/shop.go", "n + 1", "n - 1")))
		s.solve("fix the failing tests", "--strategy", "search").Expect(0)
		has(t, s.request(0).Text(), "shop/shop.go::rebate 1.00", "shop/shop.go::price 0.71", "!::same")
		s.changed("M shop/shop.go")
	})
}

// The task names only the caller. The fault lies two call edges away, in files that share no word with it.
func TestExploreFollowsCallEdges(t *testing.T) {
	files := filler()
	files["app/invoice.py"] = "from zz.mid import relay\n\n\ndef invoice_total(x):\n    return relay(x)\n"
	files["zz/mid.py"] = "from zz.deep import fold\n\n\ndef relay(x):\n    return fold(x)\n"
	files["zz/deep.py"] = "def fold(x):\n    return -x\n"
	piece := regexp.MustCompile(`(?m)^(\d)\. \S+ (\w+)$`)
	s := sceneOf(t, files, modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.HasPrefix(r.System, "Rate"):
			ratings := "Thinking of 3 things.\n"
			for _, m := range piece.FindAllStringSubmatch(r.Text(), -1) {
				ratings += fmt.Sprintf("%s: %d/10\n", m[1], 1+map[string]int{"invoice_total": 6, "relay": 6, "fold": 9}[m[2]])
			}
			return say(ratings)
		case len(r.Tools) == 0:
			has(t, r.Text(), "return -x", "!step_")
			return say("Drop the minus.")
		case len(r.Tools) == 2:
			has(t, r.Text(), "return -x", "!step_", "<plan>\nDrop the minus.")
			return say("zz/deep.py::fold")
		}
		return submitting(editing("zz/deep.py", "-x", "x"))
	}))
	s.solve("invoice_total() is negative", "--strategy", "explore").Expect(0)
	s.spent("rate rate rate rate plan search patch")
	s.changed("M zz/deep.py")
}

func TestSwarmWakesOwnersToABoundedDepth(t *testing.T) {
	files := map[string]string{"f0.py": "def f0():\n    return 1\n", "lone.py": "def lone():\n    return 1\n"}
	for i := 1; i < 5; i++ {
		files[fmt.Sprintf("f%d.py", i)] = fmt.Sprintf("from f%d import *\n\n\ndef f%d():\n    return f%[1]d() + 1\n", i-1, i)
	}
	s := newScene(t, files, say("f0.py::f0"),
		submitting(editing("f0.py", "return 1", "return 2")), submitting(editing("f1.py", "+ 1", "+ 2")), submitting(editing("f2.py", "+ 1", "+ 3")),
		submitting(editing("f4.py", "+ 1", "+ 4")))
	s.solve("count from two", "--strategy", "swarm", "--verify", "grep -q '+ 4' f4.py").Expect(0, "[f1.py::f1]")
	s.spent("assign owner owner owner patch")
	has(t, s.request(2).Text(), "You own f1.py::f1. It uses f0.py::f0", "+    return 2", "!lone")
}

func TestSwarmGivesEveryPlannedPlaceAnOwner(t *testing.T) {
	files, plan := map[string]string{}, "f0.py\n"
	replies := []modeltest.Reply{submitting(editing("f0.py", "def f0", "NEW = 1\n\n\ndef f0"))}
	for i := range 9 {
		files[fmt.Sprintf("f%d.py", i)] = fmt.Sprintf("def f%d():\n    return 1\n", i)
		plan += fmt.Sprintf("f%d.py::f%[1]d\n", i)
		replies = append(replies, say("It is right."))
	}
	s := newScene(t, files, append([]modeltest.Reply{say(plan + "f8.py:\n  f8\n")}, replies...)...)
	s.solve("add a constant", "--strategy", "swarm", "--verify", "true").Expect(0)
	s.spent("assign" + strings.Repeat(" owner", 10))
	has(t, s.request(1).Text(), "You own f0.py.")
	has(t, s.request(10).Text(), "You own f8.py::f8.")
}

func TestSwarmFinishesForAnOwnerThatFails(t *testing.T) {
	files := map[string]string{"a.py": "def a():\n    return 1\n", "b.py": "def b():\n    return 1\n"}
	replies := []modeltest.Reply{say("a.py::a\nb.py::b"), submitting(editing("a.py", "1", "2"))}
	for n := range 4 {
		replies = append(replies, editing("b.py", fmt.Sprint("no such line ", n), "x"))
	}
	s := newScene(t, files, append(replies, submitting(editing("b.py", "1", "2")))...)
	s.solve("count from two", "--strategy", "swarm", "--verify", "true").Expect(0)
	s.spent("assign owner owner owner owner owner patch")
	has(t, s.request(6).Text(), "+    return 2", "change too:\nb.py::b")
	s.changed("M a.py M b.py")
}

func TestSwarmFollowsAConstructorByItsClass(t *testing.T) {
	s := newScene(t, map[string]string{
		"box.py":   "class Box:\n    def __init__(self):\n        self.n = 1\n",
		"make.py":  "from box import Box\n\n\ndef make():\n    return Box()\n",
		"other.py": "from box import Box\n\n\nclass Other(dict):\n    def __init__(self, box: Box):\n        super().__init__()\n",
	}, say("box.py::Box.__init__"), submitting(editing("box.py", "(self)", "(self, n=1)")), say("It is right."))
	s.solve("boxes need a size", "--strategy", "swarm", "--verify", "true").Expect(0)
	s.spent("assign owner owner")
	has(t, s.request(2).Text(), "You own make.py::make.")
}

// By names alone, aliased does not use Disk.size and other does.
func TestSwarmAsksALanguageServerForReferences(t *testing.T) {
	testenv.Program(t, "pyright-langserver")
	s := newScene(t, map[string]string{
		"disk.py":    "class Disk:\n    def size(self):\n        return 1\n\n\ndef mount():\n    return Disk()\n",
		"aliased.py": "from disk import mount\n\n\ndef aliased():\n    return mount().size()\n",
		"queue_.py":  "# Not a Disk.\nclass Queue:\n    def size(self):\n        return 0\n\n\ndef other():\n    return Queue().size()\n",
	}, say("disk.py::Disk.size"), submitting(editing("disk.py", "return 1", "return 1024")), say("It is right."))
	testenv.Write(t, s.Config("config.yaml"), "language_server_wait: 3m\n")
	s.solve("give sizes in bytes", "--strategy", "swarm", "--verify", "true").Expect(0)
	s.spent("assign owner owner")
	has(t, s.request(2).Text(), "You own aliased.py::aliased.")
}

func TestReviewSendsFailuresBack(t *testing.T) {
	s := newScene(t, areaFiles(), say("shapes.sh"),
		areaEdit("+", "-"), say("APPROVE"), // which the failing check outweighs
		areaEdit("-", "*"), say("I would APPROVE, but it lacks a comment.\nREJECT"),
		areaEdit("area() {", "# area\narea() {"), say("APPROVE"))
	s.solve(areaTask, "--strategy", "review", "--verify", sound).Expect(0, "[editor #3]")
	has(t, s.request(2).Text(), "fails (exit 1)", "+  echo $(($1 - $2))")
	has(t, s.request(5).Text(), "lacks a comment", "Verdict: passed")
}

func TestAUsersPlan(t *testing.T) {
	s := newScene(t, areaFiles(), modeltest.Use("bash", map[string]string{"command": "touch scratch; rm notes.txt"}), say("It adds."), areaEdit("+", "*"))
	plan := filepath.Join(t.TempDir(), "plan.yaml")
	s.solve(areaTask, "--plan", plan).Expect(2, plan)
	testenv.Write(t, plan, `roles:
  scout: {prompt: Look around., tools: bash, model: openai/small}
  fixer: {prompt: Fix it., tools: [smart_editor, submit], sees: brief, gives: edit}
`)
	s.solve(areaTask, "--plan", plan).Expect(0)
	s.spent("scout scout fixer")
	has(t, s.request(0).Body, `"model":"small"`, "Look around.", "!smart_editor")
	has(t, s.request(2).Body, `!"model":"small"`, "Fix it.", "It adds.", "!touch scratch")
	s.changed("M shapes.sh")
}

func TestExploreRatesNothingEmptyAndShowsTheBestWhole(t *testing.T) {
	files := filler()
	files["app/invoice/__init__.py"] = ""
	files["app/invoice/total.py"] = "def invoice_total(x):\n" + strings.Repeat("    x = round(x + 0.0, 2)  # a step of the invoice\n", 200) + "    return -x\n"
	piece := regexp.MustCompile(`(?m)^(\d)\. ?(.*)$`)
	s := sceneOf(t, files, modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case strings.HasPrefix(r.System, "Rate"):
			ratings := ""
			for _, m := range piece.FindAllStringSubmatch(r.Text(), -1) {
				if m[2] == "" {
					t.Errorf("piece %s is empty", m[1])
				}
				ratings += fmt.Sprintf("%s: %d\n", m[1], 6+4*strings.Count(m[2], "invoice_total"))
			}
			return say(ratings)
		case len(r.Tools) == 0:
			return say("Drop the minus.")
		case len(r.Tools) == 2:
			has(t, r.Text(), "return -x")
			return say("app/invoice/total.py::invoice_total")
		}
		return submitting(editing("app/invoice/total.py", "-x", "x"))
	}))
	s.solve("invoice_total() of an invoice is negative", "--strategy", "explore").Expect(0)
}

func TestOnlyASampleThatIsSentAgainIsCached(t *testing.T) {
	server := modeltest.Serve(t, areaBlock("  echo 4"), areaBlock("  echo $(($1 * $2))"), areaBlock("  echo $(($1*$2))"))
	s := sceneOf(t, areaFiles(), server)
	s.User = clitest.NewUser(t, server.Env(modeltest.Anthropic)...)
	s.solve(areaTask, "--strategy", "pipeline", "--verify", areaCheck).Expect(0)
	has(t, s.request(0).Get("messages").Raw, "!cache_control")
	has(t, s.request(1).Get("messages").Raw, "cache_control")
}
