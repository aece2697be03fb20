package batch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/jobs/batch"
	"twa/internal/jobs/isolate/isolatetest"
	"twa/internal/model/modeltest"
)

func TestAValidatedJobYieldsAPatchADescriptionAndABranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.txt": "broken\n", "fine.txt": "mended\n"}, mendEach, mend)
	testenv.Write(t, filepath.Join(p.repo, "a.txt"), "staged\n")
	testenv.Git(t, p.repo, "add", "a.txt")
	testenv.Write(t, filepath.Join(p.repo, "a.txt"), "unsaved\n")
	index := testenv.Read(t, filepath.Join(p.repo, ".git", "index"))

	p.batch("--dry-run").Expect(0, "mend-a-txt: Mend a.txt", "grep -q mended fine.txt", "2 jobs")
	p.expectCalls(0)
	run := p.batch("--branches", "--json").Expect(0, "1 validated, 1 unchanged; 1 model call")
	p.expectCalls(1)
	if lines := strings.Split(strings.TrimSpace(run.Stdout), "\n"); len(lines) != 2 || !strings.Contains(lines[0], `"branch":"twa/mend-a-txt"`) {
		t.Errorf("stdout is not a line of JSON for each job:\n%s", run.Stdout)
	}
	expectAll(t, p.read("mend-a-txt.patch"), "-broken\n+mended\n")
	expectAll(t, p.read("mend-a-txt.md"), "# Mend a.txt", "It was broken.", "- `a.txt`", "grep -q mended a.txt", "for 1 call to")
	expectAll(t, testenv.Git(t, p.repo, "show", "twa/mend-a-txt"), "Mend a.txt", "It was broken.", "-broken\n+mended")
	if testenv.Read(t, filepath.Join(p.repo, "a.txt")) != "unsaved\n" || testenv.Read(t, filepath.Join(p.repo, ".git", "index")) != index {
		t.Error("the user's files or index changed")
	}

	p.batch("--branches").Expect(0, "1 validated, 1 unchanged")
	p.expectCalls(1)
	testenv.Git(t, p.repo, "branch", "--force", "twa/mend-a-txt", "HEAD")
	p.batch("--branches").Expect(1, "twa/mend-a-txt exists and holds other work")
}

func TestFailuresAreFedBackInTheSameConversation(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.txt": "broken\n"}, `
jobs:
  - id: a
    task: Mend a.txt
    setup: echo ready > made-by-setup
    verify:
      - test -f made-by-setup && date > made-by-check
      - echo "it says $(cat a.txt)"; grep -q mended a.txt
    paths: a.txt
`, inTurn(replace("a.txt", "broken", "worse", "First."), replace("a.txt", "worse", "mended", "Second.")))
	p.batch().Expect(0)
	requests := p.model.Requests()
	testenv.Golden(t, "opening.golden", requests[0].Last()[strings.Index(requests[0].Last(), "Mend"):strings.Index(requests[0].Last(), "status 1]")])
	expectAll(t, requests[1].Text(), "it says broken", "Edited a.txt", "A check failed", "it says worse")
	if result := p.results()[0]; len(result.Attempts) != 2 || result.Calls != 2 || strings.Contains(p.read("a.patch"), "made-by") {
		t.Errorf("got %+v, with the patch:\n%s", result, p.read("a.patch"))
	}
}

func TestAJobFailsAtItsLimitsAndIsRetriedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	stray := running("echo mended | tee a0.txt > stray")
	p := newProject(t, brokenFiles(1), mendEach+"    max_iterations: 2\n", inTurn(stray, modeltest.Say("No."), replace("a0.txt", "broken", "mended", "Done.")))
	p.batch().Expect(4, "changed paths outside its scope: stray (after 2 attempts)")
	p.batch().Expect(4, "1 failed")
	p.expectCalls(2)
	if _, err := os.Stat(filepath.Join(p.out, "mend-a0-txt.patch")); err == nil {
		t.Error("a failed job has a patch")
	}
	expectAll(t, p.read("logs/mend-a0-txt/refused.diff"), "b/stray")
	p.batch("--retry-failed").Expect(0, "1 validated")
}

func TestAGuardThatPassesStillGetsTheAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), "jobs: [{id: a, task: Mend a0.txt, verify: 'true', guard: true}]", mend)
	p.batch().Expect(0, "1 validated")
}

func TestAnEditedJobRunsAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), mendEach, mend)
	p.batch().Expect(0)
	testenv.Git(t, p.repo, "commit", "--allow-empty", "-m", "Move on")
	p.batch().Expect(0, "for an earlier commit")
	p.expectCalls(1)
	testenv.Write(t, p.jobs, mendEach+"    setup: 'true'\n")
	p.batch().Expect(0)
	p.expectCalls(2)
}

func TestAnEditedPatchIsNoLongerValidated(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), mendEach, mend)
	p.batch().Expect(0)
	const name = "mend-a0-txt.patch"
	patch := p.read(name)
	testenv.Write(t, filepath.Join(p.out, name), strings.Replace(patch, "+mended", "+worse", 1))
	p.batch("--branches").Expect(1, name+" was edited after it was validated", "1 error")
	if branches := testenv.Git(t, p.repo, "branch", "--list", "twa/*"); branches != "" {
		t.Errorf("it was committed on %s", branches)
	}
	testenv.Write(t, filepath.Join(p.out, name), patch)
	p.batch("--branches").Expect(0, "1 validated")
	p.expectCalls(1)
}

func TestTheUsersFilesInTheOutputFolderAreKept(t *testing.T) {
	t.Parallel()
	for name, code := range map[string]int{"results.json": 2, "logs/mend-a0-txt/server.log": 1} {
		const mine = `[{"id": 1, "status": "mine"}]`
		p := newProject(t, brokenFiles(1), mendEach, mend)
		testenv.Write(t, filepath.Join(p.out, name), mine)
		p.batch().Expect(code, "move")
		if p.expectCalls(0); p.read(name) != mine {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestWhatCannotWorkCostsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), `
defaults: {task: Mend a0.txt, verify: "false"}
jobs:
  - {id: setup, setup: "echo no such package; exit 3"}
  - {id: program, verify: no-such-linter}
  - {id: poor, max_cost: 0.000001}
`, mend)
	p.batch("-j", "3").Expect(1, "exit status 3: no such package", "no-such-linter: command not found", "cost limit")
	testenv.Write(t, p.jobs, mendEach+"  - id: other\n    task: x\n    verfy: y\n")
	p.batch().Expect(2, `jobs.yaml:10: verfy: unknown key; did you mean "verify"?`)
	testenv.Write(t, p.jobs, mendEach+"    strategy: nonesuch\n")
	p.batch().Expect(2, "jobs.yaml:8: strategy:")
	p.expectCalls(0)
}

func TestAJobsCommandsGetNoKeyAndItsOwnModel(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(2), `
jobs:
  - for_each: {command: "echo noise >&2; cat list"}
    setup: ['test -z "$AGENT_API_KEY"', "ls a1* > list"]
    task: Mend {item}
    verify: grep -q mended {item}
    model: anthropic/claude-haiku-4-5
`, mend)
	p.batch().Expect(0, "a1-txt.patch", "1 job:")
	if got := p.model.Requests()[0].Get("model").String(); got != "claude-haiku-4-5" {
		t.Errorf("asked %s", got)
	}
}

func TestADeadModelStopsTheBatchAndARerunGoesOn(t *testing.T) {
	t.Parallel()
	refuse := modeltest.Reply{Status: 401, Error: "invalid key"}
	refusals := inTurn(refuse, refuse, refuse, modeltest.Reply{})
	p := newProject(t, brokenFiles(4), mendEach, func(request modeltest.Request) modeltest.Reply {
		if reply := refusals(request); reply.Status != 0 {
			return reply
		}
		return mend(request)
	})
	p.batch().Expect(1, "3 error, 1 unfinished", "3 jobs in a row", "invalid key")
	p.batch("-j", "4").Expect(0, "4 validated")
}

func TestAFlakyTestNeedsBothLogsAndCleanReruns(t *testing.T) {
	t.Parallel()
	// The test fails on every nth run, by a count that is kept outside the files.
	const test = `n=$(( $(cat .git/count 2>/dev/null || echo 0) + 1 )); echo $n > .git/count
if (( n % 3 == 0 )); then echo "lost the race"; exit 1; fi; echo "won the race"
`
	p := newProject(t, map[string]string{"test.sh": test}, `
defaults: {runbook: flaky, reruns: 10}
jobs:
  - {id: race, with: {test: bash test.sh}}
  - {id: sound, with: {test: "true"}}
  - {id: broken, with: {test: "false"}}
`, inTurn(replace("test.sh", "n % 3", "n % 9", "Made it rarer."), replace("test.sh", "n % 3 == 0", "0", "Removed the race.")))
	p.batch("-j", "3", "--sandbox=off").Expect(4, "passed 100 times in a row", "broken, not flaky")
	p.expectCalls(2)
	requests := p.model.Requests()
	expectAll(t, requests[0].Last(), "A run that passed:\n$ bash test.sh\nwon the race", "A run that failed:\n$ bash test.sh\nlost the race")
	expectAll(t, requests[1].Last(), "- Made it rarer.", "run 9 of 10")
	if status := p.results()[0].Status; status != batch.Validated {
		t.Fatalf("the job is %s", status)
	}
	expectAll(t, p.read("race.md"), "Removed the race.", "10 times in a row")
}

func TestAFlakyJobStopsAfterFiveAttempts(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), `jobs: [{id: a, runbook: flaky, with: {test: "mkdir .git/turn || ! rmdir .git/turn"}}]`, inTurn(replace("a0.txt", "broken", "other", "A guess.")))
	p.batch().Expect(4, "after 5 attempts")
	p.expectCalls(5)
}

func TestAStrategyChoosesItsPatchByTheJobsChecks(t *testing.T) {
	t.Parallel()
	block := func(text string) modeltest.Reply {
		return modeltest.Say("It was broken.\na0.txt\n<<<<<<< SEARCH\nbroken\n=======\n" + text + "\n>>>>>>> REPLACE\n")
	}
	p := newProject(t, brokenFiles(1), mendEach+"    strategy: pipeline\n", inTurn(block("worse"), block("mended")))
	p.batch().Expect(0, "1 validated")
	expectAll(t, p.read("mend-a0-txt.patch"), "-broken\n+mended\n")
	if result := p.results()[0]; len(p.model.Requests()[0].Tools) > 0 || len(result.Attempts) != 1 || result.Calls != len(p.model.Requests()) {
		t.Errorf("after %d calls: %+v", len(p.model.Requests()), result)
	}
}

func TestJobsRunInContainers(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), `
jobs:
  - for_each: {command: "ls /testbed"}
    setup: test "$PWD" = /testbed && test -z "$AGENT_API_KEY"
    task: Mend {item}
    verify: echo "checked in $PWD"; grep -q mended {item}
`, inTurn(replace("a0.txt", "broken", "worse", "First."),
		running(`echo "mended in $PWD" > a0.txt`)))
	image := isolatetest.Image(t, isolatetest.Contents{Programs: []string{p.Command("").Path}, Env: p.Env[:1]})
	p.batch("--docker", "--docker-engine", "podman", "--docker-image", image).Expect(0, "1 validated; 2 model calls")
	expectAll(t, p.read("a0-txt.patch"), "-broken\n+mended in /testbed\n")
	expectAll(t, p.read("logs/a0-txt/checks.log"), "checked in /testbed")
}
