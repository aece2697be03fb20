package gate

import (
	"fmt"
	"slices"
	"testing"

	"twa/internal/jobs/bench/swebench"
	"twa/internal/verify/testlog"
)

func TestASampleIsSeededAndSpreadOverRepositories(t *testing.T) {
	var cases []Case
	for i := range 40 {
		in := swebench.Instance{ID: fmt.Sprint(i / 2), Repo: fmt.Sprint(i < 4)}
		cases = append(cases, Case{ID: fmt.Sprint(i), Instance: in.ID, Kind: Right, task: swebench.NewTask(in, swebench.Options{})})
	}
	instances := func(size, seed int) (ids []string) {
		for _, c := range sample(cases, map[Kind]int{Right: size, Wrong: 3}, seed) {
			ids = append(ids, c.Instance)
		}
		return ids
	}
	four := instances(4, 1)
	if len(four) != 4 || !slices.Contains(four, "0") || !slices.Contains(four, "1") {
		t.Errorf("%v lacks an instance of the small repository", four)
	}
	if all := instances(99, 1); len(all) != 40 || !slices.Equal(all[:4], four) || slices.Equal(all, instances(99, 2)) {
		t.Errorf("%v must start with %v, and depend on the seed", all, four)
	}
}

func TestAFailureIsFoundUnderEachRunnersName(t *testing.T) {
	for failure, id := range map[string]testlog.ID{
		"t/a.py::A::test_x":    {Suite: "t.a.A", Name: "test_x (t.a.A)"},
		"t/a.py::B::test_x":    {Suite: "t.a.B", Name: "test_x (t.a.B)"},
		"t/a.py::test_x":       {Suite: "t/a.py", Name: "test_x"},
		"t/a.py::C::test_x[1]": {Suite: "t/a.py", Name: "t/a.py::C::test_x[1]"},
	} {
		if !names(failure, id) || names("t/a.py::D::test_x", id) {
			t.Errorf("%v must be %s, and no other test", id, failure)
		}
	}
}

func TestADefinitionEndsWithItsBody(t *testing.T) {
	const method = "    async def test(\n        self,\n    ):\n        b()\n"
	const text = "class A:\n    def test(self):\n        a()\nclass B(A):\n" + method + "\n    def test_more(self):\n        c()\n"
	if got := definition(definition(text, "B"), "test"); got != method {
		t.Errorf("got %q", got)
	}
}
