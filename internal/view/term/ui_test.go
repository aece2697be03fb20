package term

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clipperhouse/displaywidth"
	"github.com/creack/pty"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/plain"
)

func delta(text string) runlog.Event {
	return runlog.Event{Type: runlog.TypeDelta, Conversation: runlog.Main, Text: text}
}

func reply(conversation, text string) runlog.Event {
	return runlog.Event{Type: runlog.TypeReply, Conversation: conversation, Message: &model.Message{Text: text}}
}

func spend(usage model.Usage, cost *float64) runlog.Event {
	return runlog.Event{Type: runlog.TypeSpend, Conversation: runlog.Main, Spend: &runlog.Spend{Usage: usage, CostUSD: cost, Seconds: 2.34}}
}

func call(name string, args map[string]any) runlog.Event {
	data, _ := json.Marshal(args)
	return runlog.Event{Type: runlog.TypeCall, Conversation: runlog.Main, Call: &model.Call{Name: name, Args: data}}
}

func result(tool, text string, isError bool, outcome runlog.Outcome) runlog.Event {
	return runlog.Event{
		Type: runlog.TypeResult, Conversation: runlog.Main,
		Message: &model.Message{Tool: tool, Text: text, IsError: isError}, Outcome: &outcome,
	}
}

const sampleDiff = "diff a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,3 +1,2 @@\n SELECT\n--- the total\n-\tsum(net)\n+\tsum(gross)\n"

func sampleRun() []runlog.Event {
	none := runlog.Outcome{}
	return []runlog.Event{
		{Type: runlog.TypeStart, Start: &runlog.Start{Model: "acme/coder", Workspace: "/shop"}},
		delta("\n\nLooking for "), delta("the total.\n\n"),
		spend(model.Usage{Fresh: 20, CacheWrite: 1500, Output: 45}, new(0.0063)),
		reply(runlog.Main, "Looking for the total."),
		call("grep", map[string]any{"pattern": "sum", "path": "reports"}),
		result("grep", "q.sql\n3: sum(net)", false, none),
		call("smart_reader", map[string]any{"path": "q.sql", "start_line": 0, "end_line": 30}),
		result("smart_reader", "q.sql:1-3\nSELECT\n-- the total\nsum(net)", false, none),
		{Type: runlog.TypeNotice, Text: "Rate limited; trying again in 2s."},
		spend(model.Usage{Fresh: 100, CacheRead: 1500, Output: 210}, new(0.0039)),
		reply(runlog.Main, ""),
		call("smart_editor", map[string]any{"path": "q.sql", "command": "replace", "old": "net", "new": "gross"}),
		result("smart_editor", "Edited q.sql.", false, runlog.Outcome{Diff: sampleDiff}),
		call("bash", map[string]any{"command": "python - <<EOF\nassert total() == 12\nEOF"}),
		result("bash", "Traceback:\n"+strings.Repeat("  a frame\n", 20)+"AssertionError\n[exit 1]", true, none),
		call("submit", map[string]any{"explanation": "Done."}),
		result("submit", "Not run: a command failed.", true, runlog.Outcome{NotRun: true}),
		reply("review", "The test needs a fixture."),
		call("fetch", map[string]any{"query": strings.Repeat("合計", 30)}),
		result("fetch", strings.Repeat("長", 60), false, none),
		{Type: runlog.TypeVerify, Verification: &runlog.Verification{
			Verdict: runlog.Failed, Notes: []string{"tests/test_q.py was edited"},
			Checks: []runlog.Check{
				{Command: "ruff check", Verdict: runlog.Passed, Seconds: 0.1},
				{Command: "pytest -v --tb=short tests", Label: "pytest tests", Verdict: runlog.Failed, Seconds: 75, Failures: []string{"test_total"}, OldFailures: []string{"test_tax"}},
			},
		}},
		{Type: runlog.TypeEnd, End: &runlog.End{Stop: runlog.VerifyFailed, Answer: "Summed gross.", Reason: "test_total fails"}},
	}
}

// play returns the trace of events, and with a summary if the last one ends the run.
func play(style Style, events ...runlog.Event) string {
	var out strings.Builder
	var total runlog.Summary
	trace := NewTrace(&out, style)
	for _, event := range events {
		trace.Apply(event)
		total.Apply(event)
	}
	trace.Close()
	if total.End.Stop != "" {
		out.WriteString("\n" + style.Summary(total, Row{"Trajectory", "/tmp/t.traj.json"}))
	}
	return out.String()
}

func TestTraceAndSummary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // no time passes, so the indicator never shows
		colored, uncolored := play(Style{Color: true, Width: 80}, sampleRun()...), play(Style{Width: 80}, sampleRun()...)
		testenv.Golden(t, "run.txt", uncolored)
		if colored == uncolored || plain.Text(colored) != uncolored {
			t.Errorf("colour must change the look and nothing else:\n%s", colored)
		}
		for line := range strings.SplitSeq(uncolored, "\n") {
			if displaywidth.String(line) > 80 {
				t.Errorf("too wide: %s", line)
			}
		}
	})
}

func TestControlSequencesNeverReachTheScreen(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;title\a\x1b[?1000h\r\u009b\xffb"
	events := []runlog.Event{{Type: runlog.TypeStart, Start: &runlog.Start{Model: hostile, Workspace: hostile}}}
	for i := range len(hostile) {
		events = append(events, delta(hostile[i:i+1]))
	}
	got := play(Style{}, append(events,
		reply(runlog.Main, hostile), reply(hostile, hostile),
		call(hostile, map[string]any{hostile: hostile}), call("bash", map[string]any{"command": hostile}),
		result("bash", hostile, true, runlog.Outcome{Diff: "+" + hostile}),
		runlog.Event{Type: runlog.TypeNotice, Text: hostile},
		runlog.Event{Type: runlog.TypeVerify, Verification: &runlog.Verification{
			Notes: []string{hostile}, Checks: []runlog.Check{{Command: hostile, Failures: []string{hostile}}},
		}},
		runlog.Event{Type: runlog.TypeEnd, End: &runlog.End{Stop: runlog.Errored, Answer: hostile, Reason: hostile}},
	)...)
	if strings.ContainsAny(got, "\x1b\a\r\u009b") || !strings.Contains(got, "\na\uFFFDb\n") || !strings.Contains(got, `bash a\x1b[2J`) {
		t.Errorf("shown: %q", got)
	}
}

func TestAReplyIsShownOnce(t *testing.T) {
	failed := spend(model.Usage{}, nil)
	failed.Spend.Failed = true
	side := delta("side")
	side.Conversation = "side"
	for name, events := range map[string][]runlog.Event{
		"streamed":                    {delta("hel"), delta("lo"), reply(runlog.Main, "hello")},
		"not streamed":                {reply(runlog.Main, "hello")},
		"after a failed attempt":      {delta("hel"), failed, reply(runlog.Main, "hello")},
		"beside another conversation": {delta("hel"), side, delta("lo"), reply(runlog.Main, "hello")},
	} {
		if got := play(Style{}, events...); strings.Count(got, "hello\n") != 1 {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestWaitingIndicator(t *testing.T) {
	wait := func(style Style) (during, after string) {
		synctest.Test(t, func(*testing.T) {
			var out strings.Builder
			trace := NewTrace(&out, style)
			trace.Apply(runlog.Event{Type: runlog.TypeWait, Text: "running the tests"})
			time.Sleep(65 * time.Second)
			synctest.Wait()
			during = out.String()
			trace.Close()
			time.Sleep(time.Minute)
			after = strings.TrimPrefix(out.String(), during)
		})
		return during, after
	}
	if during, after := wait(Style{Color: true, Width: 80}); !strings.Contains(during, "running the tests 1m5s") || strings.Contains(during, "\n") || after != "\r\x1b[K" {
		t.Errorf("on a terminal: ...%q, then %q", during[max(len(during)-60, 0):], after)
	}
	if during, after := wait(Style{}); during+after != "… running the tests\n" {
		t.Errorf("in a pipe: %q", during+after)
	}
}

func TestStyleFor(t *testing.T) {
	master, terminal, err := pty.Open()
	if err != nil {
		testenv.Skip(t, "needs a pseudo-terminal: %v", err)
	}
	defer master.Close()
	defer terminal.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: 100}); err != nil {
		t.Fatal(err)
	}
	env := func(name, value string) func(string) string {
		return func(asked string) string { return map[string]string{name: value}[asked] }
	}
	got := []Style{
		StyleFor(terminal, env("TERM", "xterm")), StyleFor(terminal, env("NO_COLOR", "1")),
		StyleFor(terminal, env("TERM", "dumb")), StyleFor(&strings.Builder{}, env("TERM", "xterm")),
	}
	if want := []Style{{Color: true, Width: 100}, {Width: 100}, {Width: 100}, {}}; !slices.Equal(got, want) {
		t.Errorf("styles = %v, want %v", got, want)
	}
}

func TestDiffTellsHeadersFromChanges(t *testing.T) {
	s := Style{Color: true}
	got := s.Diff(sampleDiff)
	if got[1] != s.Bold("--- a/q.sql") || got[2] != s.Bold("+++ b/q.sql") || got[5] != s.Bad("--- the total") || got[7] != s.Good("+    sum(gross)") {
		t.Errorf("diff = %q", got)
	}
	long := s.diffPreview("@@ -0,0 +1,99 @@\n"+strings.Repeat("+x\n", 99), 0, true)
	if len(long) != diffPreviewLines+1 || !strings.Contains(long[diffPreviewLines], "60 more lines") {
		t.Errorf("preview = %q", long)
	}
}

func TestFigures(t *testing.T) {
	guessed := model.Usage{Estimated: true}
	for i, pair := range [][2]string{
		{Cost(runlog.Summary{}), "$0.0000"},
		{Cost(runlog.Summary{CostUSD: 0.00001}), "<$0.0001"},
		{Cost(runlog.Summary{Unpriced: true, Usage: guessed}), "unknown"},
		{Cost(runlog.Summary{Unpriced: true, CostUSD: 0.5}), "at least $0.5000"},
		{Cost(runlog.Summary{CostUSD: 1.23456, Usage: guessed}), "$1.2346 (estimated)"},
		{fmt.Sprint(Count(0), " ", Count(1000), " ", Count(-12003004)), "0 1,000 -12,003,004"},
		{fmt.Sprint(Tokens(999), " ", Tokens(12345), " ", Tokens(999_999)), "999 12.3k 1.0M"},
		{fmt.Sprint(Percent(0.999), " ", Percent(0.29)), "99% 29%"},
		{Style{}.Spend(runlog.Spend{Usage: guessed}, runlog.Summary{Calls: 1, Unpriced: true}), "call 1 · ~0 in · ~0 out · 0.0s · total cost unknown"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("case %d: got %q, want %q", i, pair[0], pair[1])
		}
	}
}
