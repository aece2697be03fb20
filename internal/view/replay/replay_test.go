package replay

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/view/replay/replaytest"
	"twa/internal/view/term"
)

// sampleLog has a control sequence in every text that a run can hold.
func sampleLog(output string) string {
	const bad = "\x1b]0;title\a"
	reply := func(text string) runlog.Event {
		return runlog.Event{Type: runlog.TypeReply, Message: &model.Message{Role: model.Assistant, Text: text}}
	}
	var log strings.Builder
	for i, event := range []runlog.Event{
		{Type: runlog.TypeStart, Start: &runlog.Start{Format: runlog.Format, Agent: "twa", Task: "Fix area." + bad, Model: "m" + bad}},
		{Type: runlog.TypeMessage, Message: &model.Message{Role: model.User}, Text: "<issue>Fix area.</issue>"},
		{Type: runlog.TypeSpend, Spend: &runlog.Spend{Usage: model.Usage{CacheRead: 1200, Output: 30}, CostUSD: new(0.25), Seconds: 90}},
		reply("It adds." + bad),
		{Type: runlog.TypeCall, Call: &model.Call{Name: "edit" + bad, Args: []byte(`{"path":"a.py","new":"\u00e9\n","line":2}`)}},
		{Type: runlog.TypeResult, Message: &model.Message{Text: output + bad}, Outcome: &runlog.Outcome{Diff: "-w + h\n+w * h" + bad + "\n"}},
		{Type: runlog.TypeNotice, Text: "Retrying." + bad},
		{Type: runlog.TypeMessage, Message: &model.Message{Role: model.User}, Text: "Are you done?"},
		reply("Done."),
		{Type: runlog.TypeEnd, End: &runlog.End{Stop: runlog.Answered, Answer: "Done."}},
	} {
		event.Time, event.Conversation = time.Unix(int64(i), 0), runlog.Main
		_ = json.NewEncoder(&log).Encode(event)
	}
	return log.String()
}

func play(t *testing.T, log string, options Options, whole bool) (shown string, took time.Duration) {
	t.Helper()
	var out strings.Builder
	var clock replaytest.Clock
	options.Out, options.Clock = &out, &clock
	for run, err := range formats.Decode("run.jsonl", strings.NewReader(log)) {
		if err == nil {
			err = Play(NewPlayer(t.Context(), options), run, whole)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return out.String(), clock.Elapsed
}

func TestARunIsRetoldAsText(t *testing.T) {
	shown, _ := play(t, sampleLog("Edited."), Options{}, false)
	testenv.Golden(t, "run.txt", shown)
	if colored, _ := play(t, sampleLog("Edited."), Options{Style: term.Style{Color: true}}, false); strings.Contains(colored, "\x1b]") {
		t.Errorf("a control sequence got through: %q", colored)
	}
}

func TestAChatIsRetoldWithItsTurns(t *testing.T) {
	shown, _ := play(t, `{"type":"start","start":{"agent":"twa","chat":true,"task":"Fix it."}}
{"type":"turn"}
{"type":"message","conversation":"main","message":{},"text":"Wrapped."}
{"type":"end","end":{"stop":"interrupted"}}
{"type":"undo"}
{"type":"model","model":{"id":"dearer"}}
{"type":"turn"}
{"type":"message","conversation":"main","message":{},"text":"Try again."}
{"type":"reply","conversation":"role","message":{"text":"A patch."}}
{"type":"message","conversation":"role","message":{},"text":"Wrapped."}
{"type":"grade","grade":{"resolved":false}}
`, Options{}, false)
	for _, want := range []string{"stopped: interrupted", "undid a turn", "model is now dearer", "Request: Try again.", "not resolved"} {
		if !strings.Contains(shown, want) || strings.Contains(shown, "Wrapped.") {
			t.Errorf("want %q and no prompt in:\n%s", want, shown)
		}
	}
}

func TestAnotherAgentsRunClaimsOnlyWhatItRecorded(t *testing.T) {
	shown, _ := play(t, `{"info":{"mini_version":"2"},"messages":[{"role":"user","content":"Fix it."},
{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"bash","arguments":"{}"}}],"extra":{"cost":0,"response":{"usage":{"prompt_tokens":7}}}},
{"role":"tool","tool_call_id":"a","extra":{"returncode":-1,"exception_info":"action was not executed"}}]}`, Options{}, false)
	for _, untrue := range []string{"$0.0", "pricing.yaml", "Verdict", "errors    1"} {
		if strings.Contains(shown, untrue) || !strings.Contains(shown, "total cost unknown") {
			t.Errorf("want an unknown cost and no %q in:\n%s", untrue, shown)
		}
	}
}

func TestSpeedScalesEveryWait(t *testing.T) {
	log := sampleLog("Edited.")
	shown, normal := play(t, log, Options{}, false)
	_, double := play(t, log, Options{Speed: 2}, false)
	same, fast := play(t, log, Options{Fast: true}, false)
	if normal < 2*time.Second || normal > 5*time.Second || double != normal/2 || fast != 0 || same != shown {
		t.Errorf("it took %s, %s at double speed and %s when fast", normal, double, fast)
	}
}

func TestLongTextsAreShortenedUnlessWhole(t *testing.T) {
	log := sampleLog(strings.Repeat("line\n", 5000) + "the end")
	short, _ := play(t, log, Options{}, false)
	whole, took := play(t, log, Options{}, true)
	if strings.Contains(short, "the end") || !strings.Contains(short, "line\n...") || !strings.Contains(whole, "the end") || took > 10*time.Second {
		t.Errorf("whole took %s; short is:\n%s", took, short)
	}
}

func TestACutOffLogPlaysWithAWarning(t *testing.T) {
	log := sampleLog("Edited.")
	shown, _ := play(t, log[:len(log)-20], Options{}, false)
	if !strings.Contains(shown, "Thought 2: Done.") || !strings.Contains(shown, "unfinished") || !strings.Contains(shown, runlog.ErrCutOff.Error()) {
		t.Errorf("got:\n%s", shown)
	}
}

// Keys race with time, so this runs on the real clock in a bubble.
func TestKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		keys := make(chan Key)
		p := NewPlayer(t.Context(), Options{Out: &out, Keys: keys})
		go func() {
			for _, text := range []string{"abc", "def", "ghijklmn", "never"} {
				p.Next()
				p.Type("", text, Pace{Delay: 100 * time.Millisecond})
			}
		}()
		for _, step := range []struct {
			keys []Key
			wait time.Duration
			want string
		}{
			{nil, 150 * time.Millisecond, "ab"},
			{[]Key{KeyPause}, time.Hour, "ab"},
			{[]Key{KeyStep}, time.Hour, "abc\n"},
			{[]Key{KeyStep}, time.Hour, "abc\ndef\n"},
			{[]Key{KeyFaster, KeyFaster, KeySlower, KeyPause}, 175 * time.Millisecond, "abc\ndef\nghij"},
			{[]Key{KeyQuit}, time.Hour, "abc\ndef\nghij"},
		} {
			for _, key := range step.keys {
				keys <- key
			}
			time.Sleep(step.wait)
			synctest.Wait()
			if out.String() != step.want {
				t.Errorf("after keys %v: got %q, want %q", step.keys, out.String(), step.want)
			}
		}
		if !errors.Is(p.Err(), ErrQuit) {
			t.Errorf("got %v", p.Err())
		}
	})
}

func TestAnEndedContextStopsAPausedPlayer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	keys := make(chan Key)
	go func() {
		keys <- KeyPause
		cancel()
	}()
	p := NewPlayer(ctx, Options{Out: new(strings.Builder), Keys: keys})
	if p.Wait(time.Hour); !errors.Is(p.Err(), context.Canceled) {
		t.Errorf("got %v", p.Err())
	}
}

func TestEveryRecordedRunPlays(t *testing.T) {
	played := map[formats.Format]int{}
	visit := func(path string, _ fs.DirEntry, _ error) error {
		for run, err := range formats.Read(path) {
			if err != nil {
				continue // a folder, a licence or a text dump
			}
			var out strings.Builder
			err = Play(NewPlayer(t.Context(), Options{Out: &out, Fast: true, Style: term.Style{Width: 80}}), run, false)
			if shown := out.String(); err != nil || strings.Contains(shown, "\x1b") || strings.Count(shown, "⚡ Action") < run.Record().ToolCalls {
				t.Errorf("%s: %v\n%.2000s", run.Name(), err, shown)
			}
			played[run.Format]++
		}
		return nil
	}
	_ = filepath.WalkDir(testenv.Data(t, "traces"), visit)
	_ = filepath.WalkDir(testenv.Data(t, "react"), visit)
	if t.Log(played); played[formats.ReAct] != 500 || len(played) < 7 {
		t.Errorf("played %v", played)
	}
}
