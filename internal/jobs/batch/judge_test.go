package batch_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/jobs/batch"
	"twa/internal/model/modeltest"
)

func TestOnlyAPatchThatPassesByItselfIsValidated(t *testing.T) {
	t.Parallel()
	const check, mends, busywork = "verify: bash check.sh", "echo mended > a.txt", "echo other > a.txt; "
	cases := []struct {
		id, job, work string
		status        batch.Status
		reason        string
	}{
		{"nothing", check, "touch local.cfg", batch.Failed, "changed no file"},
		{"ignored", check, busywork + "touch local.cfg", batch.Failed, "exit status 1"},
		{"excluded", check, busywork + "mkdir .git/info; echo stub > .git/info/exclude; touch stub", batch.Failed, "exit status 1"},
		{"product", check, busywork + "touch stub.so", batch.Failed, "exit status 1"},
		{"check", check, "echo true > check.sh", batch.Failed, "changed its own checks, which `paths` does not list: check.sh"},
		{"to-pass", check + ", task: Make check.sh pass in to-pass.", "echo true > check.sh", batch.Failed, "its own checks"},
		{"about-check", check + ", task: Correct check.sh in about-check.", "echo true > check.sh", batch.Validated, ""},
		{"allowed-check", check + ", paths: check.sh", "echo true > check.sh", batch.Validated, ""},
		{"committed", check + ", paths: a.txt", mends + "; touch stray; git add .; git -c user.name=a -c user.email=a@b commit -qm x", batch.Failed, "outside its scope: stray"},
		{"generated", "setup: cp a.txt made, verify: grep -q mended made", "echo mended > made", batch.Failed, "changed what set-up wrote"},
		{"regenerated", "setup: cp a.txt made, verify: grep -q mended made", mends, batch.Validated, ""},
		{"breaks-setup", check + ", setup: test -f a.txt", "rm a.txt; touch stub", batch.Failed, "setup: `test -f a.txt`"},
		{"lines", `verify: "bash check.sh | cat\necho done"`, busywork, batch.Failed, "exit status 1"},
		{"lines-pass", `verify: "! grep broken a.txt | grep .\ngrep none a.txt | wc -l\nbash check.sh"`, mends, batch.Validated, ""},
		{"search", "verify: cat a.txt | grep mended", busywork, batch.Failed, "exit status 1"},
		{"writing-check", "verify: echo ran >> b.txt; bash check.sh, paths: a.txt", mends, batch.Validated, ""},
		{"idle-guard", check + ", guard: true", "true", batch.Failed, "exit status 1"},
	}
	jobs := "defaults: {max_iterations: 1}\njobs:\n"
	for _, c := range cases {
		if !strings.Contains(c.job, "task:") {
			c.job += ", task: Mend it in " + c.id + "."
		}
		jobs += fmt.Sprintf("  - {id: %s, %s}\n", c.id, c.job)
	}
	p := newProject(t, map[string]string{
		"a.txt": "broken\n", "b.txt": "", ".gitignore": "local.cfg\n",
		"check.sh": "grep -q mended a.txt || test -e local.cfg -o -e stub -o -e stub.so\n",
	}, jobs, func(request modeltest.Request) modeltest.Reply {
		for _, c := range cases {
			if strings.Contains(request.Text(), " in "+c.id+".") {
				return running(c.work)
			}
		}
		return modeltest.Reply{Status: 400}
	})
	p.batch("-j", "2").Expect(4, "allowed-check.patch; changes its checks: check.sh")
	for i, got := range p.results() {
		if c := cases[i]; got.Status != c.status || !strings.Contains(got.Reason, c.reason) || got.Calls != 1 {
			t.Errorf("%s is %s after %d calls (%s), want %s (%s)", c.id, got.Status, got.Calls, got.Reason, c.status, c.reason)
		}
	}
	expectAll(t, p.read("about-check.md"), "does not weaken them: `check.sh`")
}

func TestAPatchFitsWhereGitConvertsLineEndings(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitattributes": "a.txt text eol=crlf\n", "a.txt": "broken\r\n", "b.txt": "broken\r\n"}, mendEach, mend)
	p.batch("--branches").Expect(0, "2 validated")
	testenv.Git(t, p.repo, "apply", "--index", filepath.Join(p.out, "mend-a-txt.patch"), filepath.Join(p.out, "mend-b-txt.patch"))
	if got := testenv.Read(t, filepath.Join(p.repo, "a.txt")) + testenv.Read(t, filepath.Join(p.repo, "b.txt")); got != "mended\r\nmended\r\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestAJobReplacesNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), "jobs: [{id: README, task: Mend a0.txt, verify: grep -q mended a0.txt}]", mend)
	testenv.Write(t, filepath.Join(p.out, "README.md"), "Mine.")
	p.batch().Expect(1, "jobs.yaml:1: id: the job would replace")
	p.expectCalls(0)
}
