package brief_test

import (
	"os"
	"sync"
	"testing"

	"twa/internal/agent/brief"
	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/jobs/bench/ranking"
)

// BenchmarkFit fits the brief's weights to real fixes, and says how they do on repositories that they have not seen.
// TWA_BENCH_REPOS names the folder of clones. TWA_TEST_UPDATE=1 rewrites weights.json.
func BenchmarkFit(b *testing.B) {
	repos := os.Getenv("TWA_BENCH_REPOS")
	if repos == "" {
		b.Skip("needs TWA_BENCH_REPOS")
	}
	var samples []*brief.Sample
	var adding sync.Mutex
	keep := func(instance ranking.Instance, snapshot *index.Snapshot, ranked *locate.Ranking) {
		edited := map[string][][2]int{}
		for _, file := range instance.Files {
			if lines := instance.Lines[file]; len(lines) > 0 {
				edited[file] = lines
			}
		}
		if len(edited) == 0 {
			return
		}
		sample := brief.NewSample(snapshot, ranked, instance.Task, edited)
		sample.Set, sample.Repo = instance.Set, instance.Repo
		adding.Lock()
		defer adding.Unlock()
		samples = append(samples, sample)
	}
	options := ranking.Options{Repos: repos, Ranker: locate.Ranker{Weights: locate.DefaultWeights()}, Ranked: keep}
	for _, set := range []string{"python.jsonl", "other-languages.jsonl", "more.jsonl.gz"} {
		instances, _, err := ranking.Load(testenv.Data(b, "locate/"+set))
		if err != nil {
			b.Fatal(err)
		}
		if _, err := ranking.Run(b.Context(), instances, options); err != nil { // an instance with no clone is passed over
			b.Fatal(err)
		}
	}
	brief.Fit(b, samples)
}
