package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/catalog"
)

// options reads settings written as NAME=value; model, key and base stand for the flags.
func options(settings string) Options {
	values := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	return Options{Model: values["model"], APIKey: values["key"], BaseURL: values["base"], Getenv: func(name string) string { return values[name] }}
}

func TestResolve(t *testing.T) {
	protocols := map[protocol]string{viaAnthropic: "messages", viaResponses: "responses", viaCompletions: "chat"}
	for _, c := range [][2]string{
		{"key=k OPENAI_API_KEY=o", "messages api.anthropic.com claude-sonnet-5-6 k"},
		{"key=sk-or-1", "chat openrouter.ai anthropic/claude-sonnet-5.6 sk-or-1"},
		{"OPENAI_API_KEY=o DEEPSEEK_API_KEY=d", "responses api.openai.com gpt-6.2-sol o"},
		{"model=claude-opus-5 ANTHROPIC_API_KEY=a", "messages api.anthropic.com claude-opus-5 a"},
		{"model=openai/gpt-5.4 key=sk-ant-1 OPENAI_API_KEY=o", "responses api.openai.com gpt-5.4 o"},
		{"model=openai/gpt-5.4 base=https://api.openai.com/v1/ key=k", "responses api.openai.com gpt-5.4 k"},
		{"model=openai/qwen/coder base=https://gateway.test/v1 key=sk-or-1", "chat gateway.test qwen/coder sk-or-1"},
		{"model=openai/responses/x base=https://gateway.test OPENAI_API_KEY=o", "responses gateway.test x "},
		{"model=openai/x OPENAI_BASE_URL=https://gateway.test OPENAI_API_KEY=o", "chat gateway.test x o"},
		{"model=openai/x base=http://127.0.0.1:1 OPENAI_API_KEY=o", "chat 127.0.0.1:1 x o"},
		{"model=x base=http://box.test ANTHROPIC_API_KEY=a", "chat box.test x "},
		{"model=ollama_chat/qwen3:8b key=sk-ant-1 OPENAI_API_KEY=o", "chat localhost:11434 qwen3:8b "},
	} {
		r, err := resolve(options(c[0]))
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := fmt.Sprint(protocols[r.protocol], " ", r.base.Host, " ", r.name, " ", r.key); got != c[1] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestSetupErrorsSayWhatToDo(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                      "export ANTHROPIC_API_KEY",
		"base=http://box.test":                  "--model openai/NAME",
		"model=openai/":                         "names no model",
		"model=qwen/coder key=k":                "use openai/qwen/coder with --base-url",
		"model=deepseek/x OPENAI_API_KEY=o":     "set DEEPSEEK_API_KEY",
		"model=openai/x key=sk-ant-1":           "is for anthropic",
		"model=hosted_vllm/x":                   "HOSTED_VLLM_API_BASE",
		"model=openai/x base=localhost:8080":    "http://HOST",
		"model=openai/x key=\u201cquoted\u201d": "non-ASCII",
	} {
		_, err := resolve(options(settings))
		if setup, ok := errors.AsType[SetupError](err); !ok || !strings.Contains(setup.Error(), want) {
			t.Errorf("%q: got %v, want %q", settings, err, want)
		}
	}
}

func TestUnknownIsNotFree(t *testing.T) {
	for settings, want := range map[string]string{
		"model=ollama/gpt-4o":                              "0 true",
		"model=openai/new base=http://box.test":            "0 false",
		"model=openai/responses/mine base=http://box.test": "7 true",
	} {
		o := options(settings)
		o.Prices = map[string]catalog.UserPrice{"mine": {Input: 7}}
		endpoint, err := Open(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(endpoint.Info.Cost(model.Usage{Fresh: 1e6})); got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestCommandsInheritNoProvidersKey(t *testing.T) {
	for _, p := range providers {
		for _, name := range slices.Concat(p.keyVariables, p.tokenVariables) {
			if !slices.Contains(config.KeyVariables(), name) {
				t.Errorf("config.KeyVariables lacks %s", name)
			}
		}
	}
}

func TestEveryDefaultModelIsPricedAndOnSale(t *testing.T) {
	for _, p := range providers {
		info := catalog.Lookup(p.name, p.defaultModel, false)
		retired := info.Retires != "" && info.Retires <= catalog.Catalog{}.Date()
		if p.defaultModel != "" && (info.Price == nil || info.Window == 0 || retired) {
			t.Errorf("%s/%s: %+v", p.name, p.defaultModel, info)
		}
	}
}

func TestACostLimitNeedsAPrice(t *testing.T) {
	for settings, priced := range map[string]bool{
		"model=claude-opus-5-6":                                 true,
		"model=local/absent.gguf":                               true,
		"model=openai/deepseek-flash base=https://box.test":     true,
		"model=openai/mine base=https://box.test":               true,
		"model=openai/new base=https://box.test":                false,
		"model=anthropic/claude-opus-5-60 ANTHROPIC_API_KEY=a":  false,
		"model=openrouter/nobody/nothing OPENROUTER_API_KEY=or": false,
	} {
		o := options(settings)
		o.Prices = map[string]catalog.UserPrice{"mine": {Input: 7}}
		if err := RequirePrice(o); priced != (err == nil) || err != nil && !strings.Contains(err.Error(), "pricing.yaml") {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func TestTheCheapModelCostsLess(t *testing.T) {
	for _, p := range providers {
		if p.cheapModel == "" {
			continue
		}
		endpoint, err := Open(t.Context(), options("key=k model="+p.name+"/"+p.defaultModel))
		if err != nil || endpoint.CheapModel != p.name+"/"+p.cheapModel {
			t.Errorf("%s: got %+v, %v", p.name, endpoint, err)
		}
	}
	for settings, want := range map[string]string{
		"model=claude-haiku-5-5": "", "model=grok-4.7": "", "model=ollama/x": "", "model=openai/kimi-k3 base=https://box.test": "",
		"model=openai/responses/gpt-6.1-sol base=https://box.test":      "openai/responses/gpt-6-luna",
		"model=openai/deepseek-v4-pro base=https://api.deepseek.com/v1": "openai/deepseek-flash",
	} {
		if endpoint, err := Open(t.Context(), options("key=k "+settings)); err != nil || endpoint.CheapModel != want {
			t.Errorf("%s: got %+v, %v", settings, endpoint, err)
		}
	}
}
