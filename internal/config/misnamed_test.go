package config

import (
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestMisnamedSettingsGetAWarning(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"config.yml", "model: a", "config.yml: twa reads config.yaml"},
		{"config.yaml.txt", "model: a", "config.yaml.txt: twa reads config.yaml"},
		{".env", "AGENT_MDOEL=a", ".env:1: AGENT_MDOEL: twa does not read this variable; did you mean AGENT_MODEL?"},
		{".env", "openai_api_key=a", "did you mean OPENAI_API_KEY?"},
		{".env", "AGENT_MODE=a\nAGENT_MODEL=b\nOPENAI_API_BASE=http://localhost", ""},
		{"config.yaml", `{"mcpServers": {"a": {"command": "a", "autoApprove": []}}}`, "autoApprove: ignored: it is another agent's setting"},
		{userAgentName, "agent: {max_steps: 1}", `did you mean "step_limit"?`},
		{userAgentName, "agent: {max-cost: 1}", `did you mean "cost_limit"?`},
	} {
		got := strings.Join(newMachine(t, map[string]string{c.file: c.text}).load(Chat, Flags{}).Warnings, "\n")
		if !strings.HasSuffix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s with %q: got %q, want %q", c.file, c.text, got, c.want)
		}
	}
	for _, name := range []string{".twa.yml", "twa.yaml"} {
		m := newMachine(t, nil)
		testenv.Write(t, filepath.Join(m.workspace, name), "verify: make")
		if got := m.load(OneShot, Flags{}).Warnings; len(got) != 1 || !strings.HasSuffix(got[0], name+": twa reads .twa.yaml") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
