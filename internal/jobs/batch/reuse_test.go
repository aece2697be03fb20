package batch_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/jobs/isolate/isolatetest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// bySed mends a job's file with a command, in which FILE stands for its name.
func bySed(command string) func(modeltest.Request) modeltest.Reply {
	return func(request modeltest.Request) modeltest.Reply {
		return running(strings.ReplaceAll(command, "FILE", fileOf(request)))
	}
}

const sed = "sed -i s/broken/mended/ FILE"

func TestOneJobsCommandServesTheRest(t *testing.T) {
	t.Parallel()
	files := brokenFiles(4)
	files["it's $(a) b.txt"] = "also broken\n"
	p := newProject(t, files, mendEach, bySed(`cd "$PWD" && `+sed))
	p.batch("-j", "3", "--branches").Expect(0, "5 validated; 1 model call", "made by the steps of mend-a")
	expectAll(t, p.model.Requests()[0].Text(), "one command")
	last := p.results()[4]
	expectAll(t, p.read(last.Patch), "+also mended")
	expectAll(t, p.read(last.Description), "No model was called: this repeats the steps of mend-a", `sed -i s/broken/mended/ 'it'\''s $(a) b.txt'`)
	expectAll(t, testenv.Git(t, p.repo, "log", "-1", last.Branch), "repeats the steps of mend-a")
	if last.Calls != 0 || !strings.HasPrefix(last.Origin, "the steps of mend-a") {
		t.Errorf("%+v", last)
	}
}

func TestAModelGetsOnlyWhatTheKnownStepsLeaveFailing(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.txt": "old\n", "b.txt": "older\n", "c.txt": "old\n", "d.txt": "old\nolder\n"}
	p := newProject(t, files, `
jobs:
  - for_each: {files: "*.txt"}
    task: Mend {item}
    verify: "! grep old {item}"
`, inTurn(running("sed -i 's/^old$/new/' a.txt"), running("grep -qx older b.txt && sed -i s/older/newer/ b.txt")))
	p.batch().Expect(0, "4 validated; 2 model calls", "d-txt.patch; made by the steps of a-txt and b-txt")
	expectAll(t, p.read("d-txt.patch"), "+new\n+newer\n")
}

func TestAHeaderIsReusedThoughItNamesTheFirstLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(2), mendEach, bySed("sed -i '1i mended' FILE"))
	p.batch().Expect(0, "2 validated; 1 model call")
}

func editing(args map[string]any) modeltest.Reply { return modeltest.Use("smart_editor", args) }

func TestOneJobsReplacementsServeFilesThatHaveOnlySomeOfTheirTexts(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.txt": "a broken, bent thing\n", "b.txt": "broken\r\nbroken\r\n", "c.txt": "bent\n"}
	first := editing(map[string]any{"path": "a.txt", "command": "replace_all", "old": "broken", "new": "mended"}).
		And("edit_file", map[string]any{"file_path": "a.txt", "replace_all": true, "old_string": "bent", "new_string": "mended"})
	p := newProject(t, files, mendEach, inTurn(first.And("submit", nil)))
	p.batch().Expect(0, "3 validated; 1 model call", "mend-c-txt.patch; made by the steps of mend-a-txt")
	expectAll(t, p.read("mend-b-txt.patch"), "+mended\r\n+mended\r\n")
}

func TestARenameIsReusedWhereItIsSureOfEveryPlace(t *testing.T) {
	t.Parallel()
	const source = "def load():\n    return 1\n\n\nprint(load())\n"
	rename := func(request modeltest.Request) modeltest.Reply {
		name := regexp.MustCompile(`Rename in (\S+)`).FindStringSubmatch(request.Text())[1]
		if name == "c.py" {
			return running("sed -i s/load/fetch/ c.py")
		}
		if strings.Contains(request.Text(), "Unsure of these") { // those of the other files
			return modeltest.Use("submit", nil)
		}
		return editing(map[string]any{"path": name + "::load", "command": "rename", "new": "fetch"})
	}
	files := map[string]string{"a.py": source, "b.py": source + "print(load)  # load it\n"}
	files["c.py"] = source + "__import__('c').load()\n"
	p := newProject(t, files, `
jobs:
  - for_each: {files: "*.py"}
    task: Rename in {item}
    verify: grep -q "def fetch" {item}
`, rename)
	p.batch().Expect(0, "3 validated; 3 model calls", "b-py.patch; made by the steps of a-py")
	expectAll(t, p.read("b-py.patch"), "+print(fetch())\n+print(fetch)  # load it\n")
	expectAll(t, p.read("c-py.patch"), "+__import__('c').fetch()\n")
}

func TestTheFixersFinishWhatReusedStepsLeave(t *testing.T) {
	t.Parallel()
	files := map[string]string{"go.mod": "module m\n", "a.go": "package m\n\nvar a = 1 // broken\n", "b.go": "package m\nvar b=2 // broken\n"}
	p := newProject(t, files, `
jobs:
  - for_each: {files: "*.go"}
    task: Tidy {item}
    verify: ["! grep broken {item}", "grep ' = ' {item}"]
`, inTurn(running("sed -i s/broken/mended/ a.go")))
	p.batch().Expect(0, "2 validated; 1 model call", "made by the steps of a-go, and then gofmt")
	expectAll(t, p.read("b-go.patch"), "+var b = 2 // mended\n")
}

func TestTheProjectsFixersComeBeforeAModel(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"go.mod": "module m\n", "a.go": "package m\nvar a=1\n", "b.go": "package m\nvar b=2 // broken\n"}, `
jobs:
  - for_each: {files: "*.go"}
    task: Tidy {item}
    verify: ["! grep broken {item}", "grep ' = ' {item}"]
`, inTurn(replace("b.go", "b=2 // broken", "b = 2", "Tidied.")))
	p.batch().Expect(0, "2 validated; 1 model call", "a-go.patch; made by gofmt")
	expectAll(t, p.read("a-go.patch"), "+var a = 1\n")
	expectAll(t, p.read("b-go.patch"), " package m\n-var b=2 // broken\n+var b = 2\n")
}

func TestStepsThatDoNotCarryOverAreNotReused(t *testing.T) {
	t.Parallel()
	byHand := editing(map[string]any{"path": "a.txt", "old": "first", "new": "first, fixed"})
	for name, c := range map[string]struct {
		job, flag string
		first     modeltest.Reply
	}{
		"a guard":          {job: "    guard: true\n", first: running("sed -i s/broken/mended/ a.txt")},
		"--no-reuse":       {flag: "--no-reuse", first: running("sed -i s/broken/mended/ a.txt")},
		"plain edits":      {first: replace("a.txt", "broken", "mended", "By hand.")},
		"a whole new text": {first: running("cat > a.txt <<END\nfirst file\nmended\nEND")},
		"a line's number":  {first: running("sed -i '2s/.*/mended/' a.txt")},
		"an edit by hand":  {first: byHand.And("bash", map[string]any{"command": "sed -i s/broken/mended/ a.txt"}).And("submit", nil)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{"a.txt": "first file\nbroken\n", "b.txt": "second file\nbroken\n"}
			p := newProject(t, files, mendEach+c.job, inTurn(c.first, replace("b.txt", "broken", "mended", "By hand.")))
			p.batch(strings.Fields(c.flag)...).Expect(0, "2 validated; 2 model calls")
			expectAll(t, p.read("mend-b-txt.patch"), " second file\n-broken\n+mended\n")
		})
	}
}

func TestReuseOutlivesTheProcessAndTheBudget(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.txt": "broken\n", "b.txt": "other\n", "c.txt": "broken\n"}, mendEach, func(r modeltest.Request) modeltest.Reply {
		reply := bySed(sed)(r)
		reply.Usage = &model.Usage{Output: 200}
		return reply
	})
	testenv.Write(t, p.Config("pricing.yaml"), string(modeltest.Anthropic)+": {input: 0, output: 100}\n")
	for range 2 {
		p.batch("--budget", "0.025").Expect(3, "2 validated, 1 unfinished; 1 model call")
		if err := os.Remove(filepath.Join(p.out, "mend-c-txt.patch")); err != nil { // which starts it over
			t.Fatal(err)
		}
	}
}

func TestStepsAreReusedInAContainer(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(2), mendEach, bySed(`read -r word < /testbed/FILE; echo "mended in $PWD, was $word" > /testbed/FILE`))
	image := isolatetest.Image(t, isolatetest.Contents{Programs: []string{p.Command("").Path}, Env: p.Env[:1]})
	p.batch("--docker", "--docker-engine", "podman", "--docker-image", image).Expect(0, "2 validated; 1 model call")
	expectAll(t, p.read("mend-a1-txt.patch"), "+mended in /testbed, was broken\n")
}

func TestCombineMergesWhatFitsAndNamesTheRest(t *testing.T) {
	t.Parallel()
	work := map[string]string{
		"top": "sed -i s/one/ONE/ f", "near": "sed -i s/three/THREE/ f", "same": "sed -i s/one/ONE/ f", "clash": "sed -i s/one/Uno/ f",
		"breaks": "rm needed", "last": `printf '\0' > new.bin`,
	}
	p := newProject(t, map[string]string{"f": "one\ntwo\nthree\n", "needed": "x\n"}, `
jobs:
  - {id: top, task: Do top, verify: [grep -q ONE f, test -e needed]}
  - {id: near, task: Do near, verify: grep -q THREE f}
  - {id: same, task: Do same, verify: grep -q ONE f}
  - {id: clash, task: Do clash, verify: grep -q Uno f}
  - {id: breaks, task: Do breaks, verify: test ! -e needed}
  - {id: last, task: Do last, verify: test -e new.bin}
  - {id: idle, task: Do idle, verify: "true"}
`, func(request modeltest.Request) modeltest.Reply {
		return running(work[regexp.MustCompile(`Do (\w+)\n`).FindStringSubmatch(request.Text())[1]])
	})
	for range 2 {
		p.batch("--combine", "--branches", "-j", "2").Expect(4, "combined.patch, twa/combined; 4 jobs, checked together", "conflicts with top, near, same")
	}
	results := p.results()
	expectAll(t, results[3].Conflict, "conflicts with top")
	expectAll(t, results[4].Conflict, "fails together with the jobs before it: `test -e needed`")
	expectAll(t, p.read("combined.md"), "- `near`: Done.", "Left out:\n\n- `breaks` fails together", "- `clash` conflicts", "grep -q THREE f")
	testenv.Git(t, p.repo, "apply", "--index", filepath.Join(p.out, "combined.patch"))
	if got := testenv.Read(t, filepath.Join(p.repo, "f")); got != "ONE\ntwo\nTHREE\n" || testenv.Git(t, p.repo, "diff", "twa/combined") != "" {
		t.Errorf("the patch gives %q, or the branch differs from it", got)
	}
	p.expectCalls(6)
}

func TestALargerCombinationGetsABranchOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(2), strings.Replace(mendEach, "*.txt", "a0.txt", 1), mend)
	p.batch("--combine", "--branches").Expect(0, "twa/combined; 1 job,")
	testenv.Write(t, p.jobs, mendEach)
	p.batch("--combine", "--branches").Expect(0, "twa/combined-", "2 jobs, checked together")
	testenv.Write(t, p.jobs, "jobs: [{id: Combined, task: t, verify: v}]")
	p.batch("--combine").Expect(2, "--combine needs this name")
}

func TestJobsThatCouldAllRunAtOnceStillPayOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(3), mendEach, bySed(sed))
	p.batch("-j", "8").Expect(0, "3 validated; 1 model call")
}

func TestStepsThatMissTheItemDoNotValidateIt(t *testing.T) {
	t.Parallel()
	files := map[string]string{"d/a.txt": "broken\n", "d/b.txt": "broken\n"}
	p := newProject(t, files, `jobs: [{for_each: {files: "d/*"}, task: "Mend {item}", verify: test -e noted}]`,
		inTurn(running("touch noted; cd d; sed -i s/broken/mended/ a.txt"), running("touch noted; echo mended > d/b.txt")))
	p.batch().Expect(0, "2 validated; 2 model calls")
}

func TestTheFixersRunInAContainer(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"go.mod": "module m\n", "a.go": "package m; var a=1\n"}, `
jobs:
  - for_each: {files: "*.go"}
    task: Tidy {item}
    verify: '[[ $(< {item}) == *"a = 1" ]]'
`, mend)
	image := isolatetest.Image(t, isolatetest.Contents{Programs: []string{p.Command("").Path}, Env: p.Env[:1]})
	p.batch("--docker", "--docker-engine", "podman", "--docker-image", image).Expect(0, "1 validated; 0 model calls", "made by gofmt")
}

func TestStepsServeItemsThatTheModelSpelledWithoutTheirDot(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.txt": "broken\n", "a.txt.txt": "broken\n", "-n.txt": "broken\n"},
		strings.Replace(mendEach, `files: "*.txt"`, "items: [./a.txt, ./a.txt.txt, ./-n.txt]", 1),
		inTurn(running("sed -i s/broken/mended/ a.txt")))
	p.batch().Expect(0, "3 validated; 1 model call")
}
