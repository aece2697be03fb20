package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"twa/internal/agent/meter"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/connect"
	"twa/internal/model/retry"
	"twa/internal/model/transport"
	"twa/internal/run/strategy"
	"twa/internal/run/turn"
	"twa/internal/runlog"
)

// flexRetries come to about an hour: the flex tier turns requests away, at no charge, while the provider is busy.
const flexRetries = 60

// Connect opens the model that the settings name. Notify is told of any long wait.
func Connect(ctx context.Context, settings config.Settings, notify func(string)) (*connect.Endpoint, error) {
	if settings.CostLimit > 0 {
		if err := RequirePrice(settings); err != nil {
			return nil, err
		}
	}
	options := connectOptions(settings)
	options.Notify = notify
	endpoint, err := connect.Open(ctx, options)
	if missing, ok := errors.AsType[connect.NoKeyError](err); ok && options.APIKey != settings.APIKey {
		missing.SetupError = connect.SetupError(fmt.Sprintf("%s needs a key, and the one that you configured is for %s: set %s",
			settings.Model, settings.KeyFor.Model, missing.Variable))
		err = missing
	}
	return endpoint, asSetupError(err)
}

// APIKey returns the configured key, unless it was given for another provider than that of the settings' model.
func APIKey(settings config.Settings) string {
	if reaches(settings, settings.KeyFor) {
		return settings.APIKey
	}
	return ""
}

// extraHeaders is APIKey for the configured headers, any of which may hold a key.
func extraHeaders(settings config.Settings) map[string]string {
	if reaches(settings, settings.HeadersFor) {
		return settings.LLM.ExtraHeaders
	}
	return nil
}

// reaches reports whether the settings' model is served by the service that a credential is meant for.
func reaches(settings config.Settings, meant config.Service) bool {
	sameServer := settings.BaseURL != "" && settings.BaseURL == meant.BaseURL
	return meant.Model == "" || sameServer || connect.SameService(settings.Model, meant.Model, false)
}

// RequirePrice returns a SetupError if the calls of the settings' model cannot
// be counted against a limit on cost. It starts nothing, and sends nothing.
func RequirePrice(settings config.Settings) error {
	return asSetupError(connect.RequirePrice(connectOptions(settings)))
}

func asSetupError(err error) error {
	if _, ok := errors.AsType[connect.SetupError](err); ok {
		return SetupError{err}
	}
	return err
}

func connectOptions(settings config.Settings) connect.Options {
	ExportNetworkVariables(settings.Getenv)
	llm := settings.LLM
	options := connect.Options{
		Model:     settings.Model,
		APIKey:    APIKey(settings),
		BaseURL:   settings.BaseURL,
		Getenv:    settings.Getenv,
		Catalog:   catalog.Load(settings.Folders.Config),
		Prices:    UserPrices(settings),
		Window:    llm.MaxInputTokens,
		Limits:    transport.Limits(settings.Timeouts),
		Headers:   extraHeaders(settings),
		Body:      llm.ExtraBody,
		NoCaching: !llm.Caching,

		HalfPrice: settings.HalfPrice,
		// Parallel jobs have state folders of their own, but share the one for their waits.
		BatchFolder: filepath.Join(cmp.Or(settings.Getenv(retry.FolderVariable), settings.Folders.State), "batches"),
	}
	if llm.InputCostPerToken != nil && llm.OutputCostPerToken != nil {
		const million = 1e6
		options.Price = &catalog.UserPrice{Input: *llm.InputCostPerToken * million, Output: *llm.OutputCostPerToken * million}
	}
	return options
}

// UserPrices returns those of pricing.yaml, as the catalogue takes them.
func UserPrices(settings config.Settings) map[string]catalog.UserPrice {
	prices := map[string]catalog.UserPrice{}
	for id, price := range settings.Prices {
		prices[id] = catalog.UserPrice(price)
	}
	return prices
}

// ExportNetworkVariables lets .env choose the proxy and the certificates, which
// the standard library looks for in the process's own environment.
func ExportNetworkVariables(getenv func(string) string) {
	for _, name := range []string{
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	} {
		if value := getenv(name); value != "" {
			_ = os.Setenv(name, value) // fails only on a NUL, which no settings file may hold
		}
	}
}

// metered returns the only kind of client that a run may call.
func (s *session) metered(endpoint *connect.Endpoint) model.Client {
	llm := s.settings.LLM
	tariff := meter.Tariff{Model: endpoint.ID, MaxOutput: endpoint.Info.MaxOutput, Tier: endpoint.Tier, Cost: endpoint.Info.Cost}
	if endpoint.Tier == model.Flex {
		llm.Retries = cmp.Or(llm.Retries, new(flexRetries))
	}
	client := s.meter.Wrap(endpoint.Client, tariff)
	// Only Claude's cache is known to expire so soon. A budget for thinking would change with the output limit, and void it.
	if s.keepAlive != nil && endpoint.Info.Claude && (!endpoint.Info.ThinkingBudget || llm.Effort == "") {
		client = s.keepAlive.Wrap(client, tariff)
	}
	client = retry.Wrap(client, retry.Options{
		Retries: llm.Retries,
		MinWait: llm.RetryMinWait,
		MaxWait: llm.RetryMaxWait,
		Pause:   retry.SharedPause(s.settings.Getenv(retry.FolderVariable), endpoint.ID),
		Notice:  s.log.Notice,
	})
	return s.forSmallModels(client, endpoint)
}

func params(llm config.LLMParams) model.Params {
	return model.Params{
		Temperature:     llm.Temperature,
		TopP:            llm.TopP,
		TopK:            llm.TopK,
		Seed:            llm.Seed,
		MaxOutputTokens: llm.MaxOutputTokens,
		Effort:          llm.Effort,

		DefaultTemperature: llm.DefaultTemperature,
	}
}

func (s *session) modelAt(endpoint *connect.Endpoint) turn.Model {
	return turn.Model{
		Model:  runlog.Model{ID: endpoint.ID, BaseURL: endpoint.BaseURL},
		Client: s.withCheapSummaries(s.metered(endpoint), endpoint),
		Params: params(s.settings.LLM),
		Window: endpoint.Info.Window,

		TextOnly: endpoint.Info.TextOnly,
	}
}

// connectOthers opens further models, so that a missing key shows before
// anything is spent. They close with the session.
func (s *session) connectOthers(ctx context.Context, ids []string) (err error) {
	s.others = map[string]turn.Model{}
	for _, id := range ids {
		endpoint, err := s.connectOther(ctx, id)
		if err != nil {
			return err
		}
		s.others[id] = s.modelAt(endpoint)
	}
	if s.settings.CheapFirst {
		s.others[strategy.Cheap], err = s.cheapStart(ctx)
	}
	return err
}

func (s *session) connectOther(ctx context.Context, id string) (*connect.Endpoint, error) {
	endpoint, err := Connect(ctx, settingsFor(id, s.endpoint.ID, s.settings), s.log.Waiting)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	closeEarlier := s.closeEndpoint
	s.closeEndpoint = func() { endpoint.Close(); closeEarlier() }
	return endpoint, nil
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
