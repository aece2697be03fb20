package compare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/jobs/bench"
	"twa/internal/runlog/formats"
)

func attempt(task int, status bench.Status, dollars float64) bench.Result {
	tokens := int(dollars * 1e5)
	return bench.Result{
		Task: fmt.Sprintf("task_%02d", task), Status: status, Latency: formats.Float(100 * dollars),
		Usage: &bench.Usage{
			Calls: 1 + tokens/5000, InputTokens: 4 * tokens, OutputTokens: tokens / 10, CostUSD: new(formats.Float(dollars)),
			CacheTokens: formats.CacheTokens{Fresh: tokens, CacheRead: 3 * tokens},
		},
	}
}

// ablation has a baseline, and an arm that is cheaper, has repeats and lacks a task.
func ablation() []Arm {
	arms := []Arm{{Name: "plain"}, {Name: "brief"}}
	statuses := []bench.Status{bench.Pass, bench.Pass, bench.Fail, bench.Pass, bench.NotSubmitted}
	for task := range 10 {
		size := float64(1+task*task%7) / 20
		arms[0].Results = append(arms[0].Results, attempt(task, statuses[task%5], size))
		arms[1].Results = append(arms[1].Results, attempt(task, bench.Pass, size/2), attempt(task, statuses[task%4], size/3+0.01))
	}
	arms[0].Results = append(arms[0].Results, attempt(10, bench.Fail, 99))
	arms[1].Results = append(arms[1].Results, attempt(10, bench.Environment, 0))
	return arms
}

func compared(t *testing.T, arms []Arm, baseline string) *Comparison {
	t.Helper()
	c, err := New(arms, baseline)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestFormats(t *testing.T) {
	c := compared(t, ablation(), "")
	testenv.Golden(t, "ablation.txt", c.Text())
	testenv.Golden(t, "ablation.md", c.Markdown())
	contains(t, compared(t, ablation(), "brief").Text(), "Change from brief", "Resolved -30.0 points")
}

func TestCopiesOfAnAttemptAddNoCertainty(t *testing.T) {
	once, thrice := ablation(), ablation()
	for i := range thrice {
		thrice[i].Results = slices.Repeat(thrice[i].Results, 3)
	}
	want, got := compared(t, once, "").tables()[1], compared(t, thrice, "").tables()[1]
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestWhatIsUnknownIsNotZero(t *testing.T) {
	unmetered, unpriced := attempt(2, bench.NotSubmitted, 1), attempt(3, bench.Pass, 1)
	unmetered.Usage, unpriced.CostUSD = nil, nil
	text := compared(t, []Arm{{"a", []bench.Result{attempt(1, bench.Pass, 1), unmetered, unpriced}}}, "").Text()
	contains(t, text, "Cost $1.0000", "a: 1 attempt with no usage", "a: 1 attempt with no price")
}

func TestPage(t *testing.T) {
	hostile, unmetered, free := ablation(), ablation(), []Arm{{"free", []bench.Result{attempt(1, bench.Fail, 0)}}}
	hostile[1].Name = "<script>|\x1b[2J"
	for i := range unmetered[0].Results {
		unmetered[0].Results[i].Usage = nil
	}
	for heading, arms := range map[string][]Arm{"&lt;script&gt;": hostile, "Resolved against time": unmetered, "Resolved against cost": free} {
		page, err := compared(t, arms, "").HTML()
		if err != nil {
			t.Fatal(err)
		}
		contains(t, page, heading, "<circle")
		for _, unwanted := range []string{"<script", "\x1b", "http", "NaN", "Inf", "ZgotmplZ"} {
			if strings.Contains(page, unwanted) {
				t.Errorf("the page with %q holds %q", heading, unwanted)
			}
		}
	}
	contains(t, compared(t, hostile, "").Markdown(), `| &lt;script>\| |`)
}

func TestArmsThatTieKeepTheirNamesApart(t *testing.T) {
	for _, status := range []bench.Status{bench.Pass, bench.Fail} {
		results := []bench.Result{{Task: "t", Status: status, Latency: 1}}
		drops := map[int]bool{}
		for _, p := range compared(t, []Arm{{"a", results}, {"b", results}, {"c", results}}, "").scatter().Points {
			drops[p.Drop] = true
		}
		if len(drops) != 3 {
			t.Errorf("%s: the names stand at %v", status, drops)
		}
	}
}

func TestLoad(t *testing.T) {
	row := func(arm string) string { return `{"task":"t","arm":"` + arm + `","repeat":1,"status":"pass"}` + "\n" }
	t.Chdir(testenv.Dir(t, map[string]string{
		"monday/results.jsonl": row("twa"), "tuesday/results.jsonl": row("twa"), "old/monday/results.json": "[" + row("twa") + "]",
		"both.jsonl": row("twa") + row("other"), "t=0.json": "[" + row("") + "]",
		"empty.json": "[]", "metrics.json": `{"llm_calls": 3}`, "prose.json": "hello",
	}))
	for sources, want := range map[string]string{
		"both.jsonl":            "twa:1 other:1",
		"monday tuesday":        "monday:1 tuesday:1",
		"monday old/monday":     "monday:1 old/monday:1",
		"monday both.jsonl":     "monday:1 both/twa:1 other:1",
		"a=monday a=tuesday":    "a:2",
		"a=both.jsonl t=0.json": "a/twa:1 a/other:1 t=0:1",
		"monday monday":         "given twice",
		"empty.json":            "holds no results",
		"metrics.json":          "is not a results file",
		"prose.json":            "prose.json: invalid character",
		"old":                   "no such file",
	} {
		arms, err := Load(strings.Fields(sources))
		var got []string
		for _, arm := range arms {
			got = append(got, fmt.Sprintf("%s:%d", arm.Name, len(arm.Results)))
		}
		if strings.Join(got, " ") != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, %v; want %s", sources, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	arm := func(name string, task int, status bench.Status) Arm {
		return Arm{name, []bench.Result{attempt(task, status, 1)}}
	}
	for want, other := range map[string]Arm{
		"no graded task in common":              arm("b", 2, bench.Pass),
		"b has no graded attempt (ungraded: 1)": arm("b", 1, bench.Ungraded),
		"must be one of a, c":                   arm("c", 1, bench.Pass),
	} {
		_, err := New([]Arm{arm("a", 1, bench.Pass), other}, "b")
		contains(t, fmt.Sprint(err), want)
	}
}
