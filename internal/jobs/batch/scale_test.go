package batch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/jobs/batch"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

func TestFiftyJobsSurviveAKill(t *testing.T) {
	t.Parallel()
	const jobs, parallel = 50, 4
	var calls atomic.Int32
	midway := make(chan struct{})
	p := newProject(t, brokenFiles(jobs), mendEach, func(request modeltest.Request) modeltest.Reply {
		if calls.Add(1) == jobs/2 {
			close(midway)
			return modeltest.Reply{Stall: true}
		}
		if request.Get("messages.#").Int() > 1 && strings.Contains(request.Text(), "It was broken.") {
			return running("echo mended > " + fileOf(request))
		}
		return mend(request)
	})
	flags := []string{"-j", fmt.Sprint(parallel), "--branches", "--no-reuse", "--sandbox=off", "--no-brief"} // the last two only save time
	first := p.start(flags...)
	<-midway
	if err := first.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	first.Wait()
	finished, _ := filepath.Glob(filepath.Join(p.out, "*.patch"))
	if len(finished) < jobs/2-parallel || len(finished) >= jobs {
		t.Fatalf("%d jobs had finished at the kill", len(finished))
	}

	p.batch(flags...).Expect(0, "50 jobs: 50 validated")
	asked := map[string]int{}
	for _, request := range p.model.Requests() {
		asked["mend-"+strings.Replace(fileOf(request), ".", "-", 1)]++
	}
	for _, patch := range finished {
		if id := strings.TrimSuffix(filepath.Base(patch), ".patch"); asked[id] != 1 {
			t.Errorf("%s had finished, and its model was called %d times", id, asked[id])
		}
	}
	if got := int(calls.Load()); got > jobs+parallel {
		t.Errorf("%d calls: more were repeated than the kill cut off", got)
	}
	apply := []string{"apply"}
	for _, result := range p.results() {
		if len(result.Attempts) != 1 {
			t.Errorf("%s has %d attempts", result.ID, len(result.Attempts))
		}
		apply = append(apply, filepath.Join(p.out, result.Patch))
	}
	testenv.Git(t, p.repo, apply...) // fails if two patches do one job
	if left := testenv.Git(t, p.repo, "diff", "--shortstat"); !strings.Contains(left, "50 files changed") {
		t.Errorf("the patches come to: %s", left)
	}
	if branches := strings.Fields(testenv.Git(t, p.repo, "branch", "--list", "twa/*")); len(branches) != jobs {
		t.Errorf("%d branches", len(branches))
	}
}

func TestAKillDuringTheChecksCostsNoCall(t *testing.T) {
	t.Parallel()
	signals := t.TempDir()
	p := newProject(t, brokenFiles(1), fmt.Sprintf(`
jobs:
  - id: a
    task: Mend a0.txt
    verify: [grep -q mended a0.txt, "touch litter; grep -q mended a0.txt || exit; if mkdir %s/checking; then sleep 600; fi"]
`, signals), mend)
	first := p.start("--allow-write", signals)
	for entries := []os.DirEntry{}; len(entries) == 0; entries, _ = os.ReadDir(signals) {
		time.Sleep(20 * time.Millisecond)
	}
	p.batch().Expect(1, "another twa batch is using")
	if err := first.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	first.Wait()
	p.batch("--allow-write", signals).Expect(0, "1 validated; 1 model call")
	p.expectCalls(1)
	if patch := p.read("a.patch"); strings.Contains(patch, "litter") {
		t.Errorf("the patch has what the check left:\n%s", patch)
	}
}

func TestTheBudgetHoldsAcrossJobsAndReruns(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(6), mendEach, func(request modeltest.Request) modeltest.Reply {
		reply := mend(request)
		reply.Usage = &model.Usage{Output: min(200, int(request.Get("max_tokens").Int()))}
		return reply
	})
	// At this price a call costs from 1.28 to 2 cents, so 7 cents pay for three to five.
	testenv.Write(t, p.Config("pricing.yaml"), string(modeltest.Anthropic)+": {input: 0, output: 100}\n")
	for range 2 {
		p.batch("-j", "3", "--budget", "0.07").Expect(3, "unfinished", "larger --budget")
		spent := 0.0
		for _, result := range p.results() {
			spent += result.CostUSD
		}
		if counts := batch.Count(p.results()); spent > 0.07 || counts[batch.Validated] < 3 || counts[batch.Failed] > 0 {
			t.Fatalf("spent $%.4f on %v", spent, counts)
		}
	}
	p.batch("-j", "3", "--budget", "1").Expect(0, "6 validated")
	p.expectCalls(6)
}

func TestARateLimitHoldsBackOtherJobs(t *testing.T) {
	t.Parallel()
	const wait = 3 * time.Second
	var mu sync.Mutex
	var limited time.Time
	// The second job gets through its set-up only once the first has met the limit.
	p := newProject(t, brokenFiles(2), "", func(request modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		if limited.IsZero() {
			limited = time.Now()
			return modeltest.Reply{Status: 429, Error: "slow down", Headers: map[string]string{"Retry-After": fmt.Sprint(wait.Seconds())}}
		}
		if early := wait - time.Since(limited); early > 0 {
			t.Errorf("the job for %s came %v early", fileOf(request), early)
		}
		return mend(request)
	})
	testenv.Write(t, p.jobs, mendEach+fmt.Sprintf("    setup: until test {item} = a0.txt || ls %s/logs/.backoff/*; do sleep 0.1; done\n", p.out))
	p.batch("-j", "2", "--sandbox", "off", "--no-reuse").Expect(0, "2 validated")
}

func TestALongSetUpHoldsBackNoOtherJob(t *testing.T) {
	t.Parallel()
	met := t.TempDir()
	p := newProject(t, brokenFiles(1), fmt.Sprintf(`
defaults: {task: Meet, verify: "true", check_timeout: 2m}
jobs:
  - {id: first, setup: "until test -e %[1]s/second; do sleep 0.1; done"}
  - {id: second, setup: touch %[1]s/second}
`, met), mend)
	p.Env = append(p.Env, "GOMAXPROCS=1")
	p.batch("-j", "2", "--sandbox=off").Expect(0, "2 unchanged")
}

// BenchmarkFourJobs reports how much sooner four jobs end in parallel than one at
// a time, with a model that takes a second a reply. The fewer replies a job has,
// the more the figure shows twa's own work, which needs a core for each job.
func BenchmarkFourJobs(b *testing.B) {
	for _, replies := range []int{1, 2, 4} {
		b.Run(fmt.Sprint("replies=", replies), func(b *testing.B) {
			var serial, parallel, cpu time.Duration
			for b.Loop() {
				one, _ := timeFourJobs(b, replies, "1")
				four, used := timeFourJobs(b, replies, "4")
				serial, parallel, cpu = serial+one, parallel+four, cpu+used
			}
			b.ReportMetric(serial.Seconds()/parallel.Seconds(), "speed-up")
			b.ReportMetric(cpu.Seconds()/float64(4*b.N), "CPU-s/job")
		})
	}
}

func timeFourJobs(b *testing.B, replies int, parallel string) (wall, cpu time.Duration) {
	p := newProject(b, brokenFiles(4), mendEach, func(request modeltest.Request) modeltest.Reply {
		reply := mend(request)
		if step := int(request.Get("messages.#").Int()+1) / 2; step < replies {
			reply = modeltest.Use("grep", map[string]any{"pattern": fmt.Sprint("broken|", step)})
		}
		reply.Delay = time.Second
		return reply
	})
	began := time.Now()
	ended := p.batch("-j", parallel, "--no-reuse").Expect(0, fmt.Sprintf("4 validated; %d model calls", 4*replies)).Cmd.ProcessState
	return time.Since(began), ended.UserTime() + ended.SystemTime()
}
