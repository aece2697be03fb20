package catalog

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/model"
)

const (
	liteLLMList = `{
	"sample_spec": {"mode": "one of"},
	"new": {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 900, "max_output_tokens": 90,
		"input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6, "cache_read_input_token_cost": 2e-7,
		"input_cost_per_token_flex": 1e-6, "output_cost_per_token_flex": 4e-6,
		"input_cost_per_token_above_200k_tokens": 4e-6, "output_cost_per_token_above_200k_tokens": 12e-6},
	"deepseek/nightly": {"litellm_provider": "deepseek", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6,
		"off_peak_pricing": {"input_cost_per_token": 5e-7, "output_cost_per_token": 1e-6,
			"windows": [{"hours_utc": ["04:00-06:00", "22:00-00:00"], "weekdays": [1]}, {"hours_utc": "00:00-00:00", "weekdays": [7]}]}},
	"unpriced": {"litellm_provider": "openai", "mode": "chat"},
	"negative": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": -1, "output_cost_per_token": -1},
	"x\nopenai/gpt-4o": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}}`

	genAIList = `{"units": {}, "providers": [{"id": "openai", "models": [
	{"id": "new", "prices": [{"prices": {"input_mtok": 2, "output_mtok": 8}},
		{"constraint": {"start_date": "2100-02-01"}, "prices": {"input_mtok": 4, "output_mtok": 8}}]},
	{"id": "newer", "match": {"or": [{"equals": "newest"}, {"starts_with": "newer-"}]}, "context_window": 50,
		"prices": {"input_mtok": {"base": 3, "tiers": [{"start": 10, "price": 6}]}, "output_mtok": 9}}]}]}`
)

func date(text string) time.Time {
	at, _ := time.Parse("2006-01-02 15", text)
	return at
}

func TestAnUpdateGoesOverTheBuiltInTable(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"genai.json": genAIList})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(liteLLMList)) }))
	defer server.Close()
	sources := []string{server.URL, filepath.Join(dir, "genai.json")}
	if n, err := Update(t.Context(), filepath.Join(dir, FileName), sources, date("2100-01-01 00")); n != 4 || err != nil {
		t.Fatal(n, err)
	}
	updated := Load(dir)
	for _, c := range []struct {
		id, at string // 2100-01-04 is a Monday
		usage  model.Usage
		want   Rates
	}{
		{"openai/new", "2100-01-31 23", model.Usage{}, Rates{2, 2, 0.2, 8}},
		{"openai/new", "2100-02-01 00", model.Usage{}, Rates{4, 4, 0.4, 8}},
		{"openai/new", "2100-01-04 00", model.Usage{Tier: model.Flex, Fresh: 200001}, Rates{2, 2, 0.2, 6}},
		{"openai/newest", "2100-01-04 00", model.Usage{CacheRead: 11}, Rates{6, 6, 6, 9}},
		{"deepseek/nightly", "2100-01-04 06", model.Usage{}, Rates{1, 1, 1, 2}},
		{"deepseek/nightly", "2100-01-04 23", model.Usage{}, Rates{0.5, 0.5, 0.5, 1}},
		{"deepseek/nightly", "2100-01-03 12", model.Usage{}, Rates{0.5, 0.5, 0.5, 1}},
		{"openai/gpt-4o", "2100-01-04 00", model.Usage{}, Rates{2.5, 2.5, 1.25, 10}},
	} {
		provider, name, _ := strings.Cut(c.id, "/")
		if got := updated.Lookup(provider, name, false).Price.At(c.usage, date(c.at)); got != c.want {
			t.Errorf("%s at %s: got %v, want %v", c.id, c.at, got, c.want)
		}
	}
	if updated.Date() != "2100-01-01" || updated.Lookup("openai", "newer-2", false).Price != nil {
		t.Errorf("the table of %s is wrong", updated.Date())
	}
	if _, err := Update(t.Context(), filepath.Join(dir, FileName), sources, date("2020-01-01 00")); err != nil || Load(dir) != (Catalog{}) {
		t.Errorf("a table older than the built-in one is in use: %v", err)
	}
}

func TestAFailedUpdateLosesNothing(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	dir := testenv.Dir(t, map[string]string{FileName: "old", "page": "<html>", "other": `{"a": 1}`, "cut": liteLLMList[:200], "good": liteLLMList})
	for source, want := range map[string]string{
		server.URL: "404", dir + "/page": "not JSON", dir + "/cut": "not JSON", dir + "/other": "no model", dir + "/absent": "absent",
	} {
		_, err := Update(t.Context(), filepath.Join(dir, FileName), []string{dir + "/good", source}, time.Now())
		if err == nil || !strings.Contains(err.Error(), want) || testenv.Read(t, filepath.Join(dir, FileName)) != "old" {
			t.Errorf("%s: got %v", source, err)
		}
	}
}
