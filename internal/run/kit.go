package run

import (
	"context"
	"fmt"

	"twa/internal/config"
	"twa/internal/model/connect"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
)

// method returns the job's strategy, and gives the settings its step limit. A resumed run keeps its own.
func (job *Job) method() (strategy.Method, error) {
	if job.Resume != nil {
		job.Settings.Strategy, job.Settings.Plan = job.Resume.Start.Strategy, job.Resume.Start.Plan
		if job.Settings.Strategy == "" { // the loop goes on with one conversation, and so one model
			job.Settings.Escalate = ""
		}
	}
	method, err := strategy.Choose(job.Settings)
	if !job.Settings.StepLimitGiven {
		job.Settings.StepLimit = method.Steps
	}
	return method, err
}

// kit hands the turn to a strategy.
func (t *turn) kit(others map[string]strategy.Model) strategy.Kit {
	options := t.ToolOptions()
	options.Ran, options.Progressed = t.gate.Observe, t.progressed
	return strategy.Kit{
		Task:         t.task,
		Issue:        t.settings.Instance(t.task),
		Log:          t.log,
		Model:        t.model(t.endpoint),
		Others:       others,
		Tools:        options,
		Gate:         t.gate,
		Start:        t.base,
		Main:         t.enter,
		Opening:      t.opening,
		Rank:         t.rank,
		Instructions: t.newInstructions,
	}
}

func (s *Session) model(endpoint *connect.Endpoint) strategy.Model {
	return strategy.Model{
		Model:  runlog.Model{ID: endpoint.ID, BaseURL: s.Secrets.Mask(endpoint.BaseURL)},
		Client: s.metered(endpoint),
		Params: params(s.settings.LLM),
		Window: endpoint.Info.Window,
	}
}

// connectOthers opens further models, so that a missing key shows before
// anything is spent. They close with the session.
func (s *Session) connectOthers(ctx context.Context, ids []string) (map[string]strategy.Model, error) {
	models := map[string]strategy.Model{}
	for _, id := range ids {
		endpoint, err := Connect(ctx, settingsFor(id, s.endpoint.ID, s.settings), s.waiting)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		closeEarlier := s.closeEndpoint
		s.closeEndpoint = func() { endpoint.Close(); closeEarlier() }
		models[id] = s.model(endpoint)
	}
	return models, nil
}

// settingsFor returns the settings of the model id in a run of the model first.
func settingsFor(id, first string, settings config.Settings) config.Settings {
	if !connect.SameService(id, first, settings.BaseURL != "") { // no key may go astray
		settings.BaseURL, settings.APIKey, settings.LLM.ExtraHeaders, settings.LLM.ExtraBody = "", "", nil, nil
	}
	if id != first { // these describe the model that they were written for
		settings.LLM.MaxInputTokens, settings.LLM.InputCostPerToken, settings.LLM.OutputCostPerToken = 0, nil, nil
	}
	settings.Model = id
	return settings
}
