package textcall

import (
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/model"
)

// leakLimit is the number of replies with leaked calls at which the protocol
// changes. One is a slip, and not worth the prompt cache.
const leakLimit = 2

// evidenceIn says what in a history calls for the text protocol, if anything does.
func evidenceIn(history []model.Message) string {
	leaks := 0
	for _, message := range history {
		if madeAs(message, writtenID) {
			return "This conversation used the text protocol"
		}
		if madeAs(message, leakedID) {
			leaks++
		}
	}
	if leaks >= leakLimit {
		return "The model keeps printing its calls"
	}
	return ""
}

// refusals are what servers say, in lower case, when they or a model's chat
// template cannot handle tools, or the calls and results of a history.
var refusals = []string{
	"not support tool", "n't support tool", "not support function", "n't support function", "that support tool use",
	"tools are not supported", "tools is not supported", "tools not supported", "tool use is not supported",
	"calling is not supported", "calling is not enabled", "calls are not supported",
	"tools param requires", "enable-auto-tool-choice", "supplied: tools", "param: tools", "parameter: tools", "parameter: 'tools'",
	"roles must alternate", "role 'user' after role 'tool'", "failed to parse tool call", "failed to call a function",
}

func refusesTools(err error) bool {
	failure, permanent := model.ErrorOfKind(err, model.Permanent)
	return permanent && lists.AnyIn(strings.ToLower(failure.Message), refusals)
}

// ignoredTools reports whether a model that has never made a call tried to do
// the work in prose, and its server counted a prompt without the tools. An
// estimate can tell that only while the tools are a good part of the prompt.
func ignoredTools(req model.Request, reply model.Reply) bool {
	if reply.Usage.Estimated || hasCalls(req.Messages) || reply.Finish != model.CutOff && !strings.Contains(reply.Message.Text, fence) {
		return false
	}
	with := req.EstimateTokens()
	req.Tools = nil
	counted := reply.Usage.Input()
	return counted >= req.EstimateTokens()*4/5 && counted < with*4/5
}

func hasCalls(history []model.Message) bool {
	return slices.ContainsFunc(history, func(message model.Message) bool { return len(message.Calls) > 0 })
}
