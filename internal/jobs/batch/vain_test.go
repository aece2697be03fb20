package batch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

func TestACheckThatCannotStartIsAnErrorAtNoCost(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3")
	testenv.Program(t, "make")
	checks := []string{
		"python3 -m absent_linter a0.txt", "python3 tools/absent.py", ".venv/bin/ruff check", "./plain.sh", "bash absent.sh", "make absent",
		"git absent", "! absent-grep bad a0.txt", `test -z "$(absent-fmt -l .)"`, "sh calls-absent.sh",
		"make all", "sh lint.sh", "cd absent && true", "! grep -E '(' lint.sh", "git grep -E -e '('", "python3 -S -c 'import absent_yaml'",
	}
	jobs := "defaults: {task: Mend a0.txt}\njobs:\n"
	for i, check := range checks {
		jobs += fmt.Sprintf("  - {id: j%d, verify: [%q, 'true']}\n", i, check)
	}
	p := newProject(t, map[string]string{
		"plain.sh": "true\n", "calls-absent.sh": "absent-tool\n", "Makefile": "all:\n\tabsent-tool .\n",
		"lint.sh": "python3 -S -m absent_linter\n", "requirements-dev.txt": "PyAbsent-YAML>=6\n",
	}, jobs, mend)
	p.batch("-j", "2").Expect(1, fmt.Sprint(len(checks), " error"))
	for _, result := range p.results() {
		expectAll(t, result.Reason, "cannot start")
	}
	p.expectCalls(0)
}

func TestAJobMayWriteTheProgramThatItsCheckRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), "jobs: [{id: a, task: Write a build script, verify: bash build.sh}]", inTurn(running("echo true > build.sh")))
	p.batch().Expect(0, "1 validated")
}

func TestAnImportThatNoManifestListsIsTheJobsToMend(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3")
	files := map[string]string{"a.py": "import utils\n", "requirements.txt": "docutils\n"}
	p := newProject(t, files, "jobs: [{id: a, task: Mend it, verify: python3 -S a.py}]", inTurn(running("echo > a.py")))
	p.batch().Expect(0, "1 validated")
}

func TestTheAgentDoesNotMakeUpATestThatTheUserHasNotCommitted(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), "jobs: [{id: a, task: Make the test pass, verify: bash test.sh}]", inTurn(running("echo > test.sh")))
	testenv.Write(t, filepath.Join(p.repo, "test.sh"), "grep mended a0.txt\n")
	p.batch().Expect(1, "needs test.sh, which is not committed")
	p.expectCalls(0)
}

func TestABatchStopsOnceWhenItsFirstJobsFailAlike(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(5), `
jobs:
  - for_each: {files: "*.txt"}
    task: Mend {item}
    verify: echo "no database for {item} after $RANDOM ms"; false
    max_iterations: 1
`, mend)
	p.batch().Expect(1, "3 failed, 2 unfinished", "the first 3 jobs failed in the same way", "no database")
	p.expectCalls(3)
	p.batch("--retry-failed").Expect(4, "5 failed")
}

func TestAForEachStopsThoughAnotherJobHasPassed(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(4), `
jobs:
  - {id: sound, task: Mend a0.txt, verify: grep mended a0.txt}
  - {for_each: {files: "*.txt"}, task: "Mend {item}", verify: echo no database; false, max_iterations: 1}
`, mend)
	p.batch("--sandbox=off").Expect(1, "1 validated, 3 failed, 1 unfinished", "the first 3 jobs of a for_each")
}

func TestDifferentChecksWithOneOutputFailAlike(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a0.txt": "broken\n", "suite": "echo no database; false\n"}, `
defaults: {task: Mend a0.txt, max_iterations: 1}
jobs: [{id: a, verify: sh suite one}, {id: b, verify: sh suite two}, {id: c, verify: sh suite three}, {id: d, verify: sh suite four}]
`, mend)
	p.batch().Expect(1, "3 failed, 1 unfinished")
}

func TestALimitOnCostNeedsAPrice(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), mendEach, mend)
	p.batch("--model", "anthropic/unheard-of", "--budget", "1").Expect(2, "no known price")
	p.batch("--escalate", "anthropic/unheard-of", "--budget", "1").Expect(2, "no known price")
	testenv.Write(t, p.jobs, mendEach+"    max_cost: 1\n    model: anthropic/unheard-of\n")
	p.batch().Expect(2, "jobs.yaml:9: model:", "no known price")
	p.expectCalls(0)
}

func TestChecksThatFailInTheUsersFolderDoNotAlreadyPass(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"t/old.sh": "true\n", "gone": "", ".gitattributes": "* filter=x\n"}, `
defaults: {task: Mend it}
jobs:
  - {id: edited, verify: bash t/old.sh}
  - {id: added, verify: "! ls t | grep new"}
  - {id: removed, verify: test -e gone}
  - {id: untouched, verify: "true"}
  - {id: pinned, verify: bash t/old.sh, commit: HEAD}
`, mend)
	filtered := filepath.Join(t.TempDir(), "filtered")
	testenv.Git(t, p.repo, "rm", "-q", "gone")
	testenv.Git(t, p.repo, "config", "filter.x.clean", "tee "+filtered)
	testenv.Write(t, filepath.Join(p.repo, "t/old.sh"), "! : \n")
	testenv.Write(t, filepath.Join(p.repo, "t/new.sh"), "")
	p.batch().Expect(1, "2 unchanged, 3 error", "without your uncommitted changes to gone, t/old.sh, t/new.sh", "but not with your uncommitted")
	if _, err := os.Stat(filtered); err == nil {
		t.Error("the repository's filter ran")
	}
	p.expectCalls(0)
}

func TestARetryReplacesNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	var p *project
	const name = "mend-a0-txt.patch"
	replies := inTurn(running("echo worse > a0.txt"), running("echo mended > a0.txt"))
	p = newProject(t, brokenFiles(1), mendEach+"    max_iterations: 1\n", func(request modeltest.Request) modeltest.Reply {
		testenv.Write(t, filepath.Join(p.out, name), "Mine.")
		return replies(request)
	})
	p.batch().Expect(4)
	for calls := 1; calls <= 2; calls++ { // the file is there before the retry, and then appears during it
		p.batch("--retry-failed").Expect(1, "would replace")
		if p.expectCalls(calls); p.read(name) != "Mine." {
			t.Fatal("the user's file was replaced")
		}
		if err := os.Remove(filepath.Join(p.out, name)); err != nil {
			t.Fatal(err)
		}
	}
	p.batch().Expect(0, "1 validated")
	p.expectCalls(2)
}

func TestAPatchCarriesNoSecretOfTheUsersFolder(t *testing.T) {
	t.Parallel()
	const private, public = "madeUp7Private9Value3xyz", "madeUp2Committed5Value8abc"
	var p *project
	p = newProject(t, map[string]string{".gitignore": ".env\n", "sample": public + "\n"}, `
defaults: {verify: test -e copy, max_iterations: 1}
jobs: [{id: leak, task: Copy the settings}, {id: own, task: Copy the sample}]
`, func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.Text(), "Copy the sample") {
			return running("cp sample copy")
		}
		return running("cp " + filepath.Join(p.repo, ".env") + " copy")
	})
	testenv.Write(t, filepath.Join(p.repo, ".env"), "API_TOKEN="+private+"\nTEST_TOKEN="+public+"\n")
	p.batch().Expect(4, "put a secret into a file", "own.patch")
	if strings.Contains(p.read("logs/leak/refused.diff"), private) {
		t.Error("the refused change is kept with its secret")
	}
}

func TestADescriptionGivesTheReasonAndTheEvidenceAsText(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"-n`.txt": "broken\n"}, `
jobs:
  - id: j
    for_each: {files: "*.txt"}
    task: "Mend <b>{item}\n\nA long prompt."
    verify: "! grep broken {item}"
`, inTurn(replace("-n`.txt", "broken", "mended", "It was \x1b[2Jbroken.\n```\n## Evidence")))
	p.batch("--branches").Expect(0, "1 validated")
	description := p.read("j-n-txt.md")
	expectAll(t, description, "# Mend \\<b>./-n\\`.txt\n", "It was broken.\n\\`\\`\\`\n\\## Evidence\n", "- `` -n`.txt ``",
		"a check fails:\n\n```console\n$ ! grep broken './-n`.txt'\nbroken\n[exit status 1]\n```")
	if all := description + testenv.Git(t, p.repo, "log", "twa/j-n-txt"); strings.Contains(all, "\x1b") || strings.Contains(all, "long prompt") {
		t.Errorf("got:\n%s", all)
	}
}
