package run

import (
	"context"

	"twa/internal/agent"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/runlog"
)

// pinging is the strategy that a Ping records, and the purpose of its call.
const pinging = "ping"

// Ping asks the model for one word, to learn whether it answers. The call is
// metered and logged like any other. The log names no task, so nobody resumes it.
func Ping(ctx context.Context, options Options) (Result, error) {
	settings := &options.Settings
	settings.MCPServers, settings.Embeddings, settings.LLM.Retries = nil, config.Embeddings{}, new(0)
	s, err := open(ctx, options, runlog.Start{Strategy: pinging})
	if err != nil {
		return Result{}, err
	}
	_, err = s.askOnce(ctx, runlog.Main, pinging, "Answer in one word.", "Are you there?")
	return s.conclude(ctx, err)
}

// askOnce holds a conversation of one exchange, with no tools.
func (s *session) askOnce(ctx context.Context, conversation, purpose, prompt, text string) (model.Reply, error) {
	exchange := runlog.Conversation{Name: conversation}
	question := model.Message{Role: model.User, Text: text}
	exchange.Apply(s.log.Record(runlog.Event{Type: runlog.TypeOpen, Conversation: conversation, Open: &runlog.Open{System: prompt}}))
	exchange.Apply(s.log.Record(runlog.Event{Type: runlog.TypeMessage, Conversation: conversation, Message: &question}))
	req := exchange.Request()
	req.Params, req.Purpose, req.Final = s.model.Params, purpose, true
	reply, err := s.model.Client.Complete(ctx, req)
	if err == nil {
		s.log.Append(runlog.Event{Type: runlog.TypeReply, Conversation: conversation, Message: &reply.Message})
	}
	return reply, err
}

// conclude ends and closes a run that only asked questions. Failure is what stopped it, if anything.
func (s *session) conclude(ctx context.Context, failure error) (Result, error) {
	end := runlog.End{Stop: runlog.Answered}
	if failure != nil {
		end = agent.Ending(ctx, failure)
	}
	s.end(end)
	err := s.Close()
	return Result{Summary: s.summary, Accepted: end.Stop.Done(), Log: s.logPath}, err
}
