package export

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/secret"
)

const knownSecret = "correct-horse-battery"

// compactedRun has a secret in each kind of place, a compaction and a second conversation.
func compactedRun() []byte {
	spend := runlog.Event{Type: runlog.TypeSpend, Spend: &runlog.Spend{
		Model: "acme", Purpose: runlog.PurposeStep, Usage: model.Usage{Fresh: 10, CacheRead: 60, CacheWrite: 30, Output: 5}, CostUSD: new(0.25),
	}}
	say := func(kind runlog.Type, m model.Message) runlog.Event {
		return runlog.Event{Type: kind, Message: &m, Outcome: &runlog.Outcome{}}
	}
	var log bytes.Buffer
	for i, event := range []runlog.Event{
		{Type: runlog.TypeStart, Start: &runlog.Start{Agent: "twa", ID: "log", TaskID: "acme__shop-12", Model: "acme", ModelParams: []byte(`{"api_key":"a1b2c3d4e5"}`)}},
		{Type: runlog.TypeOpen, Open: &runlog.Open{System: "Be brief.", Tools: []model.Tool{{Name: "bash", Schema: []byte(`{"type":"object"}`)}}}},
		say(runlog.TypeMessage, model.Message{Role: model.User, Text: "Use <" + knownSecret + ">."}),
		spend,
		say(runlog.TypeReply, model.Message{
			Role: model.Assistant, Native: &model.Native{Data: []byte(`"signed"`)},
			Calls: []model.Call{{ID: "a", Name: "bash", Args: []byte(`{"command":"echo\n` + knownSecret + `"}`)}},
		}),
		say(runlog.TypeResult, model.Message{Role: model.ToolResult, CallID: "a", Tool: "bash", Text: "DB_PASSWORD=a1b2c3d4e5", IsError: true}),
		{Type: runlog.TypeCompaction, Compaction: &runlog.Compaction{
			Reason: "full", Replaces: 3, Summary: "So far.", Messages: []model.Message{{Role: model.User, Text: "So far."}},
		}},
		spend,
		say(runlog.TypeReply, model.Message{Role: model.Assistant, Text: "Done."}),
		{Type: runlog.TypeVerify, Verification: &runlog.Verification{Verdict: runlog.Passed, Notes: []string{knownSecret}}},
		{Type: runlog.TypeEnd, End: &runlog.End{Stop: runlog.Submitted, Answer: knownSecret}},
	} {
		event.Time, event.Conversation = time.Date(2026, 1, 2, 3, 4, i, 0, time.UTC), runlog.Main
		_ = json.NewEncoder(&log).Encode(event)
	}
	return log.Bytes()
}

func load(t *testing.T, file []byte) *Run {
	t.Helper()
	for source, err := range formats.Decode("file", bytes.NewReader(file)) {
		if err != nil {
			t.Fatal(err)
		}
		run, err := Load(source, secret.New(knownSecret))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = run.Close() })
		return run
	}
	return nil
}

func TestEachFormatKeepsTheRunAndLosesTheSecrets(t *testing.T) {
	run := load(t, compactedRun())
	for _, format := range Formats() {
		var out bytes.Buffer
		if err := format.Write(&out, run); err != nil {
			t.Fatal(err)
		}
		testenv.Golden(t, format.Name+format.Ending, out.String())
		for _, hidden := range []string{knownSecret, "a1b2c3d4e5", "signed"} {
			if strings.Contains(out.String(), hidden) {
				t.Errorf("%s has %q", format.Name, hidden)
			}
		}
		if format.Lines {
			continue
		}
		if back := load(t, out.Bytes()); back.Usage != run.Usage || back.Calls != 2 || back.CostUSD != 0.5 || back.ToolErrors != 1 || back.End.Stop != runlog.Submitted {
			t.Errorf("%s reads back as %+v", format.Name, back.Record)
		}
	}
}

func TestABenchmarkOrTheUserOverrulesTheGate(t *testing.T) {
	for last, want := range map[string]bool{
		"": true,
		`{"type":"grade","grade":{"resolved":null}}`:  true,
		`{"type":"grade","grade":{"resolved":false}}`: false,
		`{"type":"undo"}`: false,
	} {
		if run := load(t, append(compactedRun(), last...)); run.Verified() != want {
			t.Errorf("after %s, verified is %t", last, !want)
		}
	}
}

// escalatedRun has a cheap model that gets stuck, and a dear one whose second patch passes.
func escalatedRun() []byte {
	log := `{"type":"start","start":{"agent":"twa","model":"cheap"}}
{"type":"spend","conversation":"embedding","spend":{"purpose":"embedding"}}
`
	talk := func(name, modelID, after string) {
		log += strings.NewReplacer("NAME", name, "MODEL", modelID).Replace(`{"type":"open","conversation":"NAME","open":{}}
{"type":"message","conversation":"NAME","message":{"role":"user","text":"Fix it."}}
{"type":"spend","conversation":"NAME","spend":{"model":"MODEL"}}
{"type":"reply","conversation":"NAME","message":{"role":"assistant","text":"A patch."}}
`) + after + "\n"
	}
	talk("stuck", "cheap", `{"type":"model","model":{"id":"dear"}}`)
	talk("repair", "dear", `{"type":"verify","verification":{"verdict":"failed"}}`)
	talk("again", "dear", `{"type":"verify","verification":{"verdict":"passed"}}`)
	return []byte(log + `{"type":"end","end":{"stop":"submitted"}}` + "\n" + `{"type":"grade","grade":{}}`)
}

func TestWorkThatWasThrownAwayIsNotVerified(t *testing.T) {
	run := load(t, escalatedRun())
	const last = `["again","dear",true,"none","twa bench"]`
	for only, want := range map[bool]string{
		false: `["stuck","cheap",false,"none","twa bench"]["repair","dear",false,"none","twa bench"]` + last,
		true:  last,
	} {
		var out, got strings.Builder
		run.VerifiedOnly = only
		if err := writeChat(&out, run); err != nil {
			t.Fatal(err)
		}
		for row := range strings.Lines(out.String()) {
			got.WriteString(gjson.Get(row, "[conversation,model,verified,tool_schemas,benchmark]").Raw)
		}
		if got.String() != want {
			t.Errorf("verified only %t: %s", only, &got)
		}
	}
}

func TestStepsOfSeveralConversationsKeepTheirOrder(t *testing.T) {
	var out strings.Builder
	if err := writeATIF(&out, load(t, escalatedRun())); err != nil {
		t.Fatal(err)
	}
	if got := gjson.Get(out.String(), "steps.#.extra.conversation").Raw; got != `["embedding","stuck","stuck","repair","repair","again","again"]` {
		t.Error(got)
	}
}

// The real loader reads rows of several shapes from one file, and Qwen3's chat template, which trl ships, renders them.
func TestTheToolsOfFineTuningTakeTheRows(t *testing.T) {
	python := os.Getenv("TWA_TEST_TUNING_PYTHON")
	if python == "" {
		testenv.Skip(t, "TWA_TEST_TUNING_PYTHON names no interpreter with datasets, transformers and trl")
	}
	var rows strings.Builder
	for _, log := range [][]byte{escalatedRun(), compactedRun()} {
		if err := writeChat(&rows, load(t, log)); err != nil {
			t.Fatal(err)
		}
	}
	const render = `import datasets, importlib.metadata, tokenizers, transformers
template = importlib.metadata.distribution("trl").locate_file("trl/chat_templates/qwen3.jinja").read_text()
tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer(tokenizers.models.BPE()), chat_template=template)
for row in datasets.load_dataset("json", data_files="train.jsonl", split="train"):
    print(tokenizer.apply_chat_template(row["messages"], tools=row["tools"], tokenize=False))`
	cmd := exec.Command(python, "-c", render)
	cmd.Dir = testenv.Dir(t, map[string]string{"train.jsonl": rows.String()})
	cmd.Env = []string{"HOME=" + t.TempDir(), "HF_HUB_OFFLINE=1"}
	out, err := cmd.CombinedOutput()
	for _, want := range []string{"A patch.", `{"name": "bash", "arguments": {"command": "echo\n[secret]"}}`, `"parameters": {"type": "object"}`, "Done."} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("%v; want %s in:\n%s", err, want, out)
		}
	}
}

func TestToolsAreInferredFromTheirCalls(t *testing.T) {
	tools := inferTools([]model.Message{{Calls: []model.Call{
		{Name: "read", Args: []byte(`{"path":"a","limit":3,"all":null}`)},
		{Name: "read", Args: []byte(`{"path":"b"}`)},
	}}})
	const want = `{"type":"object","properties":{"limit":{"type":"number"},"path":{"type":"string"}},"required":["path"]}`
	if len(tools) != 1 || string(tools[0].Schema) != want {
		t.Errorf("got %s", tools)
	}
}
