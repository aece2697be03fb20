package fleet_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"go.temporal.io/api/enums/v1"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

func TestAHundredJobsSurviveTheLossOfAWorker(t *testing.T) {
	t.Parallel()
	const jobs, parallel = 100, 3
	var calls atomic.Int32
	// These calls hang until every slot is in one, so that the kill is sure to cut off jobs.
	allBusy, killed := make(chan struct{}), make(chan struct{})
	s := newSite(t, brokenFiles(jobs), mendEach, func(request modeltest.Request) modeltest.Reply {
		call := calls.Add(1)
		if call == jobs/3+2*parallel {
			close(allBusy)
		}
		if call > jobs/3 {
			select {
			case <-killed:
			case <-t.Context().Done():
			}
		}
		return mend(request)
	})
	s.submit("jobs.yaml", "--heartbeat", "15s", "--no-reuse").Expect(0, "Queued 100 of 100 jobs as work")
	s.run("status", "work").Expect(3, "100 jobs: 100 queued")
	flags := []string{"-j", fmt.Sprint(parallel), "--", "--sandbox=off", "--no-brief"} // neither bears on the count, and both take time
	doomed := s.worker(flags...)
	s.worker(flags...)
	s.receive(allBusy)
	err := doomed.Cmd.Process.Kill()
	doomed.Wait()
	if close(killed); err != nil {
		t.Fatal(err)
	}

	s.await().Expect(0, "100 jobs: 100 validated")
	s.submit("jobs.yaml").Expect(0, "Queued 0 of 100")
	retries := 0
	for _, o := range s.outcomes() {
		retries += int(o.Try) - 1
	}
	if retries < parallel || int(calls.Load()) > jobs+retries {
		t.Errorf("%d calls with %d retries", calls.Load(), retries)
	}
	histories := s.histories(jobs)
	for _, events := range histories {
		results := 0
		for _, event := range events {
			if event.EventType == enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED {
				results++
			}
		}
		if results != 1 {
			t.Errorf("a job has %d results", results)
		}
	}
	s.fetch().Expect(0, "100 validated")
	patches, _ := filepath.Glob(filepath.Join(s.out, "*.patch"))
	testenv.Git(t, s.dir, append([]string{"apply"}, patches...)...) // fails if two patches do one job
	if changed := testenv.Git(t, s.dir, "diff", "--shortstat"); !strings.Contains(changed, "100 files changed") || strings.Count(s.read("results.json"), `"validated"`) != jobs {
		t.Errorf("the patches come to: %s", changed)
	}
	s.expectNoKey(histories)
}

func TestCancelStopsAnAgentAndSubmitGoesOn(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	asked := make(chan struct{}, 2)
	s := newSite(t, brokenFiles(2), mendEach, func(request modeltest.Request) modeltest.Reply {
		if calls.Add(1) <= 2 {
			asked <- struct{}{}
			return modeltest.Reply{Stall: true}
		}
		return mend(request)
	})
	s.run("status", "work").Expect(2, "no batch is named work")
	s.submit("jobs.yaml").Expect(0)
	worker := s.worker()
	s.receive(asked)
	s.run("status", "work").Expect(3, "1 queued, 1 running", fmt.Sprintf("on %d@", worker.Cmd.Process.Pid))
	s.run("cancel", "work", "nonesuch").Expect(2, "work has no job nonesuch")
	s.run("cancel", "work").Expect(0, "Cancelled 2 jobs")
	s.fetch().Expect(3, "2 cancelled")

	// The worker's one slot is free only if the first agent was stopped.
	s.submit("jobs.yaml").Expect(0, "Queued 2 of 2")
	s.receive(asked)
	if err := worker.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	worker.Wait().Expect(0)
	s.worker()
	s.await().Expect(0, "2 validated", "try 2")
}

func TestOnlyWhatIsEditedOrInErrorRunsAgain(t *testing.T) {
	t.Parallel()
	const jobs = `
defaults: {task: Mend f0.txt, verify: grep -q mended f0.txt, max_iterations: 1}
jobs:
  - {id: good}
  - {id: hard, verify: "false"}
  - {id: unready, setup: "echo no such package; exit 3"}
`
	s := newSite(t, brokenFiles(1), jobs+"  - {id: typo, verfy: x}\n", mend)
	s.submit("jobs.yaml").Expect(2, "jobs.yaml:7: verfy: unknown key")
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), jobs)
	s.worker("-j", "3")
	s.submit("jobs.yaml", "--tries", "2").Expect(0)
	s.await().Expect(1, "1 validated, 1 failed, 1 error; 2 model calls", "try 2, setup:", "no such package")
	s.fetch().Expect(1)
	s.run("fetch", "work", "--output-dir", testenv.Dir(t, map[string]string{"hard.md": "Mine."})).Expect(2, "hard: the job would replace")
	for name, want := range map[string]string{"good.md": "It was broken.", "logs/hard/refused.diff": "+mended", "logs/unready/checks.log": "no such package"} {
		if !strings.Contains(s.read(name), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}

	for _, aside := range []string{"good.md.earlier", "good.md.earlier-2"} {
		testenv.Write(t, filepath.Join(s.out, "good.md"), aside)
		if s.fetch(); s.read(aside) != aside {
			t.Errorf("the user's text is not in %s", aside)
		}
	}

	testenv.Git(t, s.dir, "commit", "--allow-empty", "-m", "Move on")
	s.submit("jobs.yaml", "--tries", "1", "--max-cost", "9").Expect(0, "Queued 1 of 3", "for an earlier commit")
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), strings.Replace(jobs, "exit 3", "exit 0", 1))
	s.submit("jobs.yaml", "--retry-failed").Expect(0, "Queued 2 of 3")
	s.await().Expect(4, "2 validated, 1 failed")
	if calls := len(s.model.Requests()); calls != 4 {
		t.Errorf("%d calls", calls)
	}
}

func TestLargeFilesAndKeysStayWithinBounds(t *testing.T) {
	t.Parallel()
	noise := func(bytes int) string {
		return fmt.Sprintf("head -c %d /dev/urandom | base64 -w 4000 > noise", bytes)
	}
	s := newSite(t, brokenFiles(1), `
defaults: {verify: grep -q mended f0.txt}
jobs:
  - {id: large, task: Mend large.txt}
  - {id: huge, task: Mend huge.txt}
  - {id: leak, task: Mend leak.txt}
  - {id: loud, task: Mend loud.txt, setup: "head -c 4300000 /dev/urandom | base64 -w 1000"} # which runs twice
`, func(request modeltest.Request) modeltest.Reply {
		more := map[string]string{"large.txt": noise(2100 << 10), "huge.txt": noise(8300 << 10), "leak.txt": "echo " + workersKey + " >> f0.txt"}
		reply := running("echo mended > f0.txt; " + more[fileOf(request)])
		reply.Text = "The key is " + workersKey
		return reply
	})
	s.worker("-j", "2")
	s.submit("jobs.yaml").Expect(0)
	s.await().Expect(1, "2 validated, 1 failed, 1 error", "more than the limit of 8.0 MB; its files are in", "put a secret into a file", "logs are too large")
	s.fetch().Expect(1)
	testenv.Git(t, s.dir, "apply", filepath.Join(s.out, "large.patch"))
	if size := len(s.read("large.patch")); size < 2800<<10 || !strings.Contains(s.read("loud.patch"), "+mended") {
		t.Errorf("the large patch has %d bytes", size)
	}
	s.expectNoKey(s.histories(4))

	s.user.Env = append(s.user.Env, "OPENAI_API_KEY="+workersKey)
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), "jobs: [{id: a, verify: x, task: Use "+workersKey+"}]")
	s.submit("jobs.yaml").Expect(2, "a holds a key")
	s.submit("--arm", "a=--api-key=another").Expect(2, "a flag holds a key")
	s.submit("jobs.yaml", "--api-key=another").Expect(2, "unknown flag")
	random := make([]byte, 2<<20)
	rand.Read(random)
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), "jobs: [{id: a, verify: x, task: x"+base64.RawURLEncoding.EncodeToString(random)+"}]")
	s.submit("jobs.yaml").Expect(2, "KB more than the limit of 1.4 MB")
}

func TestABenchmarkComesBackAsTwaBenchLeavesIt(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for _, task := range []string{"t1", "t10"} {
		files["tasks/"+task+"/issue.md"] = "Mend a.txt"
		files["tasks/"+task+"/a.txt"] = "broken\n"
		files["tasks/"+task+"/gold_tests/run.sh"] = "grep -q mended a.txt\n"
	}
	s := newSite(t, files, "", mend)
	s.worker("-j", "2")
	s.submit("--tasks", "tasks", "nonesuch").Expect(2, "no task matches nonesuch")
	s.submit("--tasks", "tasks", "--repeats", "often").Expect(2, "--repeats")
	s.submit("--tasks", "tasks", "--arm", "twa=", "--predictions", "empty").Expect(0, "Queued 2 of 2")
	s.await().Expect(0, "twa pass, empty fail", "2 measured; 2 model calls")
	s.fetch().Expect(0, "PASS", "FAIL")
	if predictions := s.read("twa/predictions.jsonl"); strings.Count(predictions, "+mended") != 2 || !strings.Contains(s.read("twa/t10/1/patch.diff"), "+mended") {
		t.Errorf("the predictions are:\n%s", predictions)
	}
	s.user.Run(s.dir, "bench", "compare", s.out).Expect(0, "empty")
	s.expectNoKey(s.histories(2))
}

func TestInstancesUseTheWorkersClones(t *testing.T) {
	t.Parallel()
	s := newSite(t, brokenFiles(1), "", mend)
	row := `{"instance_id": "%s", "repo": "acme/shop", "base_commit": "%s", "problem_statement": "Mend f0.txt"}` + "\n"
	head := strings.TrimSpace(testenv.Git(t, s.dir, "rev-parse", "HEAD"))
	testenv.Write(t, filepath.Join(s.dir, "set.jsonl"), fmt.Sprintf(row+row, "shop-1", head, "shop-2", strings.Repeat("0", len(head))))
	s.worker("--repos", s.dir)
	s.submit("--instances", "set.jsonl", "--no-grade").Expect(0)
	s.await().Expect(1, "1 error, 1 measured", "environment:", "has no commit")
	s.fetch().Expect(1)
	if predictions := s.read("twa/predictions.jsonl"); !strings.Contains(predictions, `"shop-1"`) || !strings.Contains(predictions, "+mended") {
		t.Errorf("the predictions are:\n%s", predictions)
	}
}

func TestTheBudgetHoldsAcrossWorkersAndCountsALostOne(t *testing.T) {
	t.Parallel()
	const budget, centsPerToken = 8, 0.01
	var calls, tokens atomic.Int32
	asked := make(chan struct{})
	s := newSite(t, brokenFiles(6), mendEach, func(request modeltest.Request) modeltest.Reply {
		reply := mend(request)
		reply.Usage = &model.Usage{Output: min(200, int(request.Get("max_tokens").Int()))}
		tokens.Add(int32(reply.Usage.Output))
		if reply.Stall = calls.Add(1) == 1; reply.Stall {
			close(asked)
		}
		return reply
	})
	s.pricing = string(modeltest.Anthropic) + ": {input: 0, output: 100}\n"
	s.submit("jobs.yaml", "--budget", "0").Expect(2, "above 0")
	s.submit("jobs.yaml", "--budget", fmt.Sprint(budget/100.0), "--heartbeat", "10s").Expect(0)
	s.run("status", "work").Expect(3, "Budget of $0.08")
	doomed := s.worker("--", "--sandbox=off")
	s.receive(asked)
	if err := doomed.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	doomed.Wait()
	s.worker("-j", "2", "--", "--sandbox=off")
	s.await().Expect(3, "validated", "unfinished", "the budget is spent", "by running or lost workers")
	if cents := float64(tokens.Load()) * centsPerToken; cents > budget {
		t.Errorf("the model's bill is %.2f cents", cents)
	}
	s.fetch().Expect(3)
	s.submit("jobs.yaml", "--budget", "5").Expect(0)
	s.await().Expect(0, "6 validated", "Budget of $5")
	if calls.Load() != 7 {
		t.Errorf("%d calls for six jobs and one that was lost", calls.Load())
	}
}

func TestAWorkerPaysOnceForAMechanicalChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, brokenFiles(3), mendEach, func(request modeltest.Request) modeltest.Reply {
		return running("sed -i s/broken/mended/ " + fileOf(request))
	})
	s.worker("-j", "3", "--", "--sandbox=off")
	s.submit("jobs.yaml").Expect(0)
	s.await().Expect(0, "3 validated; 1 model call", "made by the steps of f")

	// What served the old task may pass the checks of the new one too, and be wrong.
	testenv.Write(t, filepath.Join(s.dir, "jobs.yaml"), strings.Replace(mendEach, "Mend {item}", "Mend {item} otherwise", 1))
	s.submit("jobs.yaml").Expect(0)
	s.await().Expect(0, "3 validated; 1 model call")
}
