package cli

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/term"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

func TestBusyFlags(t *testing.T) {
	user, dir := clitest.NewUser(t, "LANG=zh_CN.UTF-8"), testenv.Dir(t, map[string]string{
		"cut.jsonl":  `{"question":"Whole?","trajectory":"Action 1: Finish[yes]"}` + "\n" + `{"question":"Cu`,
		"empty.json": `[{"question":"Steps?","trajectory":""}]`,
	})
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"", exit.Done, "最终答案"},
		{"--lang en --model qwen-max --loop --once", exit.Done, "Model: Qwen-Max"},
		{"--language=en --index -10", exit.Done, "Question: Which sea"},
		{"--list", exit.Done, "8  Balances do not add up to zero\n"},
		{"--color always", exit.Done, "\x1b[35m="},
		{"--config gone.json", exit.Done, "using the defaults"},
		{"--dataset cut.jsonl --list", exit.Done, "0  Whole?"},
		{"--dataset empty.json", exit.Error, "has no Thought"},
		{"--dataset gone.json", exit.Error, "no such file"},
		{"--index 10", exit.Error, "there are 10 traces"},
		{"--model gpt", exit.Usage, "qwen-flash, qwen-max, qwen-plus"},
		{"--lang fr", exit.Usage, "en, zh"},
		{"--delay NaN", exit.Usage, "--delay"},
		{"--speed 0", exit.Usage, "--speed"},
	} {
		user.Run(dir, strings.Fields("busy --fast "+c.args)...).Expect(c.code, c.want)
	}
	if entries, _ := os.ReadDir(user.Home); len(entries) > 0 {
		t.Errorf("it wrote %v", entries)
	}
}

func TestBusyAgentIsBusyUnderAnotherName(t *testing.T) {
	user, dir := clitest.NewUser(t), t.TempDir()
	testenv.Write(t, user.Config("busy-agent/config.json"), `{"metrics": {"track_time": false}}`)
	asBusyAgent := func(args ...string) string {
		cmd := user.Command(dir, args...)
		cmd.Args[0] = filepath.Join("bin", busyProgram)
		printed, _ := cmd.CombinedOutput()
		return string(printed)
	}
	want := user.Run(dir, "busy", "--fast", "--seed", "7").Expect(exit.Done, "Steps").Stdout
	if got := asBusyAgent("--fast", "--seed", "7"); got != want || strings.Contains(got, "Time:") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if help := asBusyAgent("-h"); !strings.Contains(help, "busy-agent [flags]") || !strings.Contains(help, "simulated") {
		t.Errorf("got:\n%s", help)
	}
}

func TestBusyDownloadsOnce(t *testing.T) {
	type row struct {
		Question   string `parquet:"question"`
		Trajectory string `parquet:"trajectory"`
	}
	var table bytes.Buffer
	if err := parquet.Write(&table, []row{{"Downloaded?", "Action 1: Finish[yes]"}}); err != nil {
		t.Fatal(err)
	}
	const files = "/datasets/xz56/react-llama/resolve/"
	const converted = files + "refs%2Fconvert%2Fparquet/default/train/0000.parquet"
	for want, pages := range map[string]map[string]string{
		"0  Downloaded?": {converted: table.String()},
		"Downloaded?": {
			"/api/datasets/xz56/react-llama": `{"siblings":[{"rfilename":"README.md"},{"rfilename":"data/t.parquet"}]}`,
			files + "main/data/t.parquet":    table.String(),
		},
		"404":                  nil,
		"what the server sent": {converted: "<html>Sign in</html>"},
	} {
		hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if page, ok := pages[r.URL.EscapedPath()]; ok {
				_, _ = io.WriteString(w, page)
			} else {
				http.NotFound(w, r)
			}
		}))
		t.Cleanup(hub.Close)
		user, args := clitest.NewUser(t, "HF_ENDPOINT="+hub.URL+"/"), []string{"busy", "--dataset", "react-llama", "--list"}
		if !strings.Contains(want, "Downloaded") {
			user.Run(user.Home, args...).Expect(exit.Error, want)
			if entries, _ := os.ReadDir(user.Home); len(entries) > 0 {
				t.Errorf("%s: it kept %v", want, entries)
			}
			continue
		}
		user.Run(user.Home, args...).Expect(exit.Done, "downloading", want)
		if again := user.Run(user.Home, args...).Expect(exit.Done, want); again.Stderr != "" {
			t.Errorf("the second time: %s", again.Stderr)
		}
	}
}

func TestBusyInATerminal(t *testing.T) {
	for _, c := range []struct {
		args, keys, want string
		code             int
	}{
		{"busy", " +q", "[paused at 2×]", exit.Done},
		{"busy", strings.Repeat("n", 40), "Final answer", exit.Done},
		{"busy", "\x03", "", exit.Interrupted},
		{"busy --loop", "\x03", "Goodbye", exit.Done},
		{"busy --loop --fast --delay 3600", "\x03", "Goodbye", exit.Done},
	} {
		user := clitest.NewUser(t, "TERM=xterm")
		cmd := user.Command(user.Home, strings.Fields(c.args+" --index 0")...)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		screen := bufio.NewReader(terminal)
		_, _ = screen.ReadString('\n') // keys are heard from the first line on
		_, _ = terminal.WriteString(c.keys)
		shown, _ := io.ReadAll(screen) // a terminal ends with an error
		_ = cmd.Wait()
		if code := cmd.ProcessState.ExitCode(); code != c.code || !bytes.Contains(shown, []byte(c.want)) {
			t.Errorf("%s, %q: exit %d:\n%s", c.args, c.keys, code, shown)
		}
		if !sameModeAsNew(t, terminal) {
			t.Errorf("%s, %q: the terminal was left raw", c.args, c.keys)
		}
		_ = terminal.Close()
	}
}

func sameModeAsNew(t *testing.T, terminal *os.File) bool {
	t.Helper()
	fresh, other, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer fresh.Close()
	defer other.Close()
	want, _ := term.GetState(int(fresh.Fd()))
	got, _ := term.GetState(int(terminal.Fd()))
	return *got == *want
}

func TestReplay(t *testing.T) {
	models := modeltest.Serve(t, modeltest.Use("bash", map[string]any{"command": "echo hello"}), modeltest.Say("It says hello."))
	user := clitest.NewUser(t, models.Env(modeltest.Anthropic)...)
	dir := testenv.Dir(t, map[string]string{
		"runs/notes.txt": "no run",
		"runs/rows.json": `[{"question":"First?","trajectory":"Action: Finish[1]"},{"question":"Second?","trajectory":"Action: Finish[2]"}]`,
	})
	user.Run(dir, "replay").Expect(exit.Error, "there is no run")
	_, figures, _ := strings.Cut(user.Run(dir, "greet").Expect(exit.Done).Stdout, "LLM calls")
	figures, _, _ = strings.Cut(figures, "\nLog")
	user.Run(dir, "replay").Expect(exit.Done, "Request: greet", "Action 1: bash[echo hello]", "Thought 2: It says hello.", "LLM calls"+figures)

	user.Run(dir, "replay", "runs").Expect(exit.Done, "First?", "Second?", "skipped runs/notes.txt")
	user.Run(dir, "replay", "runs/notes.txt").Expect(exit.Error, "not a run in a known format")
	user.Run(dir, "replay", "runs/rows.json", "--index", "2").Expect(exit.Usage, "the last run is 1")
	if one := user.Run(dir, "replay", "runs/rows.json", "--index", "1").Expect(exit.Done, "Second?"); strings.Contains(one.Stdout, "First?") {
		t.Errorf("got:\n%s", one.Stdout)
	}
}
