package chat_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

func TestAQuestionMeetsNoGate(t *testing.T) {
	w := newWorld(t, say("It adds."), modeltest.Reply{Status: 401, Error: "bad key"}, say("Back."))
	out := w.pipe("\n  what does area do?  \r\n![shot](a.png)\nlast line", "--verify", "touch checked").Expect(0, "It adds.", "bad key", "Back.").Stdout
	wantText(t, out, "not Verification", "not \x1b")
	w.wantFile("checked", "")
}

func TestVerifyTellsTheModelWhatFails(t *testing.T) {
	w := newWorld(t, say("I see."))
	w.pipe("/verify\n/verify now\nwhy?\n", "--verify", "echo broken pipe dream; false").Expect(0, "Verification: failed", "takes no argument")
	w.wantSent(0, "The user ran the checks", "broken pipe dream")
}

func TestCompactAndClear(t *testing.T) {
	w := newWorld(t, say(strings.Repeat("Many words. ", 800)), say("Second."), say("The gist."), say("Third."), say("Fourth."))
	w.pipe("one\ntwo\n/compact\nthree\n/clear\nfix area in shapes.py\n/cost\n").Expect(0, "Compacted the conversation", "LLM calls      5")
	wantText(t, w.request(3).Body, "The gist.", "one", "not Many words")
	w.wantSent(4, "return w + h", "not The gist.", "not three")
}

func TestAnotherModelTakesOver(t *testing.T) {
	const id = "call|with:odd/characters"
	w := newWorld(t, modeltest.Reply{Raw: `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"` + id +
		`","function":{"name":"glob","arguments":"{\"pattern\":\"*\"}"}}]},"finish_reason":"tool_calls"}]}` + "\n\ndata: [DONE]\n\n"},
		say("First."), say("Second."), say("Third."))
	w.pipe("look\n/model nowhere/x\n/model "+string(modeltest.Anthropic)+"\nagain\n", "--model", string(modeltest.Completions)).
		Expect(0, "no known provider", "takes over", "Second.")
	taken := w.request(2)
	call, result := taken.Get("messages.1.content.0.id").Str, taken.Get("messages.2.content.0.tool_use_id").Str
	if taken.Protocol != modeltest.Anthropic || call == "" || call != result || strings.ContainsAny(call, "|:/") {
		t.Errorf("want usable ids that match, got:\n%s", taken.Body)
	}

	w.Env = append(w.Env, "AGENT_MODEL="+string(modeltest.Responses))
	w.pipe("once more\n", "--continue").Expect(0, "Third.")
	if got := w.request(3).Protocol; got != modeltest.Anthropic {
		t.Errorf("the resumed chat asked %s", got)
	}
}

func TestAKeyAndAServerStayWithTheirModel(t *testing.T) {
	w := newWorld(t, say("Hosted."))
	local := modeltest.Serve(t, say("Small."), say("Large."), say("Resumed."))
	toLocal := "/model lm_studio/small " + local.URL + "\n"
	w.pipe(toLocal+"a\n/model lm_studio/large\nb\n/model "+string(modeltest.Anthropic)+"\nc\n"+toLocal).Expect(0, "Small.", "Large.", "Hosted.")
	w.pipe("d\n", "--continue").Expect(0, "Resumed.")
	wantText(t, fmt.Sprint(w.request(0).Header), "test]")
	for _, request := range local.Requests() {
		wantText(t, fmt.Sprint(request.Header), "not test]")
	}
}

func TestTheCostLimitAsksBeforeGoingOn(t *testing.T) {
	dear := bash("ls")
	dear.Usage = &model.Usage{Output: 10_000}
	w := newWorld(t, dear, say("Finished."))
	out := w.pipe("work\n\ngo on\ny\n/cost\n", "--max-cost", "0.1").Expect(0, "cost limit of $0.10", "Raise it to $0.20?", "Limit          $0.20").Stdout
	if strings.Count(out, "Raise it") != 2 || strings.Index(out, "Finished.") < strings.LastIndex(out, "Raise it") {
		t.Errorf("want no call before the second question is answered:\n%s", out)
	}
}

func TestTheStepLimitIsForEachTurn(t *testing.T) {
	w := newWorld(t, bash("ls"), say("Second turn."))
	w.pipe("two\n", "-i", "hello", "--max-steps", "1").Expect(0, "step limit", "Second turn.")
}

func TestAFirstStartAsksForAModel(t *testing.T) {
	const key = "sk-test-0123456789abcdef"
	w := newWorld(t, say("Hello."))
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "AGENT_") })
	w.pipe("1\n").Expect(2, "no model is configured")

	s := w.start()
	for _, step := range [][2]string{{"Provider:", "99"}, {"Provider:", "another OpenAI-compatible server"}, {"Base URL:", w.model.URL}, {"Key:", key}, {"Model:", "tiny"}} {
		s.at(step[0])
		s.press(step[1] + "\r")
	}
	s.idle()
	s.do("hi", "Hello.")
	wantText(t, s.text(), "give a number", "openai/tiny", "not "+key)
	wantText(t, w.request(0).Header.Get("Authorization"), key)
	if info, err := os.Stat(w.Config(".env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file: %v, %v", info, err)
	}
}

func TestANamedModelAsksOnlyForItsKey(t *testing.T) {
	w := newWorld(t)
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool { return strings.HasPrefix(entry, "AGENT_") })
	s := w.start("--model", "deepseek/deepseek-chat")
	s.at("Key:")
	s.do("secret-value", "Saved in")
	wantText(t, testenv.Read(t, w.Config(".env")), "DEEPSEEK_API_KEY='secret-value'")
}

func TestTheProjectsFileAppliesOnceTrusted(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.path(".twa.yaml"), "verify: [echo yes > trusted]\n")
	w.pipe("/verify\n").Expect(0, "not trusted")
	for _, answer := range []string{"", "y"} {
		w.wantFile("trusted", "")
		s := w.start()
		s.at("Trust it?")
		s.do(answer, "verify: [echo yes > trusted]")
		s.do("/verify", "Verification:")
	}
	w.wantFile("trusted", "yes\n")
	wantText(t, w.chat().text(), "not Trust it?")
}

func TestARepositorysCommandIsOfferedAndAsksForTrust(t *testing.T) {
	w := newWorld(t, say("Looked."))
	testenv.Write(t, w.path(".claude/commands/state.md"), "---\ndescription: Report the state\n---\nState: !`echo fine`")
	s := w.chat()
	s.press("/sta")
	s.see("Report the state")
	s.press("\r")
	s.see("echo fine", "Trust it?")
	s.do("y", "Looked.")
	w.wantSent(0, "State: fine")
}
