package textcall

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"twa/internal/base/lists"
	"twa/internal/model"
)

var testTools = []model.Tool{
	{Name: "bash", Description: "Run a command.", Schema: []byte(`{"properties":{"command":{},"timeout":{"description":"seconds"}},"required":["command"]}`)},
	{Name: "grep", Description: "Search.", Schema: []byte(`{"properties":{"pattern":{},"path":{}},"required":["pattern"]}`)},
	{Name: "smart_editor", Description: "Edit.", Schema: []byte(`{"properties":{"path":{},"old":{},"new":{},"command":{}},"required":["path"]}`)},
	{Name: "submit", Description: "Finish.", Schema: []byte(`{"properties":{"explanation":{}},"required":["explanation"]}`)},
}

// read interprets text, in which ~ stands for a backtick, as a reply that is not the first.
func read(text string, inText bool, finish model.Finish) model.Message {
	req := model.Request{Tools: testTools, Messages: []model.Message{{Role: model.Assistant, Calls: []model.Call{{ID: "1"}}}}}
	reply := model.Reply{Message: model.Message{Text: strings.ReplaceAll(text, "~", "`")}, Finish: finish}
	return reader{req: req, inText: inText}.interpret(reply).Message
}

// spell lists calls, with ! for the arguments of one that will not run.
func spell(calls []model.Call) string {
	var parts []string
	for _, call := range calls {
		if call.Broken != "" {
			call.Args = []byte("!")
		}
		parts = append(parts, call.Name+string(call.Args))
	}
	return strings.Join(parts, " ")
}

const (
	ls     = `bash{"command":"ls"}`
	lsJSON = `{"name": "bash", "arguments": {"command": "ls"}}`
)

func TestEveryFormIsRead(t *testing.T) {
	for name, text := range map[string]string{
		"block":               "<bash>ls</bash>",
		"block with tags":     "<bash>\n  <command>ls</command>\n</bash>",
		"block, unclosed":     "<bash>\nls\n",
		"block, attribute":    `<bash command="ls"/>`,
		"block of JSON":       `<bash>{"command": "ls"}</bash>`,
		"block, CRLF":         "<bash>\r\nls\r\n</bash>\r\n",
		"JSON":                lsJSON,
		"JSON list":           "[" + lsJSON + "]",
		"JSON, flat":          `{"tool": "bash", "command": "ls"}`,
		"JSON, OpenAI":        `{"tool_calls":[{"type":"function","function":{"name":"bash","arguments":"{\"command\":\"ls\"}"}}]}`,
		"JSON, fenced":        "~~~json\n" + lsJSON + "\n~~~",
		"Hermes":              "<tool_call>\n" + lsJSON + "\n</tool_call>",
		"Hermes, unopened":    lsJSON + "\n</tool_call>",
		"Hermes, unclosed":    "<tool_call>" + lsJSON,
		"Hermes, fenced":      "~~~xml\n<tool_call>" + lsJSON + "</tool_call>\n~~~",
		"Qwen":                "<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>",
		"Qwen, unopened":      "<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>",
		"Qwen, unclosed":      "<tool_call>\n<function=bash>\n<parameter=command>\nls\n</tool_call>",
		"invoke":              `<function_calls><invoke name="bash"><parameter name="command">ls</parameter></invoke></function_calls>`,
		"Llama":               `<|python_tag|>{"name": "bash", "parameters": {"command": "ls"}}`,
		"Llama function":      `<function=bash>{"command": "ls"}</function>`,
		"Mistral":             "[TOOL_CALLS] [" + lsJSON + "]",
		"Mistral with [ARGS]": `[TOOL_CALLS]bash[ARGS]{"command": "ls"}`,
		"GLM":                 "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
		"Python":              `[bash(command='ls')]`,
		"Python, fenced":      "~~~tool_code\nbash(command=\"ls\")\n~~~",
	} {
		for _, inText := range []bool{false, true} {
			got := read("Let me look.\n"+text, inText, model.Finished)
			if spell(got.Calls) != ls || got.Text != "Let me look." {
				t.Errorf("%s (text protocol: %v): got %s and %q", name, inText, spell(got.Calls), got.Text)
			}
		}
	}
}

func TestBlocks(t *testing.T) {
	const edit = "<smart_editor>\n<path>a.py</path>\n"
	for _, c := range []struct{ name, text, want string }{
		{"code is verbatim", edit + "<old>\n    a < \"b\\n\" &amp;\n</old>\n<new>\n\tc\n\n</new>\n</smart_editor>",
			`smart_editor{"path":"a.py","old":"    a < \"b\\n\" &amp;","new":"\tc\n"}`},
		{"code holds tags", edit + "<old>x</old>\n<new>\n<bash>rm a</bash>\n'</smart_editor>' '</new>'\n</new>\n</smart_editor>",
			`smart_editor{"path":"a.py","old":"x","new":"<bash>rm a</bash>\n'</smart_editor>' '</new>'"}`},
		{"a file ends its last line", edit + "<new>\n~~~python\nx = 1\n~~~\n</new>\n</smart_editor>", `smart_editor{"path":"a.py","new":"x = 1\n"}`},
		{"deletion", edit + "<old>x</old><new></new></smart_editor>", `smart_editor{"path":"a.py","old":"x","new":""}`},
		{"bare path", "<smart_editor>a.py\n<old>x</old>\n<new>y</new></smart_editor>", `smart_editor{"path":"a.py","old":"x","new":"y"}`},
		{"unclosed value", edit + "<old>\nx\n<new>\ny\n</new>\n</smart_editor>", `smart_editor{"path":"a.py","old":"x","new":"y"}`},
		{"two edits in one", edit + "<old>a</old><new>b</new><old>c</old><new>d</new></smart_editor>", "smart_editor!"},
		{"optional value", "<grep>a<b <path>src</path></grep>", `grep{"pattern":"a<b","path":"src"}`},
		{"tags in a command", "<bash>echo '<b>x</b>' > f</bash>", `bash{"command":"echo '<b>x</b>' > f"}`},
		{"braces in a command", "<bash>{ ls; }</bash>", `bash{"command":"{ ls; }"}`},
		{"several", "<bash>ls\n<submit/>\nDone.", ls + " submit{}"},
		{"repeated", strings.Repeat("<bash>ls</bash>\n", 9), ls},
		{"made-up result", "<bash>ls</bash>\n<result of=\"bash\">a</result>\n<bash>rm a</bash>", ls},
		{"reasoning", "<think>\n<bash>rm a</bash>\n</think>\n<bash>ls</bash>", ls},
		{"reasoning, unopened", "<bash>rm a</bash>\n</think>\n<bash>ls</bash>", ls},
		{"raw line break in JSON", "{\"name\":\"bash\",\"arguments\":{\"command\":\"a\nb\"}}", `bash{"command":"a\u000ab"}`},
		{"bad JSON", `<tool_call>{"name": "bash", "arguments": {"command": "a"b"}}</tool_call>`, "bash!"},
		{"another agent's tool", `<tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>`, `read_file{"path":"a"}`},
		{"search and replace", "a.py\n~~~python\n<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE\n~~~\n<submit/>",
			`smart_editor{"path":"a.py","old":"x\n","new":"y\n"} submit{}`},
		{"search without a path", "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE", "smart_editor!"},
		{"merge conflict", "It has:\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> main", ""},
		{"shell listing", "I'll list the files:\n~~~sh\nls\n~~~", ls},
		{"shell advice", "Fixed. To check it, run:\n~~~sh\nls\n~~~", ""},
		{"example", "For example:\n<bash>ls</bash>", "bash!"},
	} {
		if got := spell(read(c.text, true, model.Finished).Calls); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestWhatIsOnlyShownNeverRuns(t *testing.T) {
	hermes := "<tool_call>" + lsJSON + "</tool_call>"
	for text, want := range map[string]string{
		"Write ~" + hermes + "~ to list them.":                         "",
		"> " + hermes:                                                  "",
		"For example:\n" + hermes:                                      "",
		"A call looks like this:\n~~~json\n" + lsJSON + "\n~~~":        "",
		"The README says:\n\n" + hermes:                                "",
		"You could send\n" + lsJSON:                                    "",
		hermes + "\nThat is only an example.":                          "",
		"~~~python\ncall = 1\n" + lsJSON + "\n~~~":                     "",
		"~~~~md\n~~~json\n" + lsJSON + "\n~~~\n~~~~":                   "",
		"Use the <bash> tag.":                                          "",
		`{"name": "bash", "version": "5.2"}`:                           "",
		`{"name": "left-pad", "arguments": {}}`:                        "",
		`{"name": "bash", "parameters": {"properties": {"a": {}}}}`:    "",
		"Done. Test it with:\n~~~bash\nls\n~~~":                        "",
		"Here it is:\n~~~json\n" + lsJSON + "\n~~~":                    "bash!",
		hermes + "\nShall I?":                                          "bash!",
		"Let me show an example:\n" + hermes:                           "bash!",
		"Let me list them:\n~~~bash\nls\n~~~":                          "bash!",
		"The parser trips on " + hermes + " in the middle of a reply.": "bash!",
	} {
		got := read(text, false, model.Finished)
		if spell(got.Calls) != want || got.Text != strings.ReplaceAll(text, "~", "`") {
			t.Errorf("%q: got %q and the text %q, want %q", text, spell(got.Calls), got.Text, want)
		}
	}
}

func TestACallThatWasCutOffNeverRuns(t *testing.T) {
	for _, text := range []string{
		"<smart_editor><path>a.py</path><new>half", "<bash>rm -r build/", "I'll clean up:\n~~~bash\nrm -r build/",
		`<tool_call>{"name":"bash","arguments":{"command":"rm -r build/`,
	} {
		calls := read("<grep>x</grep>\n"+text, true, model.CutOff).Calls
		if len(calls) != 2 || calls[0].Broken != "" || calls[1].Broken != cutOffCall {
			t.Errorf("%q: got %s", text, spell(calls))
		}
	}
}

func FuzzAnyReplyGivesValidCalls(f *testing.F) {
	for _, seed := range []string{
		"a\n<bash>ls</bash>", "<tool_call>" + lsJSON, "~~~json\n[" + lsJSON + "]\n~~~", `[TOOL_CALLS]bash[ARGS]{"a":1}`, "[bash(command='a')]",
		"<function=bash><parameter=command>a</parameter>", "<smart_editor>a<old>b<new>~~~\nc\n~~~</new>", "<think></think>~~~sh\n",
		"bash<arg_key>a</arg_key><arg_value>b</arg_value>", "a.py\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE",
	} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, inText bool) {
		got := read(text, inText, model.Finished)
		ids := map[string]bool{}
		for _, call := range got.Calls {
			if call.Name == "" || ids[call.ID] || !json.Valid(call.Args) || call.Args[0] != '{' {
				t.Fatalf("invalid call %+v", call)
			}
			ids[call.ID] = true
		}
		if len(got.Calls) == 0 && got.Text != strings.ReplaceAll(text, "~", "`") {
			t.Fatalf("an answer became %q", got.Text)
		}
	})
}

func FuzzCodeSurvivesABlock(f *testing.F) {
	f.Add("\tif a < b && c {\n\n\t\t<bash>\"\\n\"")
	f.Fuzz(func(t *testing.T, code string) {
		if code != strings.ToValidUTF8(code, "") || lists.AnyIn(code, []string{"</old>", "</think>", "<![CDATA[", fence, "~", "\r"}) {
			t.Skip("the protocol gives these a meaning")
		}
		calls := read("<smart_editor>\n<path>a</path>\n<old>\n"+code+"\n</old>\n<new>b</new>\n</smart_editor>", true, model.Finished).Calls
		if len(calls) != 1 || gjson.GetBytes(calls[0].Args, "old").Str != code {
			t.Fatalf("got %s", spell(calls))
		}
	})
}
