package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"twa/internal/agent/meter"
	"twa/internal/config"
	"twa/internal/jobs"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/proxy"
	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/connect"
	"twa/internal/run"
)

// benchAgents makes the arms that have an agent.
type benchAgents struct {
	shared     []string // twa's flags for every arm
	twaSteps   []string // the step limit for twa, if the tasks bring one
	containers *containerFlags
	budgeted   bool
	warn       func(string)

	endpoints []*connect.Endpoint
}

// close stops any local model that an arm started.
func (a *benchAgents) close() {
	for _, endpoint := range a.endpoints {
		endpoint.Close()
	}
}

func (a *benchAgents) connect(ctx context.Context, settings config.Settings) (*connect.Endpoint, error) {
	if a.budgeted || settings.CostLimit > 0 {
		escalated := settings
		escalated.Model = cmp.Or(settings.Escalate, settings.Model)
		if err := cmp.Or(run.RequirePrice(settings), run.RequirePrice(escalated)); err != nil {
			return nil, err
		}
	}
	endpoint, err := run.Connect(ctx, settings, a.warn)
	if err == nil {
		a.endpoints = append(a.endpoints, endpoint)
	}
	return endpoint, err
}

func (a *benchAgents) twa(ctx context.Context, flags string) (arm bench.Arm, err error) {
	own, err := shell.Fields(flags, os.Getenv)
	if err != nil {
		return arm, err
	}
	child, err := settle(slices.Concat(a.twaSteps, a.shared, own))
	if err != nil {
		return arm, err
	}
	endpoint, err := a.connect(ctx, child.Settings)
	if err != nil {
		return arm, err
	}
	agent := &jobs.Twa{Args: child.args, Timeout: child.TimeLimit, MaxCostUSD: child.CostLimit}
	agent.Env = []string{config.ModelVariable + "=" + endpoint.ID}
	if child.APIKey != "" { // even if the key is withheld, since the child would take an inherited one for this model's
		agent.Env = append(agent.Env, config.KeyVariable+"="+run.APIKey(child.Settings))
	}
	if child.BaseURL != "" {
		agent.Env = append(agent.Env, config.BaseURLVariable+"="+child.BaseURL)
	}
	if strings.HasPrefix(endpoint.ID, "local/") {
		if a.containers.on {
			return arm, errors.New("a local/ model cannot start in a container: run llama-server yourself, and give --base-url")
		}
		endpoint.Close() // each child starts its own
	}
	if a.containers.on && endpoint.Server.Sign != nil {
		return arm, errors.New("a cloud's credentials do not reach a container: give an API key, or leave out --docker")
	}
	if agent.Binary, err = a.containers.twaBinary(); a.containers.on {
		agent.Contain(child.Settings, endpoint.Server.BaseURL)
	}
	about := "twa on " + endpoint.ID + " " + strings.Join(child.args, " ") + jobs.DescribeAgentFiles(child.Settings)
	return bench.Arm{Agent: agent, About: about}, err
}

func (a *benchAgents) command(ctx context.Context, script string) (arm bench.Arm, err error) {
	if err := bench.CheckScript(script); err != nil {
		return arm, err
	}
	child, err := settle(a.shared)
	if err != nil {
		return arm, err
	}
	if child.HalfPrice {
		return arm, errors.New("another agent would pay in full: give --half-price to twa's arms alone, as in --arm twa=--half-price")
	}
	agent := bench.Command{Script: script, Timeout: child.TimeLimit, Budget: meter.Budget{CostUSD: child.CostLimit}}
	if child.StepLimitGiven {
		agent.Budget.Steps = child.StepLimit
	}
	endpoint, err := a.connect(ctx, child.Settings)
	switch {
	case err == nil && slices.Contains([]string{"azure", "bedrock", "vertex_ai"}, strings.Split(endpoint.ID, "/")[0]):
		return arm, fmt.Errorf("the proxy that meters another agent cannot reach %s: name the model at its own provider", endpoint.ID)
	case err == nil:
		agent.Upstream = upstream(endpoint)
		return bench.Arm{Agent: agent, About: script + " on " + endpoint.ID}, nil
	case child.Model != "" || a.budgeted || strings.Contains(script, "{model}") || strings.Contains(script, "{base_url}"):
		return arm, err
	}
	a.warn("no model is configured, so the calls of an --agent are not metered")
	return bench.Arm{Agent: agent, About: script}, nil
}

func upstream(endpoint *connect.Endpoint) *proxy.Upstream {
	server := endpoint.Server
	provider, _, _ := strings.Cut(endpoint.ID, "/")
	return &proxy.Upstream{
		Model: endpoint.ID, Name: server.Model, BaseURL: server.BaseURL, Key: server.Key, Headers: server.Headers,
		Cost: func(name string, usage model.Usage) (float64, bool) {
			if name == server.Model || name == endpoint.ID {
				return endpoint.Info.Cost(usage)
			}
			return catalog.Lookup(provider, name, true).Cost(usage) // agents give side jobs to smaller models
		},
	}
}
