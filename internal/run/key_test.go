package run

import (
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/config"
)

func TestAKeyStaysWithItsProvider(t *testing.T) {
	const paired, groq = "AGENT_MODEL=deepseek/a\nAGENT_API_KEY=one\n", "groq/b"
	for name, c := range map[string]struct {
		yaml, file, env string
		flags           config.Flags
		want            string
	}{
		"as configured":          {file: paired, want: "one"},
		"another model of it":    {file: paired, flags: config.Flags{Model: "deepseek/b"}, want: "one"},
		"--model":                {file: paired, flags: config.Flags{Model: groq}},
		"--model and a server":   {file: paired, flags: config.Flags{Model: groq, BaseURL: "http://localhost:1"}},
		"AGENT_MODEL":            {file: paired, env: "AGENT_MODEL=" + groq},
		"both exported":          {env: paired, flags: config.Flags{Model: groq}},
		"the model in YAML":      {yaml: "model: deepseek/a", file: "AGENT_API_KEY=one", env: "AGENT_MODEL=" + groq},
		"a gateway":              {file: paired + "AGENT_BASE_URL=http://localhost:1", flags: config.Flags{Model: groq}, want: "one"},
		"no model was named":     {file: "AGENT_API_KEY=one", flags: config.Flags{Model: groq}, want: "one"},
		"a key for this command": {file: paired, env: "AGENT_API_KEY=two", flags: config.Flags{Model: groq}, want: "two"},
		"--api-key":              {file: paired, flags: config.Flags{Model: groq, APIKey: "one"}, want: "one"},
	} {
		const folder = ".config/token-wise-agent/"
		env := map[string]string{"HOME": testenv.Dir(t, map[string]string{folder + ".env": c.file, folder + "config.yaml": c.yaml})}
		for entry := range strings.FieldsSeq(c.env) {
			variable, value, _ := strings.Cut(entry, "=")
			env[variable] = value
		}
		settings, err := config.Load(config.OneShot, c.flags, t.TempDir(), func(variable string) string { return env[variable] })
		if got := APIKey(settings); err != nil || got != c.want {
			t.Errorf("%s: the key is %q, want %q (%v)", name, got, c.want, err)
		}
	}
}

func TestHeadersStayWithTheirProvider(t *testing.T) {
	const deepseek, groq = "AGENT_MODEL=deepseek/a\n", "groq/b"
	for name, c := range map[string]struct {
		yaml, file, exported, flag string
		sent                       bool
	}{
		"as configured":       {file: deepseek, sent: true},
		"another model of it": {file: deepseek, flag: "deepseek/b", sent: true},
		"--model":             {file: deepseek, flag: groq},
		"AGENT_MODEL":         {file: deepseek, exported: groq},
		"the model in YAML":   {yaml: "model: deepseek/a", flag: groq},
		"a gateway":           {yaml: "model: deepseek/a", file: "AGENT_BASE_URL=http://localhost:1", flag: groq, sent: true},
		"no model was named":  {flag: groq, sent: true},
	} {
		const folder = ".config/token-wise-agent/"
		yaml := "llm_params: {extra_headers: {X-Team: one}}\n" + c.yaml
		home := testenv.Dir(t, map[string]string{folder + ".env": c.file, folder + "config.yaml": yaml})
		env := map[string]string{"HOME": home, "AGENT_MODEL": c.exported}
		settings, err := config.Load(config.OneShot, config.Flags{Model: c.flag}, t.TempDir(), func(name string) string { return env[name] })
		if got := connectOptions(settings).Headers; err != nil || (got != nil) != c.sent {
			t.Errorf("%s: the headers are %v (%v)", name, got, err)
		}
	}
}
