package jobfile

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func sampleRepo(t *testing.T) string {
	return testenv.Repo(t, map[string]string{
		"a.py": "", "a_b.py": "", "pkg/__init__.py": "", "pkg/x y.py": "", "pkg/x-y.py": "", "cmd/tool/main.go": "", "docs/index.md": "",
	})
}

func load(t *testing.T, repo, text string) ([]Job, error) {
	t.Helper()
	t.Chdir(repo)
	testenv.Write(t, "jobs.yaml", text)
	return Load(t.Context(), "jobs.yaml", Options{Cache: t.TempDir()})
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	repo := sampleRepo(t)
	const job = "jobs:\n  - id: a\n    task: t\n    verify: v\n"
	for text, want := range map[string]string{
		"":                                        "jobs.yaml:1: no jobs",
		"job: []":                                 `jobs.yaml:1: job: unknown key; did you mean "jobs"?`,
		"jobs:\n  - id: a\n    task: t\n":         "jobs.yaml:2: jobs: the job has no verify",
		"jobs:\n  - task: t\n    verify: v\n":     "jobs.yaml:2: jobs: the job has no id",
		"jobs:\n  - id: a\n\ttask: t\n":           "jobs.yaml:3: indented with a tab",
		"jobs: [{id: ../a, task: t, verify: v}]":  `jobs.yaml:1: id: "../a" cannot name a file`,
		job + "  - {id: A, task: t, verify: v}":   `jobs.yaml:5: id: "A" is also the id of the job on line 2`,
		job + "    task: again":                   "jobs.yaml:5: task: already set on line 3",
		job + "    max_iterations: 0":             "jobs.yaml:5: max_iterations: must be at least 1",
		job + "    max_cost: lots":                "jobs.yaml:5: max_cost: expected a number",
		job + "    setup: ! make":                 "jobs.yaml:5: setup: a value that starts with ! needs quotes",
		job + "    paths:\n      - a\n      - /b": `jobs.yaml:7: paths: "/b" must be relative`,
		job + `    setup: echo "a`:                "jobs.yaml:5: setup: `echo \"a` is not valid bash",
		job + "    setup: echo ${a b} {item}\n    for_each: {items: a}": "jobs.yaml:5: setup: `echo ${a b} {item}` is not valid bash",
		job + "    setup: '# later'":                                    "jobs.yaml:5: setup: `# later` is only a comment",
		job + "    setup: git show HEAD^{tree} '{a}' {itme}/b":          "jobs.yaml:5: setup: `git show HEAD^{tree} '{a}' {itme}/b` uses {itme}, which has no value",
		job + "    paths: '{item}'\n    for_each: {items: /a}":          `jobs.yaml:5: paths: the item "/a" must be relative`,
		job + "    paths: geo.py, tests/":                               `jobs.yaml:5: paths: "geo.py, tests/" would be taken as one name`,
		job + "    paths: geo.py tests/":                                `jobs.yaml:5: paths: "geo.py tests/" would be taken as one name`,
		job + "    for_each:\n      items: a,b":                         `jobs.yaml:6: items: "a,b" would be taken as one name`,
		job + "    paths: []":                                           "jobs.yaml:5: paths: the list is empty",
		job + "    paths: '{item}'":                                     "jobs.yaml:2: jobs: the job uses {item}, but has no for_each",
		job + "    commit: nonesuch":                                    "jobs.yaml:5: commit: " + repo + " has no commit nonesuch",
		job + "    repo: nowhere":                                       "jobs.yaml:5: repo: open ",
		job + "    runbook: flakey":                                     `jobs.yaml:5: runbook: "flakey" is not one of flaky, lint, migration`,
		job + "    runbook: flaky":                                      "jobs.yaml:2: jobs: the job needs a value for test",
		job + "    with: {tset: x}":                                     "jobs.yaml:5: with: nothing in the job uses {tset}",
		job + "    for_each: {files: '*.py'}":                           "jobs.yaml:5: for_each: nothing in the job uses {item}",
		job + "    for_each: '*.py'":                                    "jobs.yaml:5: for_each: expected one of files:",
		job + "    setup: ls {item}\n    for_each: {files: '*.rs'}":     "jobs.yaml:6: for_each: no file of commit",
		"defaults:\n  guard: maybe\n" + job:                             "jobs.yaml:2: guard: expected true or false",
	} {
		if _, err := load(t, repo, text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAJobBeatsItsRunbookAndThatTheDefaults(t *testing.T) {
	repo := sampleRepo(t)
	testenv.Write(t, filepath.Join(repo, "mine.yaml"), "with: {what: , how: well}\ntask: Do {what} {how}, ${how} {else}\nmax_iterations: 3\nmodel: b\n")
	jobs, err := load(t, repo, "\ufeffdefaults: {verify: v, max_iterations: 2, model: a}\r\njobs:\r\n  - {id: 7, runbook: mine.yaml, with: {what: it}, model: c}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	job := jobs[0]
	if job.ID != "7" || job.Task != "Do it well, ${how} {else}" || job.Verify[0] != "v" || job.MaxIterations != 3 || job.Model != "c" || job.Repo != repo {
		t.Errorf("got %+v", job)
	}
}

func TestForEach(t *testing.T) {
	repo := sampleRepo(t)
	for source, want := range map[string][]string{
		`{files: "*.py"}`:                  {"fix-a-py", "fix-a_b-py"},
		`{files: "**/*.py", exclude: pkg}`: {"fix-a-py", "fix-a_b-py"},
		`{files: "pkg/x*"}`:                {"fix-pkg-x-y-py-", "fix-pkg-x-y-py-"},
		`{files: "{a,a_b}.py"}`:            {"fix-a-py", "fix-a_b-py"},
		`{files: "pkg/x y.py"}`:            {"fix-pkg-x-y-py"},
		`{items: ["a, b"]}`:                {"fix-a-b"},
		`{packages: "**"}`:                 {"fix-cmd-tool", "fix-pkg"},
		`{items: [b, a, b, .]}`:            {"fix-b", "fix-a", "fix-root"},
	} {
		jobs, err := load(t, repo, "jobs: [{id: fix, task: 'Fix {item}', verify: v, for_each: "+source+"}]")
		if err != nil || len(jobs) != len(want) {
			t.Fatalf("%s: %d jobs, %v", source, len(jobs), err)
		}
		for i, job := range jobs {
			if !strings.HasPrefix(job.ID, want[i]) {
				t.Errorf("%s: got %s, want %s", source, job.ID, want[i])
			}
		}
	}
}

func TestAnItemIsOneWordInAnyQuotes(t *testing.T) {
	const name = `it's "a" $(echo b) ` + "`echo c` \\ * {item}"
	v := values{item: name, "show": "printf %s {item}"}
	for _, template := range []string{
		"printf %s {item}", `printf %s "{item}"`, "printf %s '{{item}}'", `printf %s "$(printf %s {item})"`, "# it's\nprintf %s {item}", "{show}",
		"cat <<END | tr -d '\\n'\n{item}\nEND",
	} {
		if got, err := exec.Command("bash", "-c", v.command(template)).Output(); string(got) != name {
			t.Errorf("%s printed %q, %v", v.command(template), got, err)
		}
	}
}

func TestAllows(t *testing.T) {
	job := Job{Paths: []string{"./src/", "*.md", "**/test_*.py", values{item: "app/[id].js"}.glob("{item}")}}
	for name, want := range map[string]bool{
		"src/a/b.c": true, "README.md": true, "a/test_b.py": true, "app/[id].js": true,
		"srcs/a.c": false, "docs/a.md": false, "app/i.js": false,
	} {
		if job.Allows(name) != want {
			t.Errorf("Allows(%q) is not %v", name, want)
		}
	}
}

func TestARepositoryByURL(t *testing.T) {
	repo := sampleRepo(t)
	jobs, err := load(t, t.TempDir(), "jobs: [{task: 'Fix {item}', verify: v, for_each: {files: a.py}, repo: 'file://"+repo+"'}]")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := []string{jobs[0].ID, jobs[0].Commit}, []string{"a-py", strings.TrimSpace(testenv.Git(t, repo, "rev-parse", "HEAD"))}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATextThatNeedsQuotesIsRefusedWithAHint(t *testing.T) {
	repo := sampleRepo(t)
	const cut, colon = "YAML takes the # for a comment", "needs quotes"
	for text, want := range map[string]string{
		"task: Fix bug #12, where area adds":                             "jobs.yaml:4: task: " + cut,
		"task: Fix the bug\n      that #12 describes":                    cut,
		"task: t\n    setup:\n      - a\n      - b #c":                   "jobs.yaml:7: setup: " + cut,
		"task: Fix {it}\n    with:\n      it: bug #12":                   "jobs.yaml:6: it: " + cut,
		"task: t {item}\n    for_each:\n      items:\n        - bug #12": cut,
		"task: Fix: the thing":                                           "jobs.yaml:4: a value with a colon",
		"task: Fix this:\n    guard: true":                               colon,
		"task: t\n    setup: echo a: b":                                  "jobs.yaml:5: a value with a colon",
		"task: 'Fix bug #12' #soon":                                      "",
		"task: Fix bug#12 # soon":                                        "",
		"task: Fix the\n      bug\n    #guard: true":                     "",
		"task: Fix\n\n#guard: true\n    reruns: 2 #twice":                "",
		"task: |\n      Fix bug #12: soon\n    #guard: true":             "",
	} {
		_, err := load(t, repo, "jobs:\n  - id: a\n    verify: v\n    "+text+"\n")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}
