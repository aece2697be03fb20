package conformance

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// recording is one real exchange from the cassettes of 0xPlaygrounds/rig (MIT licence).
type recording struct {
	name string
	When struct{ Path string }
	Then struct {
		Status int
		Body   string
	}
}

func readRecordings(t *testing.T) (recordings []recording) {
	file, err := os.Open(testenv.Data(t, "streams.jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(bufio.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for lines := json.NewDecoder(unzipped); ; {
		var cassette struct{ Provider, Path, YAML string }
		if err := lines.Decode(&cassette); errors.Is(err, io.EOF) {
			return recordings
		} else if err != nil {
			t.Fatal(err)
		}
		if cassette.Provider == "gemini" || cassette.Provider == "ollama" { // in protocols of their own
			continue
		}
		for document := range strings.SplitSeq(cassette.YAML, "\n---\n") {
			one := recording{name: cassette.Path}
			if err := yaml.Unmarshal([]byte(document), &one); err != nil {
				t.Fatalf("%s: %v", cassette.Path, err)
			}
			recordings = append(recordings, one)
		}
	}
}

// events are those of a stream, or the one object of a chat reply that was not streamed.
func (r recording) events() (events []gjson.Result) {
	for line := range strings.Lines(r.Then.Body) {
		if data, ok := strings.CutPrefix(line, "data:"); ok && gjson.Valid(data) {
			events = append(events, gjson.Parse(data))
		}
	}
	if whole := gjson.Parse(r.Then.Body); events == nil && whole.Get("choices").Exists() {
		events = append(events, whole)
	}
	return events
}

// outcome is what a recording says, by the plainest reading of each vendor's
// documentation. It shares no code with the clients.
type outcome struct {
	text                       string
	names, arguments           []string
	input, read, write, output int64
	charged                    float64
	refused, cutOff            bool
}

func (o *outcome) readChat(event gjson.Result) {
	choice := event.Get("choices.#(index==0)")
	part := choice.Get("[delta,message].0")
	if content := part.Get("content"); content.IsArray() {
		for _, text := range content.Get(`#(type=="text")#.text`).Array() {
			o.text += text.Str
		}
	} else {
		o.text += content.Str
	}
	for _, call := range part.Get("tool_calls").Array() {
		if name := call.Get("function.name").Str; name != "" {
			o.names, o.arguments = append(o.names, name), append(o.arguments, "")
		}
		o.arguments[len(o.arguments)-1] += call.Get("function.arguments").Str
	}
	o.refused = o.refused || part.Get("refusal").Str != ""
	o.cutOff = o.cutOff || choice.Get("finish_reason").Str == "length"
	if usage := event.Get("usage"); usage.IsObject() {
		o.readUsage(usage, "prompt_tokens", "completion_tokens")
	}
}

func (o *outcome) readUsage(usage gjson.Result, input, output string) {
	o.input, o.output = usage.Get(input).Int(), usage.Get(output).Int()
	o.read, o.write = usage.Get(input+"_details.cached_tokens").Int(), usage.Get(input+"_details.cache_write_tokens").Int()
	o.readCharge(usage)
}

func (o *outcome) readCharge(usage gjson.Result) {
	o.charged = usage.Get("cost").Num + usage.Get("cost_in_usd_ticks").Num/1e10
	if usage.Get("is_byok").Bool() {
		o.charged += usage.Get("cost_details.upstream_inference_cost").Num
	}
}

func (o *outcome) readResponses(event gjson.Result) {
	switch event.Get("type").Str {
	case "response.output_text.delta":
		o.text += event.Get("delta").Str
	case "response.refusal.done":
		o.refused = true
	case "response.completed", "response.incomplete":
		for _, call := range event.Get(`response.output.#(type=="function_call")#`).Array() {
			o.names, o.arguments = append(o.names, call.Get("name").Str), append(o.arguments, call.Get("arguments").Str)
		}
		o.cutOff = event.Get("response.status").Str == "incomplete"
		o.readUsage(event.Get("response.usage"), "input_tokens", "output_tokens")
	}
}

func (o *outcome) readMessages(event gjson.Result) {
	o.text += event.Get("delta.text").Str
	if event.Get("content_block.type").Str == "tool_use" {
		o.names, o.arguments = append(o.names, event.Get("content_block.name").Str), append(o.arguments, "")
	}
	if len(o.arguments) > 0 {
		o.arguments[len(o.arguments)-1] += event.Get("delta.partial_json").Str
	}
	if usage := event.Get("usage"); usage.Exists() {
		o.read, o.write = usage.Get("cache_read_input_tokens").Int(), usage.Get("cache_creation_input_tokens").Int()
		o.input, o.output = usage.Get("input_tokens").Int()+o.read+o.write, usage.Get("output_tokens").Int()
		o.cutOff = event.Get("delta.stop_reason").Str == "max_tokens"
		o.readCharge(usage)
	}
}

func (o *outcome) check(t *testing.T, got model.Reply) {
	usage, charged := got.Usage, 0.0
	if usage.ChargedUSD != nil {
		charged = *usage.ChargedUSD
	}
	equal(t, []int{usage.Input(), usage.CacheRead, usage.CacheWrite, usage.Output}, []int{int(o.input), int(o.read), int(o.write), int(o.output)})
	equal(t, usage.Estimated, false)
	equal(t, charged, o.charged)
	equal(t, []bool{got.Finish == model.Refused, got.Finish == model.CutOff}, []bool{o.refused, o.cutOff && !o.refused})
	if o.refused {
		return
	}
	// twa puts a line break between two blocks of text.
	equal(t, strings.ReplaceAll(got.Message.Text, "\n", ""), strings.ReplaceAll(o.text, "\n", ""))
	if len(got.Message.Calls) != len(o.names) {
		t.Fatalf("got the calls %s, want %v", calls(got), o.names)
	}
	for i, call := range got.Message.Calls {
		equal(t, call.Name, o.names[i])
		switch written := gjson.Parse(o.arguments[i]); {
		case gjson.Valid(o.arguments[i]) && written.IsObject():
			equal(t, gjson.ParseBytes(call.Args).Value(), written.Value())
		case o.arguments[i] != "" && o.arguments[i] != "null":
			equal(t, call.Broken != "", true)
		}
	}
}

func TestRecordingsOfRealProviders(t *testing.T) {
	protocols := map[string]struct {
		id   modeltest.Protocol
		read func(*outcome, gjson.Result)
	}{
		"completions": {modeltest.Completions, (*outcome).readChat},
		"responses":   {modeltest.Responses, (*outcome).readResponses},
		"messages":    {modeltest.Anthropic, (*outcome).readMessages},
	}
	compared := 0
	for _, recorded := range readRecordings(t) {
		protocol, spoken := protocols[path.Base(recorded.When.Path)]
		events := recorded.events()
		// twa sends no audio, which Mistral counts in the total alone.
		if !spoken || recorded.Then.Status == 200 && events == nil || strings.Contains(recorded.Then.Body, "prompt_audio_seconds") {
			continue
		}
		compared++
		t.Run(path.Base(recorded.name), func(t *testing.T) {
			if status := recorded.Then.Status; status != 200 {
				kind := model.Permanent
				if strings.Contains(recorded.Then.Body, "exceed_context_size_error") {
					kind = model.Overflow
				}
				message := gjson.Get(recorded.Then.Body, "[error.message,message].0").Str
				newRig(t, protocol.id, reply{Status: status, Raw: recorded.Then.Body}).fail(kind, message)
				return
			}
			var want outcome
			for _, event := range events {
				protocol.read(&want, event)
			}
			want.check(t, newRig(t, protocol.id, reply{Raw: recorded.Then.Body}).step())
		})
	}
	if t.Logf("compared %d exchanges", compared); compared < 700 {
		t.Error("some recordings were not read")
	}
}
