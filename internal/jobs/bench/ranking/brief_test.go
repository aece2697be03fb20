package ranking

import (
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"twa/internal/agent/brief"
	"twa/internal/base/testenv"
	"twa/internal/code/locate"
)

func TestBriefNeedsEveryEditedLine(t *testing.T) {
	shown := brief.Brief{Text: "one two", Shown: []brief.Excerpt{{Path: "a.py", Start: 1, End: 5}, {Path: "a.py", Start: 9, End: 12}}}
	results := []Result{{Err: errors.New("no clone")}}
	for _, lines := range [][][2]int{{{2, 5}, {9, 9}}, {{2, 2}, {7, 7}}, {{4, 10}}, {{20, 20}}, nil} {
		instance := Instance{Set: "data/set", Files: []string{"a.py"}, Lines: map[string][][2]int{"a.py": lines}}
		results = append(results, Result{Instance: instance, Brief: scoreBrief(shown, instance)})
	}
	if got, want := briefRows(results), []BriefRow{{"set", 4, 25, 50, 2}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSetsOfOneNameStayApart(t *testing.T) {
	var results []Result
	for _, set := range []string{"lite/test.jsonl", "verified/test.jsonl"} {
		results = append(results, Result{Instance: Instance{Set: set}, Brief: BriefScore{Places: 1}})
	}
	if report := NewReport(results); len(report.Briefs) != 2 || len(report.Rows) != 4 {
		t.Errorf("got %+v", report)
	}
}

// BenchmarkBrief gives the brief's figures with a real tokenizer, which twa itself
// does not link. TWA_BENCH_REPOS names the folder of clones.
func BenchmarkBrief(b *testing.B) {
	repos := os.Getenv("TWA_BENCH_REPOS")
	if repos == "" {
		b.Skip("needs TWA_BENCH_REPOS")
	}
	for _, set := range []string{"python", "other-languages"} {
		b.Run(set, func(b *testing.B) {
			instances, _, err := Load(testenv.Data(b, "locate/"+set+".jsonl"))
			if err != nil {
				b.Fatal(err)
			}
			results, err := Run(b.Context(), instances, Options{Repos: repos, CacheDir: b.TempDir(), Ranker: locate.Ranker{Weights: locate.DefaultWeights()}})
			if err != nil {
				b.Fatal(err)
			}
			tokenizer := codec.NewO200kBase()
			for i := range results {
				if results[i].Brief.Tokens, err = tokenizer.Count(results[i].Brief.Text); err != nil {
					b.Fatal(err)
				}
			}
			for _, row := range briefRows(results) {
				b.ReportMetric(float64(row.Instances), "issues")
				b.ReportMetric(row.All, "%all-lines")
				b.ReportMetric(row.Some, "%some-lines")
				b.ReportMetric(row.MeanTokens, "o200k-tokens")
			}
		})
	}
}
