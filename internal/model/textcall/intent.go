package textcall

import (
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/model"
)

// What the model is told of a call that did not run.
const (
	cutOffCall   = "not run: the output limit cut it off; send smaller calls"
	doubtInText  = "not run, as it may be only an example. To run it, write its block alone; otherwise give your answer"
	doubtNative  = "not run, as it was only text. To run it, make a real tool call; otherwise give your answer"
	nothingAsked = "nothing was changed, as your reply has no block. To change a file, write:\n"
)

// Words around a call, in lower case, that say whether it is meant or only shown.
var (
	exampleCues = []string{
		"example", "e.g.", "for instance", "such as", "like this", "like so", "look like", "looks like", "looked like",
		"the format", "this format", "syntax is", "the syntax", "illustrat", "hypothetic", "quot", "the docs", "documentation",
		"do not run", "don't run", "never run", "not going to", "won't", "will not", "not be run", "not run",
	}
	hearsayCues = []string{"would", "could", "you can", "you may", "you might", "says", "said", "contains", "shows", "reads", "printed",
		"emit", "output"}
	intentCues = []string{"let me", "let's", "i'll", "i will", "i need to", "i am going to", "i'm going to", "we need to", "we'll", "we will"}
)

// fixCues are words, in lower case, of a reply that reports or proposes a change.
var fixCues = []string{"fixed", "resolved", "to fix", "to resolve", "the fix", "the solution", "need to", "should be", "updated", "modified"}

// proseTags are those that models put around an answer.
var proseTags = []string{"answer", "final_answer", "response", "summary", "explanation", "solution", "thinking", "thought", "reasoning", "p"}

type intent int

const (
	meant intent = iota
	doubtful
	quoted
)

// reader turns the calls written in a reply to req into real ones.
type reader struct {
	req    model.Request
	inText bool // the model was asked to write them
}

// interpret takes the calls that are meant out of a reply's text. If there are
// none, but might have been, it adds a broken call, whose result asks the model.
func (r reader) interpret(reply model.Reply) model.Reply {
	box := signatures(r.req.Tools)
	text := reply.Message.Text
	var calls, doubts []model.Call
	var prose string
	passages, text := box.scan(text)
	from := 0
	for i, p := range passages {
		before, after := text[from:p.start], text[p.end:]
		if i+1 < len(passages) {
			after = ""
		}
		if last := &p.calls[len(p.calls)-1]; p.open && reply.Finish == model.CutOff {
			*last = brokenCall(last.Name, cutOffCall)
		}
		kept := text[from:p.end]
		switch r.judge(p, before, after) {
		case meant:
			calls = append(calls, p.calls...)
			if !slices.ContainsFunc(p.calls, func(call model.Call) bool { return call.Broken != "" }) {
				kept = before
			}
		case doubtful:
			doubts = append(doubts, p.calls...)
		}
		prose, from = joinText(prose, strings.TrimSpace(kept)), p.end
	}

	prefix := leakedID
	if r.inText {
		prefix = writtenID
	}
	switch {
	case len(doubts) > 0 && (len(calls) > 0 || !r.justAsked()):
		// Calls that were meant may rest on the doubtful one, so none runs.
		calls, prefix = []model.Call{r.question(doubts[0].Name)}, doubtID
	case len(calls) > 0:
		// A small model may repeat a block until the output limit stops it.
		calls = slices.CompactFunc(calls, func(a, b model.Call) bool { return a.Name == b.Name && string(a.Args) == string(b.Args) })
		reply.Message.Text = joinText(prose, strings.TrimSpace(text[from:]))
	case r.inventedTool(text) != "":
		calls, prefix = []model.Call{brokenCall(r.inventedTool(text), doubtInText)}, doubtID
	case r.onlyDescribesChange(box, text) && len(passages) > 0 && strings.Count(text, fence) <= 2*len(passages):
		// All its code is commands, so the edit block would be the wrong lesson.
		calls, prefix = []model.Call{r.question(passages[0].calls[0].Name)}, doubtID
	case r.onlyDescribesChange(box, text):
		editor, _ := box.find(editorTool)
		calls, prefix = []model.Call{brokenCall(editorTool, nothingAsked+editor.block(editExample))}, doubtID
	default:
		return reply
	}
	number(calls, prefix, r.req.Messages)
	reply.Message.Calls, reply.Message.Native = calls, nil
	return reply
}

// judge weighs a passage by the words before it, and those that end the reply after it.
func (r reader) judge(p passage, before, after string) intent {
	lead, trail := words(lastSentence(before)), words(after)
	intends := lists.AnyIn(lead, intentCues)
	shows := lists.AnyIn(lead, exampleCues)
	alone := strings.TrimSpace(before) == "" && trail == ""
	switch {
	case p.listing && r.inText && (alone || intends && !shows):
		return meant
	case p.listing && (alone || intends && !shows):
		return doubtful
	case p.listing:
		return quoted
	case shows && (intends || r.inText):
		return doubtful
	case r.inText:
		return meant
	case shows, lists.AnyIn(trail, exampleCues), lists.AnyIn(lead, hearsayCues) && !intends:
		return quoted
	case trail != "", p.fenced && !alone && !intends:
		return doubtful
	}
	return meant
}

func words(text string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "’", "'")
}

func lastSentence(text string) string {
	text = strings.TrimRight(strings.ReplaceAll(text, "e.g. ", "e.g."), space)
	start := 0
	for _, boundary := range []string{"\n\n", ". ", ".\n"} {
		start = max(start, strings.LastIndex(text, boundary))
	}
	return text[start:]
}

func (r reader) question(tool string) model.Call {
	if r.inText {
		return brokenCall(tool, doubtInText)
	}
	return brokenCall(tool, doubtNative)
}

// justAsked bounds the questions: a reply to one is taken as it stands.
func (r reader) justAsked() bool {
	history := r.req.Messages
	return len(history) > 0 && strings.HasPrefix(history[len(history)-1].CallID, doubtID)
}

// inventedTool returns the name of the block with which a first reply begins,
// though no tool has it. The toolbox answers that with the right names.
func (r reader) inventedTool(text string) string {
	t, ok := leadingTag(strings.TrimLeft(text[model.AfterReasoning(text):], space))
	if !ok || !r.inText || hasCalls(r.req.Messages) || slices.Contains(proseTags, t.name) {
		return ""
	}
	return t.name
}

// onlyDescribesChange reports whether the first answer to a task that ends with
// submit shows code, or speaks of a fix. In a chat, that may be just what was wanted.
func (r reader) onlyDescribesChange(box toolbox, text string) bool {
	return r.inText && box.submitsEdits() && !hasCalls(r.req.Messages) && (strings.Contains(text, fence) || lists.AnyIn(words(text), fixCues))
}
