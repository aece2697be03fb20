package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

func TestEditsOfOneReplyLandInOrder(t *testing.T) {
	t.Parallel()
	first := replacing("+", "-")
	user, server := userOf(t, modeltest.Reply{Calls: append(first.Calls, replacing("$1 - $2", "$1 * $2").Calls[0], first.Calls[0])}, modeltest.Say("Done."))
	dir := areaRepo(t)
	user.Run(dir, areaTask, "--verify", areaCheck).Expect(0)
	jsonHas(t, testenv.Read(t, filepath.Join(dir, "METRICS.json")), map[string]string{"total_tool_calls": "3", "tool_errors": "1"})
	if got := len(server.Requests()); got != 2 {
		t.Errorf("%d model calls", got)
	}
}

func TestAFileThatTheUserHasSavedIsNotOverwritten(t *testing.T) {
	t.Parallel()
	dir := areaRepo(t)
	path := filepath.Join(dir, "shapes.sh")
	saved := "# mine\n" + testenv.Read(t, path)
	server := modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		if r.N > 1 {
			return modeltest.Say("Done.")
		}
		if err := os.WriteFile(path, []byte(saved), 0o644); err != nil { // the brief has shown the old text
			t.Error(err)
		}
		whole := modeltest.Use("write_file", map[string]string{"path": "shapes.sh", "content": "area() { echo 12; }\n"})
		return modeltest.Reply{Calls: append(whole.Calls, replacing("+", "*").Calls...)}
	})
	clitest.NewUser(t, server.Env(modeltest.Completions)...).Run(dir, areaTask).Expect(0)
	if got, want := testenv.Read(t, path), strings.Replace(saved, "+", "*", 1); got != want {
		t.Errorf("the file holds %q, want %q", got, want)
	}
}

func TestLinksInACircleAreNotWalked(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Use("grep", map[string]string{"pattern": "needle"}), modeltest.Say("Done."))
	dir := testenv.Dir(t, map[string]string{"src/a.txt": "needle\n", "node_modules/b.txt": "needle\n"})
	if err := os.Symlink("..", filepath.Join(dir, "src", "up")); err != nil {
		t.Fatal(err)
	}
	user.Run(dir, "find it", "--no-brief").Expect(0)
	if got := server.Requests()[1].Last(); strings.Count(got, ".txt") != 1 {
		t.Errorf("grep gave %q", got)
	}
}

func TestRepeatingACommandWithLongOutputIsStuck(t *testing.T) {
	t.Parallel()
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return running("seq 50000; echo pid $$") })
	clitest.NewUser(t, server.Env(modeltest.Completions)...).Run(t.TempDir(), "count them").Expect(3, "stuck")
	if requests := server.Requests(); len(requests) != 4 || !strings.Contains(requests[2].Last(), "whole output") {
		t.Errorf("%d model calls, the last after %q", len(requests), requests[len(requests)-1].Last())
	}
}

func TestStreamsThatKeepBreakingRunNothingAndFail(t *testing.T) {
	for _, protocol := range modeltest.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			cut := running("touch ran")
			cut.HangUp = true
			user, dir := clitest.NewUser(t, modeltest.Serve(t, cut, cut).Env(protocol)...), t.TempDir()
			testenv.Write(t, user.Config("config.yaml"), "llm_params: {num_retries: 1, retry_min_wait: 0.001}\n")
			user.Run(dir, "touch it").Expect(1, "gave up after 2 attempts")
			if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
				t.Error("a call of a broken reply ran")
			}
			jsonHas(t, testenv.Read(t, filepath.Join(dir, "METRICS.json")), map[string]string{"llm_calls": "2", "total_tool_calls": "0"})
		})
	}
}

func TestControlCodesAndStrayBytesReachNeitherTheModelNorTheScreen(t *testing.T) {
	t.Parallel()
	reply := running(`printf '\033[2J\033[?1000hvis\033]0;title\007ible \377\n'`)
	reply.Text = "\x1b[?1049hLooking."
	user, server := userOf(t, reply, modeltest.Say("Done."))
	out := user.Run(t.TempDir(), "print it").Expect(0, "Looking.", "visible")
	for _, text := range []string{out.Stdout, server.Requests()[1].Last()} {
		if strings.Contains(text, "\x1b") || !utf8.ValidString(text) || !strings.Contains(text, "visible") {
			t.Errorf("got %q", text)
		}
	}
}

func TestTheCostLimitHoldsWhenNoUsageIsReported(t *testing.T) {
	t.Parallel()
	server := modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		reply := running(fmt.Sprint("echo ", r.N))
		reply.Text, reply.Usage = strings.Repeat("word ", 4000), &model.Usage{}
		return reply
	})
	dir := t.TempDir()
	clitest.NewUser(t, server.Env(modeltest.Completions)...).Run(dir, "count", "--max-cost", "0.2", "--max-steps", "20").Expect(3)
	jsonHas(t, testenv.Read(t, filepath.Join(dir, "METRICS.json")), map[string]string{"exit_status": "cost_limit", "usage_estimated": "true"})
}

func TestACallThatWasCutOffDoesNotRun(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Use("bash", `{"command":"touch ran`), modeltest.Say("Done."))
	dir := t.TempDir()
	user.Run(dir, "touch it").Expect(0)
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil || !strings.Contains(server.Requests()[1].Last(), "smaller") {
		t.Errorf("the model was told %q; the file: %v", server.Requests()[1].Last(), err)
	}
}
