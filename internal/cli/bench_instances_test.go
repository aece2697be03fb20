package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/swebench"
	"twa/internal/jobs/isolate/isolatetest"
	"twa/internal/model/modeltest"
)

// upstreamFix returns a folder that holds the repository acme/calc, whose fix
// is in its history, and instances.jsonl.
func upstreamFix(t *testing.T, change func(*swebench.Instance)) (dir string, in swebench.Instance) {
	repo := testenv.Repo(t, map[string]string{"answer.txt": "no\n", "check.sh": "echo t::old PASSED\n"})
	in = swebench.Instance{
		ID: "acme__calc-1", Repo: "acme/calc", Commit: testenv.Git(t, repo, "rev-parse", "HEAD"), Statement: "Say yes",
		FailToPass: swebench.Names{"t::new"}, PassToPass: swebench.Names{"t::old"}, TestCommand: "bash check.sh",
	}
	testenv.Write(t, filepath.Join(repo, "answer.txt"), "yes\n")
	testenv.Write(t, filepath.Join(repo, "check.sh"), "echo t::old PASSED\ngrep -qx \"$WORD\" answer.txt && echo t::new PASSED\n")
	in.Patch, in.TestPatch = testenv.Git(t, repo, "diff", "answer.txt")+"\n", testenv.Git(t, repo, "diff", "check.sh")+"\n"
	testenv.Git(t, repo, "commit", "-am", "The upstream fix")
	change(&in)
	row, _ := json.Marshal(in)
	dir = testenv.Dir(t, map[string]string{"instances.jsonl": string(row), "env.yaml": "acme/calc: {env: {WORD: 'yes'}, setup: echo > made-by-setup}"})
	testenv.Git(t, dir, "clone", "--quiet", repo, "host/acme/calc")
	return dir, in
}

const lookAround = `echo "word=$WORD"; git log --all --format=%s; cat check.sh`

// solvingInstance looks around, fixes the bug, and leaves a build product and an edited test.
func solvingInstance(r modeltest.Request) modeltest.Reply {
	if len(r.Inputs) == 1 {
		return running(lookAround)
	}
	return submitting(running(`echo "$WORD" > answer.txt; echo > new.o; echo > new.txt; echo '# mine' >> check.sh`))
}

func expectCleanSolution(t *testing.T, dir string, server *modeltest.Server) {
	t.Helper()
	if seen := server.Requests()[1].Last(); !strings.Contains(seen, "word=yes") || !strings.Contains(seen, "t::old") || strings.Contains(seen, "upstream") || strings.Contains(seen, "t::new") {
		t.Errorf("the agent saw:\n%s", seen)
	}
	if r := resultsIn(t, dir)[0]; r.Status != bench.Pass || len(r.Peeks) != 1 {
		t.Errorf("%+v", r)
	}
	patches, _, err := swebench.LoadPredictions(filepath.Join(dir, "out/twa/predictions.jsonl"))
	if patch := patches["acme__calc-1"]; err != nil || !strings.Contains(patch, "new.txt") || strings.Count(patch, "diff --git") != 3 {
		t.Errorf("%v, patch:\n%s", err, patch)
	}
}

func TestBenchSolvesAnInstance(t *testing.T) {
	dir, _ := upstreamFix(t, func(*swebench.Instance) {})
	user, server := benchUser(t, solvingInstance)
	user.Env = append(user.Env, "TWA_GIT_HOST="+filepath.Join(dir, "host"))
	source := []string{"bench", "--instances", "instances.jsonl", "--environments", "env.yaml"}
	user.Run(dir, append(source, "--out", "out", "--no-grade")...).Expect(0, "DONE")
	user.Run(dir, append(source, "--out", "out")...).Expect(0, "PASS")
	if n := len(server.Requests()); n != 2 {
		t.Errorf("%d calls: grading later must not run the agent again", n)
	}
	expectCleanSolution(t, dir, server)
	if runs := reportOf(t, user.Run(dir, "report", "out", "--json").Expect(0)).Runs; len(runs) != 1 || runs[0]["resolved"] != true {
		t.Errorf("the attempt is reported as %v", runs)
	}

	source = append(source, "--repos", "host")
	for predictions, want := range map[string]string{"gold": "1/1 PASS", "empty": "1/1 FAIL", "out/twa/predictions.jsonl": "1/1 PASS"} {
		clitest.NewUser(t).Run(dir, append(source, "--predictions", predictions)...).Expect(0, want)
	}
	t.Run("the official loader takes the predictions", func(t *testing.T) {
		python := os.Getenv("TWA_TEST_SWEBENCH_PYTHON")
		if python == "" {
			testenv.Skip(t, "TWA_TEST_SWEBENCH_PYTHON names no interpreter with the swebench package")
		}
		const load = `import sys; from swebench.harness.utils import get_predictions_from_file as load
row, = load(sys.argv[1], "unused", "test"); print(row["instance_id"], row["model_name_or_path"], row["model_patch"])`
		cmd := exec.Command(python, "-c", load, filepath.Join(dir, "out/twa/predictions.jsonl"))
		cmd.Env = user.Env
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "acme__calc-1 twa diff --git") {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func TestBenchDoesNotPayForABrokenEnvironment(t *testing.T) {
	for want, change := range map[string]func(*swebench.Instance){
		"no-such-runner: command not found": func(in *swebench.Instance) { in.TestCommand = "no-such-runner" },
		"has no commit":                     func(in *swebench.Instance) { in.Commit = "0123456" },
		"no clone of acme/other":            func(in *swebench.Instance) { in.Repo = "acme/other" },
		"test patch does not apply":         func(in *swebench.Instance) { in.TestPatch = "garbage" },
	} {
		dir, _ := upstreamFix(t, change)
		user, _ := userOf(t)
		user.Run(dir, "bench", "--instances", "instances.jsonl", "--repos", "host").Expect(0, "ENV", want, "environment failed")
	}
}

func TestBenchGradesTheSample(t *testing.T) {
	repos, environments := os.Getenv("TWA_TEST_REPOS"), os.Getenv("TWA_TEST_ENVIRONMENTS")
	if repos == "" || environments == "" {
		t.Skip("this takes minutes: set TWA_TEST_REPOS and TWA_TEST_ENVIRONMENTS to run it")
	}
	args := []string{"bench", "--instances", testenv.Data(t, "swebench-sample.jsonl"), "--repos", repos, "--environments", environments, "-j", "2"}
	run := clitest.NewUser(t).Run(t.TempDir(), append(args, "--predictions", "gold", "--predictions", "empty")...).Expect(0)
	gold, empty, _ := strings.Cut(run.Stdout, "\nempty\n")
	if strings.Count(gold, " PASS ") != 14 || strings.Count(empty, " FAIL ") != 14 {
		t.Error(run.Stdout)
	}
}

// imageForTwa makes an image in which the test binary runs as twa.
func imageForTwa(t *testing.T, user *clitest.User, contents isolatetest.Contents) string {
	contents.Programs = append(contents.Programs, user.Command("").Path) // for its libraries
	contents.Env = []string{user.Env[0]}
	return isolatetest.Image(t, contents)
}

var withPodman = []string{"bench", "--docker", "--docker-engine", "podman", "--out", "out", "--test-timeout", "10m"}

func TestBenchSolvesABundledTaskInAContainer(t *testing.T) {
	const task = "task_001_last_page"
	patch := testenv.Read(t, "../jobs/bench/tasks/testdata/"+task+".patch")
	user, server := benchUser(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.Inputs) == 1 {
			return running(`echo "in $PWD, key [$AGENT_API_KEY]"; ls`)
		}
		return submitting(running("git apply <<'END'\n" + patch + "END"))
	})
	image := imageForTwa(t, user, isolatetest.Contents{Pytest: true, Programs: []string{"git"}})
	dir := testenv.Dir(t, map[string]string{"agent.yaml": "agent:\n  system_template: prompt.j2\n", "prompt.j2": "A prompt from outside."})
	testenv.Write(t, user.Config("pricing.yaml"), string(modeltest.Anthropic)+": {input: 0, output: 0}")
	user.Run(dir, append(withPodman, task, "--docker-image", image, "--agent-config", "agent.yaml")...).Expect(0, allPass(1))

	second := server.Requests()[1]
	if seen := second.Last(); !strings.Contains(seen, "in /testbed, key []") || strings.Contains(seen, "gold_tests") || second.System != "A prompt from outside." {
		t.Errorf("under the prompt %q the agent saw:\n%s", second.System, seen)
	}
	if r := resultsIn(t, dir)[0]; !strings.Contains(r.TestOutput, "rootdir: /testbed") || r.Dollars() != 0 {
		t.Errorf("the tests must run in a container, and the user's prices apply: $%v\n%s", r.Dollars(), r.TestOutput)
	}
}

func TestBenchRunsAnInstanceInItsOwnImage(t *testing.T) {
	const image = "localhost/twa-test-instance"
	dir, in := upstreamFix(t, func(in *swebench.Instance) { in.Image = image })
	root := testenv.Dir(t, map[string]string{"root/.bashrc": "export WORD=yes\n"})
	testenv.Git(t, root, "clone", "--quiet", filepath.Join(dir, "host/acme/calc"), "testbed")
	testenv.Git(t, filepath.Join(root, "testbed"), "reset", "--hard", in.Commit)
	testenv.Write(t, filepath.Join(root, "testbed/untracked.txt"), "built into the image")
	user, server := benchUser(t, solvingInstance)
	imageForTwa(t, user, isolatetest.Contents{Name: image, Root: root, Programs: []string{"git"}})
	user.Run(dir, append(withPodman, "--instances", "instances.jsonl")...).Expect(0, allPass(1))
	expectCleanSolution(t, dir, server)
}

func TestBenchGivesTheGateAndTheEvalScriptWhatTheImageHas(t *testing.T) {
	const image = "localhost/twa-test-official"
	dir, in := upstreamFix(t, func(in *swebench.Instance) {
		in.Image, in.ProTag, in.TestCommand, in.LogParser = image, "any", "", "parse_log_pytest_v2"
		in.EvalScript = "set -uxo pipefail\ncd /app\necho t::new FAILED\ngit checkout " + in.Commit + " check.sh || exit\ngit apply - <<'END'\n" +
			in.TestPatch + "END\n: '>>>>> Start Test Output'\nbash check.sh\n: '>>>>> End Test Output'\n"
	})
	root := testenv.Dir(t, map[string]string{"root/.bashrc": "echo Welcome\nexport WORD=yes AGENT_MODEL=anthropic/from-bashrc\n"})
	testenv.Git(t, root, "clone", "--quiet", filepath.Join(dir, "host/acme/calc"), "app")
	testenv.Git(t, filepath.Join(root, "app"), "reset", "--hard", in.Commit)
	testenv.Git(t, filepath.Join(root, "app"), "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "Build")
	user, server := benchUser(t, solvingInstance)
	imageForTwa(t, user, isolatetest.Contents{Name: image, Root: root, Programs: []string{"git"}})
	user.Run(dir, append(withPodman, "--instances", "instances.jsonl")...).Expect(0, allPass(1))
	if model := server.Requests()[0].Get("model").Str; model != "from-bashrc" {
		t.Errorf("twa itself lacks the image's variables, and asked %s", model)
	}
}

func TestBenchDoesNotBuildItsImageUnderAnothersName(t *testing.T) {
	engine := filepath.Join(t.TempDir(), "engine")
	if err := os.WriteFile(engine, []byte("#!/bin/sh\ntest $1 = ps"), 0o755); err != nil { // it answers, and has no image
		t.Fatal(err)
	}
	for image, want := range map[string]string{"acme/env:1": "pull acme/env:1", "mine": "Building the default image as mine", "other": "or give --docker-image"} {
		clitest.NewUser(t).Run(t.TempDir(), "bench", "--predictions", "empty", "--docker", "--docker-engine", engine, "--docker-image", image).Expect(1, want)
	}
}

func TestBenchLeavesNoContainer(t *testing.T) {
	user := clitest.NewUser(t)
	image := isolatetest.Image(t, isolatetest.Contents{})
	args := append(withPodman, "--tasks", "tasks", "--docker-image", image, "--agent", "slow=sleep 600")
	await := func(containers int) {
		for deadline := time.Now().Add(2 * time.Minute); len(isolatetest.Containers(t, image)) != containers; time.Sleep(200 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("there are not %d containers", containers)
			}
		}
	}
	user.Run(trivialTasks(t, 1, nil), append(args, "--timeout", "1")...).Expect(0, "killed after")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		if left := isolatetest.Containers(t, image); len(left) > 0 {
			t.Fatalf("left behind: %v", left)
		}
		dir := trivialTasks(t, 1, nil)
		run := user.Start(dir, append(args[:len(args)-1:len(args)-1], "slow=echo up; sleep 600")...)
		for log := ""; log != "up\n"; time.Sleep(100 * time.Millisecond) {
			waitForFile(t, filepath.Join(dir, "out/slow/t000/1/agent.log"))
			log = testenv.Read(t, filepath.Join(dir, "out/slow/t000/1/agent.log"))
		}
		if err := run.Cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		run.Wait()
	}
	await(0) // after SIGKILL, the container has to notice by itself
}
