package tools

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"twa/internal/agent"
	"twa/internal/base/testenv"
	"twa/internal/code/index"
	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/text/secret"
)

const (
	key    = "sk-test-0123456789abcdefghij"
	shapes = `import math

UNIT = 1


class Square:
    @property
    def area(self):
        return self.side + self.side

    def name(self):
        return "shape"


class Circle:
    def name(self):
        return "shape"
`
)

// bench is all the tools on a real workspace.
type bench struct {
	*Set
	t *testing.T
}

func newBench(t *testing.T, files map[string]string) bench {
	t.Helper()
	dir := testenv.Dir(t, files)
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	secrets := secret.New(key)
	sh, err := shell.New(shell.Options{Dir: dir, Secrets: secrets})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sh.Close() })
	set, err := New(Names(), Options{
		Workspace: ws, Shell: sh, Index: index.Open(dir, ""), Secrets: secrets,
		Savings: config.Savings{Outlines: true, Distill: true, Dedupe: true, TolerantEdits: true, Gate: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	return bench{set, t}
}

// reply runs the calls of one reply. Each is a tool's name, a space and its arguments.
func (b bench) reply(calls ...string) (results []agent.Result) {
	run := b.Batch()
	for _, call := range calls {
		name, args, _ := strings.Cut(call, " ")
		results = append(results, run(b.t.Context(), b.Resolve(model.Call{Name: name, Args: json.RawMessage(args)})))
	}
	return results
}

// ok makes a call that must succeed with a text that holds all of want.
func (b bench) ok(call string, want ...string) string {
	b.t.Helper()
	return b.expect(false, call, want)
}

// fails is ok for a call that must fail.
func (b bench) fails(call string, want ...string) string {
	b.t.Helper()
	return b.expect(true, call, want)
}

func (b bench) expect(isError bool, call string, want []string) string {
	b.t.Helper()
	result := b.reply(call)[0]
	if result.IsError != isError {
		b.t.Errorf("%s\nerror = %v: %s", call, result.IsError, result.Text)
	}
	for _, part := range want {
		if !strings.Contains(result.Text, part) {
			b.t.Errorf("%s\nlacks %q:\n%s", call, part, result.Text)
		}
	}
	return result.Text
}

func (b bench) path(name string) string { return filepath.Join(b.Workspace.Root(), name) }

func (b bench) holds(name, want string) {
	b.t.Helper()
	if got := testenv.Read(b.t, b.path(name)); got != want {
		b.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSpecs(t *testing.T) {
	specs, err := json.MarshalIndent(newBench(t, nil).Specs(), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, "specs.json", string(specs)+"\n")
}

func TestWhatAFailureHoldsBack(t *testing.T) {
	const (
		edit    = `smart_editor {"path":"a","old":"1","new":"2"}`
		badEdit = `smart_editor {"path":"a","old":"nowhere","new":"2"}`
		idle    = `smart_editor {"path":"a","old":"2","new":"2"}`
		read    = `smart_reader {"path":"a"}`
		check   = `bash {"command":"test $(cat a) = 2"}`
		submit  = `submit {"explanation":"done"}`
	)
	for name, test := range map[string]struct {
		calls []string
		want  string // + ran well, - ran and failed, 0 did not run
	}{
		"all goes well":              {[]string{edit, check, submit}, "+++"},
		"a failed edit":              {[]string{badEdit, edit, read, check, submit}, "-++00"},
		"an idle edit alone":         {[]string{idle, submit}, "-0"},
		"an idle edit after another": {[]string{edit, idle, check, submit}, "+-++"},
		"an idle edit before one":    {[]string{idle, edit, check, submit}, "-+++"},
		"an invalid edit":            {[]string{`smart_editor {"path":"a"}`, check, submit}, "000"},
		"a failed command":           {[]string{check, edit, `bash {"command":"true"}`, submit}, "-++0"},
		"a check that passes later":  {[]string{check, edit, check, submit}, "-+++"},
		"a search that finds none":   {[]string{`bash {"command":"grep x a"}`, submit}, "++"},
		"a failure before a pipe":    {[]string{`bash {"command":"false | tail"}`, submit}, "-0"},
		"a failed lookup":            {[]string{`smart_reader {"path":"b"}`, submit}, "-+"},
		"a tool that does not exist": {[]string{`run_tests {}`, edit, submit}, "0+0"},
	} {
		t.Run(name, func(t *testing.T) {
			got := ""
			for _, result := range newBench(t, map[string]string{"a": "1\n"}).reply(test.calls...) {
				switch {
				case result.Outcome.NotRun:
					got += "0"
				case result.IsError:
					got += "-"
				default:
					got += "+"
				}
			}
			equal(t, got, test.want)
		})
	}
}

func TestABrokenCallDoesNotRun(t *testing.T) {
	b := newBench(t, nil)
	result := b.Batch()(t.Context(), model.Call{Name: "submit", Args: []byte("{}"), Broken: "it was cut off"})
	if result.End != nil || !result.IsError || !strings.Contains(result.Text, "it was cut off") {
		t.Errorf("result = %+v", result)
	}
}

func TestArguments(t *testing.T) {
	b := newBench(t, map[string]string{"a": "one\ntwo\nthree\n"})
	b.ok(`smart_reader {"path":"a","start_line":"2","end_line":2.0,"focus_line":null,"summary":"x","extra":0}`, "a:2-2 of 3\ntwo")
	b.ok(`grep {"pattern":"TWO","ignore_case":"True","path":"","include":"","context_lines":0}`, "2:two")
	b.ok(`bash {"command":"echo hi","timeout":0,"description":"x","security_risk":"LOW"}`, "hi")
	b.fails(`bash {"command":"pwd","cwd":"/"}`, `unknown parameter "cwd"`, "command, timeout")
	b.fails(`bash {"command":"pwd","timeout":"soon"}`, "timeout must be a number")
	b.fails(`bash {"command":["ls"]}`, "command must be a string")
	b.fails(`bash {}`, "command is required")
}

func TestAliases(t *testing.T) {
	b := newBench(t, map[string]string{"a b": "one\n", "c": "two\n"})
	b.ok(`cat {"path":"a b"}`, "one")
	b.ok(`cat {"command":"cat c"}`, "two")
	b.ok(`read_files {"paths":["a b","c"]}`, "one", "two")
	b.ok(`write_file {"path":"c","content":"three\n"}`)
	b.ok(`edit_file {"file_path":"c","old_string":"three","new_string":"four"}`)
	b.ok(`run_command {"command":"cat c"}`, "four")
	for _, name := range []string{"read", "read_file", "view_file", "view"} {
		b.Forget()
		b.ok(name+` {"path":"c"}`, "four")
	}
}

func TestCommands(t *testing.T) {
	b := newBench(t, nil)
	equal(t, b.ok(`bash {"command":"true"}`), "$ true\n(no output)")
	equal(t, b.fails(`bash {"command":"echo no >&2\nexit 7"}`), "$ echo no >&2…\nno\n[exit status 7]")
	b.fails(`bash {"command":"echo begun; sleep 60","timeout":1}`, "begun", "timed out")
	b.ok(`bash {"command":"sleep 60 & echo ok"}`, "ok", "still running in the background")

	b.ok(`bash {"command":"seq 100 200"}`, "150")
	b.ok(`bash {"command":"seq 100 200"}`, "the same output as before")

	long := b.fails(`bash {"command":"seq -f 'step %g ok' 10000; echo 'ERROR: the disk is full'; seq -f 'step %g ok' 10000; false"}`,
		"the disk is full", "[exit status 1]")
	_, file, _ := strings.Cut(long, "[whole output: ")
	file, _, _ = strings.Cut(file, "]")
	if lines := strings.Count(testenv.Read(t, file), "\n"); len(long) > 6000 || lines != 20_001 {
		t.Errorf("%d bytes sent, %d lines kept", len(long), lines)
	}

	b.ok(`bash_session {"command":"mkdir d; cd d; export X=kept"}`)
	b.ok(`bash_session {"command":"echo $X ${PWD##*/}"}`, "kept d")
	b.fails(`bash_session {"command":"exit 3"}`, "the shell ended", "without its variables")
}

func TestATimeoutAlwaysApplies(t *testing.T) {
	for seconds, want := range map[int]time.Duration{90: 90 * time.Second, 120_000: time.Hour, math.MaxInt: time.Hour} {
		if got := commandTimeout(seconds); got != want {
			t.Errorf("%d seconds give %v, want %v", seconds, got, want)
		}
	}
}

func TestSecretsStayHiddenAndWhole(t *testing.T) {
	text := "KEY=" + key + "\nMODE=a\n"
	b := newBench(t, map[string]string{"keys": text})
	b.Blind = true
	for _, call := range []string{`smart_reader {"path":"keys"}`, `grep {"pattern":"KEY"}`, `bash {"command":"cat keys"}`} {
		b.ok(call, "KEY="+secret.Placeholder)
	}
	b.fails(`smart_editor {"path":"keys","new":"OTHER=[secret]\nMODE=b\n"}`, "hidden value")
	b.fails(`smart_editor {"path":".env","new":"KEY=[secret]\n"}`, "hidden value")
	b.fails(`bash {"command":"echo KEY=[secret] >keys"}`, "hidden value")
	b.holds("keys", text)
	b.ok(`smart_editor {"path":"keys","old":"KEY=[secret]\nMODE=a","new":"MODE=b\nKEY=[secret]"}`, "Edited")
	b.holds("keys", "MODE=b\nKEY="+key+"\n")
}
