package run

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"twa/internal/agent/meter"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
	"twa/internal/runlog"
)

// bareSession has only what a model's client needs.
func bareSession(settings config.Settings, endpoint *connect.Endpoint) *session {
	log := runlog.New(nil)
	return &session{settings: settings, endpoint: endpoint, log: log, meter: meter.New(log, meter.Budget{})}
}

func TestACompactionGoesToTheCheapModelOnlyIfThatCostsLess(t *testing.T) {
	const own, cheap = "claude-sonnet-5-6", "claude-haiku-5-5"
	summary := modeltest.Say("Notes.")
	for name, c := range map[string]struct {
		allowed bool
		purpose string
		tokens  int
		replies []modeltest.Reply
		want    []string
	}{
		"allowed":                   {true, runlog.PurposeCompaction, 50_000, []modeltest.Reply{summary}, []string{cheap}},
		"by default":                {false, runlog.PurposeCompaction, 50_000, []modeltest.Reply{summary}, []string{own}},
		"a step":                    {true, runlog.PurposeStep, 50_000, []modeltest.Reply{summary}, []string{own}},
		"the cache is cheaper":      {true, runlog.PurposeCompaction, 150_000, []modeltest.Reply{summary}, []string{own}},
		"it calls a tool in answer": {true, runlog.PurposeCompaction, 50_000, []modeltest.Reply{edit("a", "b"), summary}, []string{cheap, own}},
	} {
		server := modeltest.Serve(t, c.replies...)
		settings := config.Settings{Model: own, BaseURL: server.URL, CheapSummaries: c.allowed, Getenv: func(string) string { return "" }}
		endpoint, err := Connect(t.Context(), settings, nil)
		if err != nil {
			t.Fatal(err)
		}
		text := string(slices.Repeat([]byte("word"), c.tokens))
		req := model.Request{Purpose: c.purpose, Messages: []model.Message{{Role: model.User, Text: text}}}
		reply, err := bareSession(settings, endpoint).modelAt(endpoint).Client.Complete(t.Context(), req)
		var asked []string
		for _, request := range server.Requests() {
			asked = append(asked, request.Get("model").Str)
		}
		if err != nil || reply.Message.Text != "Notes." || !slices.Equal(asked, c.want) {
			t.Errorf("%s: asked %v, and got %+v, %v", name, asked, reply.Message, err)
		}
	}
}

func TestOnlyClaudesCacheIsKeptAlive(t *testing.T) {
	for id, want := range map[[3]string]int{
		{"anthropic", "claude-sonnet-5-6", "high"}: 2, {"anthropic", "claude-haiku-4-5", "high"}: 1, {"openai", "gpt-6.1-sol", ""}: 1,
	} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			endpoint := &connect.Endpoint{Info: catalog.Lookup(id[0], id[1], false)}
			endpoint.Client = model.ClientFunc(func(context.Context, model.Request) (model.Reply, error) {
				calls++
				return model.Reply{Message: model.Message{Text: "ok"}, Usage: model.Usage{CacheRead: 100_000}}, nil
			})
			s := bareSession(config.Settings{LLM: config.LLMParams{Effort: id[2]}, Getenv: func(string) string { return "" }}, endpoint)
			s.keepAlive = &meter.KeepAlive{}
			_, err := s.metered(endpoint).Complete(t.Context(), model.Request{Purpose: runlog.PurposeStep})
			time.Sleep(6 * time.Minute)
			s.keepAlive.Stop()
			if err != nil || calls != want {
				t.Errorf("%v: %d calls, %v", id, calls, err)
			}
		})
	}
}
