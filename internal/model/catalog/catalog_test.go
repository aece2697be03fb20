package catalog

import (
	"math"
	"strings"
	"testing"

	"twa/internal/model"
)

func TestEveryRowIsSound(t *testing.T) {
	models := Catalog{}.All()
	if rows := strings.Count(builtIn, "\t"); len(models) != rows {
		t.Errorf("%d of %d rows can be read", len(models), rows)
	}
	for id, info := range models {
		if find(builtIn, id).Price == nil || find(builtIn, id+"\x01").Price != nil {
			t.Errorf("%s is not found by its exact id alone", id)
		}
		if p := info.Price; p.CacheWrite < p.Input || p.Tiers[model.Flex].Input > p.Input {
			t.Errorf("%s: %+v", id, p)
		}
	}
	for alias, id := range aliases {
		if models[id].Price == nil {
			t.Errorf("%s leads nowhere", alias)
		}
	}
}

func TestCost(t *testing.T) {
	usage := model.Usage{Fresh: 1000, CacheWrite: 2000, CacheRead: 10000, Output: 100}
	for _, c := range []struct {
		provider, name string
		usage          model.Usage
		microDollars   float64
	}{
		{"anthropic", "claude-sonnet-4-6", usage, 3000 + 7500 + 3000 + 1500},
		{"anthropic", "claude-haiku-4-5", usage, 1000 + 2500 + 1000 + 500},
		{"anthropic", "claude-fable-5-1", usage, 10000 + 25000 + 2500 + 5000},
		{"openai", "gpt-5.5", usage, 5000 + 10000 + 5000 + 3000},
		{"openai", "gpt-5.6-sol", usage, 5000 + 12500 + 5000 + 3000},
		{"anthropic", "claude-sonnet-5-6", model.Usage{CacheWrite: 30, CacheWriteHour: 10, Output: 1, Tier: model.Batch}, 25 + 20 + 5},
		{"openai", "gpt-6.1-sol", model.Usage{Fresh: 300000, Output: 10, Tier: model.Flex}, 600000 + 75},
		{"openai", "gpt-6.1-sol", model.Usage{Fresh: 10, Output: 10, Tier: model.Priority}, 40 + 200},
		{"litellm_proxy", "claude-sonnet-4-6", usage, 15000},
		{"anthropic", "claude-haiku-5-5", model.Usage{Fresh: 100000, Output: 10}, 10005},
		{"anthropic", "claude-haiku-5-5", model.Usage{Fresh: 100000, CacheRead: 100, Output: 10}, 5 * 10006},
	} {
		got, ok := Lookup(c.provider, c.name, c.provider == "litellm_proxy").Cost(c.usage)
		if !ok || math.Abs(got*1e6-c.microDollars) > 1e-6 {
			t.Errorf("%s costs %v, %v; want %v millionths", c.name, got, ok, c.microDollars)
		}
	}
}

func TestOnlyAnExactIDHasAPrice(t *testing.T) {
	for _, name := range []string{"gpt-4o-audio", "gpt-4.1-mini-x", "", "my-model"} {
		if usd, ok := Lookup("openai", name, true).Cost(model.Usage{Fresh: 1}); ok {
			t.Errorf("%q costs %v", name, usd)
		}
	}
}

func TestAGatewayMaySpellClaudeWithADot(t *testing.T) {
	if Lookup("anthropic", "claude-opus-4.7", true).Price == nil || Lookup("anthropic", "claude-opus-4.7", false).Price != nil {
		t.Error("the dotted id must have a price behind a gateway, and only there")
	}
}

func TestUserPrices(t *testing.T) {
	prices := map[string]UserPrice{"a/b": {Input: 2, Output: 8}, "openai/a/c": {CacheRead: new(0.5)}, "a/c": {Input: 9}}
	listed := &Price{Rates: Rates{Input: 4, CacheWrite: 5, CacheRead: 1, Output: 20}}
	for _, c := range []struct {
		id     string
		listed *Price
		want   Rates
	}{
		{"openai/a/b", listed, Rates{Input: 2, CacheWrite: 2.5, CacheRead: 0.5, Output: 8}},
		{"a/b", nil, Rates{Input: 2, CacheWrite: 2, CacheRead: 2, Output: 8}},
		{"openai/a/c", listed, Rates{CacheRead: 0.5}},
	} {
		if price, ok := FindUserPrice(prices, c.id); !ok || price.Over(c.listed).Rates != c.want {
			t.Errorf("%s: got %+v, want %+v", c.id, price.Over(c.listed), c.want)
		}
	}
}
