package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/runlog"
)

// recoveringRun has a failed attempt, a text reply that is sent back, an alias and an invalid call.
func recoveringRun() []runlog.Event {
	spend := func(fresh, read int, cost float64, failed bool) runlog.Event {
		usage := model.Usage{Fresh: fresh, CacheRead: read, Output: 10}
		return runlog.Event{Type: runlog.TypeSpend, Spend: &runlog.Spend{Usage: usage, CostUSD: &cost, Seconds: 1, Failed: failed}}
	}
	result := func(id, tool, text string, notRun bool) runlog.Event {
		message := &model.Message{CallID: id, Tool: tool, Text: text, IsError: notRun}
		return runlog.Event{Type: runlog.TypeResult, Message: message, Outcome: &runlog.Outcome{NotRun: notRun}}
	}
	events := []runlog.Event{
		{Type: runlog.TypeStart, Start: &runlog.Start{
			RunID: "run", TaskID: "task", Model: "acme/coder", Workspace: "/shop", MaxSteps: 30,
			SystemTemplate: "You are {{ model_name }}.", InstanceTemplate: "<issue>{{task}}</issue>",
		}},
		{Type: runlog.TypeOpen, Open: &runlog.Open{System: "You are acme/coder."}},
		{Type: runlog.TypeMessage, Message: &model.Message{Text: "<issue>Le café</issue>"}},
		spend(7, 0, 0.1, true),
		spend(100, 0, 0.2, false),
		{Type: runlog.TypeReply, Message: &model.Message{Text: "It is fixed."}},
		{Type: runlog.TypeMessage, Message: &model.Message{Text: "A test fails."}},
		spend(50, 100, 0.0000014, false),
		{Type: runlog.TypeReply, Message: &model.Message{Calls: []model.Call{
			{ID: "a", Name: "dance", Args: []byte(`{}`)},
			{ID: "b", Name: "read_file", Args: []byte(`{"file_path":"a.py"}`)},
		}}},
		result("a", "dance", "No such tool.", true),
		{Type: runlog.TypeCall, Call: &model.Call{ID: "b", Name: "smart_reader", Args: []byte(`{"path":"a.py"}`)}},
		result("b", "smart_reader", "", false),
		{Type: runlog.TypeEnd, End: &runlog.End{Stop: runlog.StepLimit, Reason: "reached the limit"}},
	}
	for i := range events {
		events[i].Conversation = runlog.Main
		events[i].Time = time.Date(2026, 1, 2, 3, 4, 0, i*250e6, time.UTC)
	}
	return events
}

// logOf yields events and then, if there is one, the fault.
func logOf(events []runlog.Event, fault error) (run runlog.Summary, log iter.Seq2[runlog.Event, error]) {
	for _, event := range events {
		run.Apply(event)
	}
	return run, func(yield func(runlog.Event, error) bool) {
		for _, event := range events {
			if !yield(event, nil) {
				return
			}
		}
		if fault != nil {
			yield(runlog.Event{}, fault)
		}
	}
}

type trajectory struct {
	Info     trajInfo
	Messages []trajMessage
}

func trajectoryOf(t *testing.T, events []runlog.Event, fault error) (parsed trajectory, text string) {
	t.Helper()
	var out strings.Builder
	run, log := logOf(events, fault)
	if err := errors.Join(WriteTrajectory(&out, "t.json", run, log), json.Unmarshal([]byte(out.String()), &parsed)); err != nil {
		t.Fatal(err)
	}
	return parsed, out.String()
}

func TestTrajectory(t *testing.T) {
	_, text := trajectoryOf(t, recoveringRun(), nil)
	testenv.Golden(t, "recovering.traj.json", text)
}

func TestTrajectoryOfALogCutOffAnywhere(t *testing.T) {
	events, messages := recoveringRun(), 0
	for n, last := range events {
		got, _ := trajectoryOf(t, events[:n], runlog.ErrCutOff)
		if len(got.Messages) != messages || got.Info.ExitStatus != "unfinished" {
			t.Errorf("after %d events: %d messages, status %q", n, len(got.Messages), got.Info.ExitStatus)
		}
		if last.Message != nil || last.Open != nil {
			messages++
		}
	}
}

func TestUsageStaysWithItsConversation(t *testing.T) {
	got, _ := trajectoryOf(t, []runlog.Event{
		{Type: runlog.TypeSpend, Conversation: "a", Spend: &runlog.Spend{Seconds: 1}},
		{Type: runlog.TypeSpend, Conversation: "b", Spend: &runlog.Spend{Seconds: 2}},
		{Type: runlog.TypeReply, Conversation: "a", Message: &model.Message{}},
		{Type: runlog.TypeReply, Conversation: "b", Message: &model.Message{}},
	}, nil)
	for i, m := range got.Messages {
		if m.Conversation != "ab"[i:i+1] || *m.Seconds != Float(i+1) || !strings.Contains(fmt.Sprint(m.Usage), "cost:<nil>") {
			t.Errorf("message %d = %+v", i, m)
		}
	}
	if len(got.Messages) != 2 || got.Info.ModelStats.Cost != nil {
		t.Errorf("trajectory = %+v", got)
	}
}

func TestSaveTrajectory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "t.json")
	run, log := logOf(recoveringRun(), nil)
	if err := SaveTrajectory(path, run, log); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); info.Mode() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}

	saved := testenv.Read(t, path)
	_, broken := logOf(nil, errors.New("bad line"))
	if err := SaveTrajectory(path, run, broken); err == nil || testenv.Read(t, path) != saved {
		t.Errorf("a log that cannot be read must leave the old file; error = %v", err)
	}

	link := path + ".link"
	if err := errors.Join(os.Symlink(path, link), SaveTrajectory(link, run, log)); err != nil || !strings.Contains(testenv.Read(t, path), link) {
		t.Errorf("the link was not followed; error = %v", err)
	}
}

func TestSaveResults(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{SubmissionFile: "stale", "precious": "kept"})
	run, _ := logOf(recoveringRun(), nil)
	if err := errors.Join(os.Symlink("precious", filepath.Join(dir, MetricsFile)), SaveResults(dir, run)); err != nil {
		t.Fatal(err)
	}
	testenv.Golden(t, "recovering.metrics.json", testenv.Read(t, filepath.Join(dir, MetricsFile)))
	if _, err := os.Stat(filepath.Join(dir, SubmissionFile)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a stale submission is still there: %v", err)
	}
	if got := testenv.Read(t, filepath.Join(dir, "precious")); got != "kept" {
		t.Errorf("a link was written through: %q", got)
	}

	run.End, run.Unpriced = runlog.End{Stop: runlog.Submitted, Answer: "a < b"}, true
	if err := SaveResults(dir, run); err != nil {
		t.Fatal(err)
	}
	if got := testenv.Read(t, filepath.Join(dir, SubmissionFile)); got != "{\n  \"submitted\": true,\n  \"explanation\": \"a < b\"\n}\n" {
		t.Errorf("submission = %s", got)
	}
	if got := testenv.Read(t, filepath.Join(dir, MetricsFile)); !strings.Contains(got, `"total_cost_usd": null`) {
		t.Errorf("metrics = %s", got)
	}

	err := ClearResults(dir)
	if left, _ := os.ReadDir(dir); err != nil || len(left) != 1 {
		t.Errorf("after clearing: %v, %v", left, err)
	}
}
