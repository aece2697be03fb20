package textcall

import (
	"fmt"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// dialogue drives a wrapper as the loop does, and answers every call with "ok".
type dialogue struct {
	*modeltest.Client
	wrapped model.Client
	req     model.Request
}

func converse(options Options, replies ...modeltest.Reply) *dialogue {
	script := modeltest.Script(replies...)
	return &dialogue{Client: script, wrapped: Wrap(script, options), req: model.Request{
		System: "Be brief.", Tools: testTools, Messages: []model.Message{{Role: model.User, Text: "Fix it."}},
	}}
}

func (d *dialogue) step(t *testing.T) string {
	t.Helper()
	reply, err := d.wrapped.Complete(t.Context(), d.req)
	if err != nil {
		t.Fatal(err)
	}
	d.req.Messages = append(d.req.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		d.req.Messages = append(d.req.Messages, model.Message{Role: model.ToolResult, CallID: call.ID, Tool: call.Name, Text: "ok"})
	}
	return spell(reply.Message.Calls)
}

// protocols has an n for each request with native tools, and a t for each in text.
func (d *dialogue) protocols() (letters string) {
	for _, req := range d.Requests() {
		letters += map[bool]string{true: "n", false: "t"}[len(req.Tools) > 0]
	}
	return letters
}

func TestHistoryAlternatesAndOnlyGrows(t *testing.T) {
	d := converse(Options{Always: true},
		modeltest.Say("Looking.\n"+lsJSON+"\n<grep>x</grep>"),
		modeltest.Say("<smart_editor>a.py<old>x\ny</old><new>z</new></smart_editor>"),
		modeltest.Say("Done."))
	d.step(t)
	d.req.Messages = append(d.req.Messages, model.Message{Role: model.User, Text: "Hurry."})
	d.step(t)
	d.step(t)

	var previous string
	for _, req := range d.Requests() {
		text := req.System
		for i, message := range req.Messages {
			if want := []model.Role{model.User, model.Assistant}[i%2]; message.Role != want || message.Calls != nil {
				t.Errorf("message %d is %+v", i, message)
			}
			text += fmt.Sprintf("\n--- %s\n%s", message.Role, message.Text)
		}
		if !strings.HasPrefix(text, previous) {
			t.Errorf("a request does not extend the one before:\n%s", text)
		}
		previous = text
	}
	testenv.Golden(t, "request.txt", previous+"\n")
}

func TestWithoutSubmitTheFirstMessageAsksForNoEdit(t *testing.T) {
	d := converse(Options{Always: true}, modeltest.Say("Hello."))
	d.req.Tools = []model.Tool{{Name: shellTool}}
	d.step(t)
	if text := d.Requests()[0].Messages[0].Text; !strings.Contains(text, "<bash> block, or your answer") {
		t.Errorf("got %q", text)
	}
}

func TestAnEditWithUntaggedCodeIsShownItsForm(t *testing.T) {
	d := converse(Options{Always: true}, modeltest.Say("<smart_editor>\n<path>a.py</path>\n\n```python\nx = 1\n```\n"))
	d.step(t)
	if reason := d.req.Messages[1].Calls[0].Broken; !strings.Contains(reason, "<old>") {
		t.Errorf("got %q", reason)
	}
}

func TestEvidenceChangesTheProtocol(t *testing.T) {
	block, code := modeltest.Say("<bash>ls</bash>"), modeltest.Say("```\nx = 1\n```")
	uncounted := code
	uncounted.Usage = &model.Usage{Fresh: 20}
	for name, c := range map[string]struct {
		replies []modeltest.Reply
		steps   int
		want    string
	}{
		"refused":         {[]modeltest.Reply{{Status: 400, Error: "gemma does not support tools"}, block, block}, 2, "ntt"},
		"ignored":         {[]modeltest.Reply{uncounted, block, block}, 2, "ntt"},
		"counted, unused": {[]modeltest.Reply{code, block}, 2, "nn"},
		"leaked twice":    {[]modeltest.Reply{block, block, block}, 3, "nnt"},
	} {
		notices := 0
		d := converse(Options{Notice: func(string) { notices++ }}, c.replies...)
		for range c.steps {
			d.step(t)
		}
		if got := d.protocols(); got != c.want || (notices == 1) != strings.Contains(got, "t") {
			t.Errorf("%s: requests were %s with %d notices, want %s", name, got, notices, c.want)
		}
	}
}

func TestAResumedConversationKeepsItsProtocol(t *testing.T) {
	first := converse(Options{Always: true}, modeltest.Say("<bash>ls</bash>"))
	first.step(t)
	second := converse(Options{}, modeltest.Say("<bash>ls</bash>"))
	second.req = first.req
	second.step(t)
	if id := second.req.Messages[3].Calls[0].ID; second.protocols() != "t" || id != "text_2" {
		t.Errorf("the request was %s, and the call's id %s", second.protocols(), id)
	}
}

func TestADoubtIsRaisedOnce(t *testing.T) {
	for inText, text := range map[bool]string{false: lsJSON + "\nShall I?", true: "Use this:\n```python\nx = 1\n```"} {
		d := converse(Options{Always: inText}, modeltest.Say(text), modeltest.Say(text))
		if first, second := d.step(t), d.step(t); !strings.HasSuffix(first, "!") || second != "" {
			t.Errorf("%q gave %q, then %q", text, first, second)
		}
	}
}

// Those that are told are after replies of SmolLM2 models.
func TestAFirstReplyThatOnlyPretendsToActIsTold(t *testing.T) {
	for text, want := range map[string]string{
		"The issue is resolved by adding a check of the timeout.":                  "smart_editor!",
		"<python>\nimport time\n</python>":                                         "python!",
		"You can run your tests using:\n```bash\npytest\n```":                      "bash!",
		"Use:\n```python\nx = 1\n```\nYou can test it with:\n```bash\npytest\n```": "smart_editor!",
		"<answer>It parses durations.</answer>":                                    "",
		"It parses durations.":                                                     "",
	} {
		d := converse(Options{Always: true}, modeltest.Say(text), modeltest.Say(text))
		if first, second := d.step(t), d.step(t); first != want || second != "" {
			t.Errorf("%q gave %q, then %q", text, first, second)
		}
	}
}

func TestOnlyProseIsStreamed(t *testing.T) {
	for text, want := range map[string]string{
		"Looking.\n<bash>ls</bash>\nThen more.": "Looking.\n\nThen more.",
		"\nAs a < b, it holds.":                 "As a < b, it holds.",
	} {
		d, shown := converse(Options{Always: true}, modeltest.Say(text)), ""
		d.req.OnText = func(piece string) { shown += piece }
		if d.step(t); shown != want {
			t.Errorf("streamed %q, want %q", shown, want)
		}
	}
}
