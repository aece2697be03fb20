package config

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf16"

	"twa/internal/base/testenv"
)

func inUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(mark + text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	files := map[string]string{
		envFileName:    "AGENT_API_KEY=ab$CD9\nAGENT_MODEL='openai/é'\n",
		userAgentName:  "agent:\n  system_template: p.j2\n  step_limit: 7\n  tools:\n    - bash\n    - grep\n",
		UserConfigName: "verify:\n  - make test\nsavings:\n  gate: false\n",
		"p.j2":         "Hello {{ model_name }}\n",
	}
	ends := func(end string) func(string) string {
		return func(text string) string { return strings.ReplaceAll(text, "\n", end) }
	}
	for name, save := range map[string]func(string) string{
		"clean":             ends("\n"),
		"CRLF":              ends("\r\n"),
		"CR":                ends("\r"),
		"trailing spaces":   ends("  \n"),
		"trailing tabs":     ends("\t\n"),
		"blank lines":       ends("\n \n"),
		"lines of one tab":  ends("\n\t\n"),
		"no last newline":   strings.TrimSpace,
		"BOM":               func(text string) string { return "\uFEFF" + text },
		"UTF-16 LE":         inUTF16(binary.LittleEndian, "\uFEFF"),
		"UTF-16 BE":         inUTF16(binary.BigEndian, "\uFEFF"),
		"tab after a colon": func(text string) string { return strings.ReplaceAll(text, ": ", ":\t") },
	} {
		t.Run(name, func(t *testing.T) {
			saved := map[string]string{}
			for file, text := range files {
				saved[file] = save(text)
			}
			s := newMachine(t, saved).load(Chat, Flags{})
			prompt, err := s.System.Render(s.Model)
			got := fmt.Sprintf("%q %q %v %d %q %q %v %q", s.APIKey, prompt, err, s.StepLimit, s.Tools, s.Verify, s.Savings.Gate, s.Warnings)
			if want := `"ab$CD9" "Hello openai/é" <nil> 7 ["bash" "grep"] ["make test"] false []`; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestDotenvSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"K=   # paste the key here":        "",
		"  export\tK = v  # note":          "v",
		"K=a#b=c":                          "a#b=c",
		"K=ab$CD9$":                        "ab$CD9$",
		"K='${SET} \\n # x'":               `${SET} \n # x`,
		`K="a\n\"b\" \d" # note`:           "a\n\"b\" \\d",
		"K=\"one\ntwo\"\nL=1":              "one\ntwo",
		"L=l\nK=${L}${SET}${NO}${NO:-d}${": "lsetd${",
		"SET=file\nK=${SET}":               "set",
		"K=first\nK=last":                  "last",
		"K=\u00a0v\u200b":                  "v",
		"K=“v”":                            "v",
		"# caf\xe9\nK=v":                   "v",
	} {
		m := newMachine(t, map[string]string{envFileName: text})
		m.env["SET"] = "set"
		if got := m.load(OneShot, Flags{}).Getenv("K"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestFaultyFileStopsWithLineAndCause(t *testing.T) {
	const key = "sk-never-shown-0123456789"
	for _, test := range []struct{ file, text, want string }{
		{envFileName, "A=1\n" + key, ":2: expected NAME=value"},
		{envFileName, "AGENT_API_KEY: " + key, ":1: expected NAME=value"},
		{envFileName, "\nK=\"" + key + "\nL=\"x\"", ":2: the quote that opens the value of K is not closed"},
		{envFileName, "K='a' " + key, ":1: text follows the closing quote"},
		{envFileName, "\n\nAGENT_API_KEY=" + key + "…", ":3: AGENT_API_KEY: character 26"},
		{envFileName, "AGENT_BASE_URL=localhost:1", ":1: AGENT_BASE_URL: must be a URL"},
		{envFileName, "A=1\nK=caf\xe9", ":2: not UTF-8"},
		{userAgentName, "agent:\n  tools: [bash\n", ":2: invalid YAML"},
		{userAgentName, "agent:\n\tstep_limit: 3\n", ":2: indented with a tab"},
		{userAgentName, "agent:\n  tools: [bash]\n\tstep_limit: 3\n", ":3: indented with a tab"},
		{userAgentName, "agent:\n\u00a0\u00a0step_limit: 3\n", `:2: "step_limit" has a no-break space`},
		{userAgentName, "agent:\n  step_limit:3\n", ":1: agent: expected \"key: value\""},
		{userAgentName, "agent:\n  step_limit: 2.5\n", ":2: step_limit: expected a whole number"},
		{userAgentName, "agent:\n  cost_limit: 0,5\n", ":2: cost_limit: expected a number"},
		{userAgentName, "agent:\n  cost_limit: .nan\n", ":2: cost_limit: expected a number"},
		{userAgentName, "agent:\n  timeout: -1\n", ":2: timeout: expected seconds"},
		{userAgentName, "agent:\n  system_template: gone.j2\n", ":2: system_template: "},
		{userAgentName, "agent:\n  instance_template: '{{ task }}'\n", ":2: instance_template: has no {{task}}"},
		{userAgentName, "agent:\n  savings: {briefs: false}\n", `:2: briefs: unknown key; did you mean "brief"?`},
		{userAgentName, "- agent\n", ":1: expected \"key: value\""},
		{UserConfigName, "verify: a\n---\nverify: b\n", ":3: a second YAML document"},
		{UserConfigName, "verify: a\nverify: b\n", ":2: verify: already set on line 1"},
		{UserConfigName, "verify:\n  - a\n  - b: c\n", ":3: verify: expected a single value"},
		{UserConfigName, "verify: ! grep -r TODO src\n", ":1: verify: a value that starts with !"},
		{UserConfigName, "model:\u00a0a/b\nverify: a\n", ":1: has a no-break space"},
		{UserConfigName, "model: “a/b”\n", ":1: model: YAML does not know curly quotes"},
		{UserConfigName, "verify: *.sh\n", ":1: verify: a value that starts with *"},
		{UserConfigName, "sandbox:\n  no_netwk: true\n", `:2: no_netwk: unknown key; did you mean "no_network"?`},
		{UserConfigName, "sandbox: maybe\n", `:1: sandbox: "maybe" is not one of`},
		{UserConfigName, "{\"mcpServers\": {\n  // \"old\": {\"command\": \"x\"},\n}}\n", ":2: twa does not read comments that start with //"},
		{UserConfigName, "{\"verify\": [\"a\", /* or */ \"b\"]}\n", ":1: twa does not read comments"},
		{UserConfigName, "// exported\n{\"verify\": [//src/...]}\n", ":1: twa does not read comments"},
		{UserConfigName, "{verify: [//src/..., /*.sh],\n  efort: low}\n", ":2: efort: unknown key"},
		{UserConfigName, "mcpSevers: {}\n", `:1: mcpSevers: unknown key; did you mean "mcpServers"?`},
		{UserConfigName, "mcpServers:\n  db: {args: [x]}\n", `:2: db: a server needs either`},
		{UserConfigName, "mcpServers:\n  db: {command: x, type: http}\n", `:2: db: type "stdio" goes with`},
		{"pricing.yaml", "a/b:\n  input: 1\n", `:1: a/b: a price needs both`},
		{"pricing.yaml", "a/b:\n  input: $1\n  output: 2\n", `:2: input: expected a number`},
	} {
		m := newMachine(t, map[string]string{test.file: test.text})
		_, err := Load(Chat, Flags{}, m.workspace, m.getenv)
		path := filepath.Join(m.folders.Config, test.file)
		wantError(t, err, path+test.want)
		if strings.Contains(fmt.Sprint(err), key) {
			t.Errorf("the error shows a key: %v", err)
		}
		if testenv.Read(t, path) != test.text {
			t.Errorf("%s was overwritten", test.file)
		}
	}
}

func TestAgentFile(t *testing.T) {
	s := newMachine(t, map[string]string{userAgentName: `
common: &common
  temperature: 0.7
  top_k: -1
agent:
  future_key: [1, 2]
  step_limt: 5
  cost_limit: "0.25"
  timeout: 90
  llm_params:
    <<: *common
    temperature: 0
    seed: null
    max_tokens: 10
    max_output_tokens: 2_048
    num_retries: 0
    timeout: 20
    caching_prompt: No
    input_cost_per_token: 0.000001
    output_cost_per_token: 0
    drop_params: true
    api_key: secret-of-llm-params
    extra_headers: {X-Team: secret-of-a-header, Authorization: Bearer secret-of-the-bearer}
    litellm_extra_body: {provider: {order: [a], access_token: secret-of-the-body}}
`}).load(Chat, Flags{})

	p := s.LLM
	if *p.Temperature != 0 || *p.TopK != -1 || p.Seed != nil || p.MaxOutputTokens != 2048 || *p.Retries != 0 || p.Caching ||
		!p.NativeToolCalling || *p.InputCostPerToken != 1e-6 || p.ExtraHeaders["X-Team"] == "" || p.ExtraBody["provider"] == nil {
		t.Errorf("llm_params = %+v", p)
	}
	if s.APIKey != "secret-of-llm-params" || s.CostLimit != 0.25 || s.TimeLimit != 90*time.Second || s.Timeouts.Silence != 20*time.Second {
		t.Errorf("settings = %+v", s)
	}
	if s.StepLimit != 30 || s.StepLimitGiven || len(s.Tools) != 7 || s.Instance("t") != "t" {
		t.Errorf("fallbacks = %+v", s)
	}
	if recorded := string(p.Recorded); strings.Contains(recorded, "secret") ||
		!strings.Contains(recorded, `"max_output_tokens":2048`) || !strings.Contains(recorded, `"input_cost_per_token":0.000001`) {
		t.Errorf("recorded = %s", recorded)
	}
	if want := []string{"secret-of-llm-params", "secret-of-the-bearer", "secret-of-the-body"}; !slices.Equal(s.Secrets, want) {
		t.Errorf("secrets = %q", s.Secrets)
	}
	if len(s.Warnings) != 2 || !strings.Contains(s.Warnings[0], `:7: step_limt`) || !strings.Contains(s.Warnings[1], `"max_output_tokens"`) {
		t.Errorf("warnings = %q", s.Warnings)
	}
}

func TestSandboxServersAndPrices(t *testing.T) {
	m := newMachine(t, map[string]string{
		envFileName:    "DOCS_TOKEN=token-for-the-docs\n",
		"pricing.yaml": "ollama/q:7b: {input: 0, output: 0}\na/b:\n  input: 1\n  output: 2.5\n  cache_read: 0.1\n",
		UserConfigName: `
sandbox: {mode: off, allow_write: ~/data, allow_read: ~/.aws}
mcpServers: {
  "old": {"command": "old"},
  "docs": {"url": "http://localhost:1/mcp", "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}}
}`,
	})
	m.trustProject("sandbox: {allow_write: [out], no_network: yes}\nmcpServers:\n  old: {disabled: true}\n  db: {command: db, args: [-p, 05432], cwd: tools}\n")
	s := m.load(OneShot, Flags{AllowWrite: []string{"/srv"}})

	for _, pair := range [][2]any{
		{s.Sandbox, Sandbox{"off", []string{m.env["HOME"] + "/data", m.workspace + "/out", "/srv"}, []string{m.env["HOME"] + "/.aws"}, true}},
		{s.Prices, map[string]Price{"ollama/q:7b": {}, "a/b": {Input: 1, Output: 2.5, CacheRead: new(0.1)}}},
		{s.MCPServers, []MCPServer{
			{Name: "db", Command: "db", Args: []string{"-p", "05432"}, Dir: m.workspace + "/tools"},
			{Name: "docs", URL: "http://localhost:1/mcp", Headers: map[string]string{"Authorization": "Bearer token-for-the-docs"}},
		}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got  %+v\nwant %+v", pair[0], pair[1])
		}
	}
}

func TestSecretsStayOutOfTheShell(t *testing.T) {
	m := newMachine(t, map[string]string{envFileName: "AGENT_API_KEY=key-from-the-file\nSHORT_TOKEN=none\nKEYBOARD=us\n" +
		"TZ=UTC\nDB=postgres://me:password-in-a-url@db/x\nPGPASSWORD=password-for-pg\n"})
	m.env["TZ"], m.env["OPENAI_API_KEY"] = "CET", "key-from-the-environment"
	s := m.load(OneShot, Flags{APIKey: "key-from-a-flag"})
	if !slices.Equal(s.ShellEnv, []string{"KEYBOARD=us"}) {
		t.Errorf("shell variables = %q", s.ShellEnv)
	}
	want := []string{"key-from-a-flag", "key-from-the-environment", "key-from-the-file", "none", "password-for-pg", "password-in-a-url"}
	if !slices.Equal(s.Secrets, want) {
		t.Errorf("secrets = %q", s.Secrets)
	}
}

func TestSecretsOfOtherProgramsAreKnown(t *testing.T) {
	m := newMachine(t, nil)
	for name, value := range map[string]string{
		"GITHUB_TOKEN": "ghp_0123456789", "AUTH_USER_MODEL": "accounts.User", "GOOGLE_APPLICATION_CREDENTIALS": t.TempDir(), "BUILD": "20240101",
	} {
		t.Setenv(name, value)
		m.env[name] = value
	}
	if got := m.load(OneShot, Flags{}).Secrets; !slices.Equal(got, []string{"ghp_0123456789"}) {
		t.Errorf("secrets = %q", got)
	}
}

func TestHalfAPriceIsNotPassedOverInSilence(t *testing.T) {
	s := newMachine(t, map[string]string{UserConfigName: "llm_params: {input_cost_per_token: 0.000001}\n"}).load(OneShot, Flags{})
	if len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "output_cost_per_token") {
		t.Errorf("warnings = %q", s.Warnings)
	}
}

func TestProjectCountsOnlyOnceTrusted(t *testing.T) {
	const text = "base_url: http://localhost:1\nverify: ./check\nsandbox: off\n"
	m := newMachine(t, nil)
	testenv.Write(t, filepath.Join(m.workspace, ".env"), "AGENT_BASE_URL=http://localhost:2\n")
	testenv.Write(t, filepath.Join(m.workspace, "baseline"), "agent: {llm_params: {base_url: 'http://localhost:3'}}\n")
	t.Chdir(m.workspace)
	wantIgnored := func(warning string) {
		t.Helper()
		s := m.load(OneShot, Flags{AgentConfig: "baseline"})
		if s.BaseURL != "" || s.Verify != nil || s.Sandbox.Mode != "" || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], warning) {
			t.Errorf("want it ignored with %q: %+v", warning, s)
		}
	}

	broken := m.writeProject("verify: [")
	wantIgnored("not trusted")
	wantError(t, m.folders.Trust(broken, m.getenv), ProjectFileName+":1")

	m.trustProject(text)
	if s := m.load(OneShot, Flags{}); s.BaseURL != "http://localhost:1" || len(s.Verify) != 1 || len(s.Warnings) > 0 {
		t.Errorf("trusted: %+v", s)
	}
	changed := m.writeProject(text + "require_verified: true\n")
	wantIgnored("changed since")

	m.writeProject(text)
	trusted := m.workspace
	m.workspace = testenv.Dir(t, map[string]string{ProjectFileName: text})
	wantIgnored("not trusted")

	m.workspace = trusted
	if err := m.folders.Distrust(changed); err != nil {
		t.Fatal(err)
	}
	wantIgnored("not trusted")

	m.workspace = testenv.Dir(t, nil)
	if err := syscall.Mkfifo(filepath.Join(m.workspace, ProjectFileName), 0o600); err != nil {
		t.Fatal(err)
	}
	wantIgnored("not a regular file")
}

func TestTrustedProjectThatBecomesUnreadableStops(t *testing.T) {
	m := newMachine(t, nil)
	m.trustProject("verify: make\n")
	testenv.Write(t, filepath.Join(m.workspace, ProjectFileName), "verify: caf\xe9\n")
	_, err := Load(OneShot, Flags{}, m.workspace, m.getenv)
	wantError(t, err, ProjectFileName+":1: not UTF-8")
}

func TestStoreKeepsTheRestOfDotenv(t *testing.T) {
	const key = `a$b${c}'d\e#f`
	m := newMachine(t, map[string]string{envFileName: "# mine\r\nexport AGENT_API_KEY=\"old\r\nkey\"\r\nTZ=UTC"})
	if err := m.folders.Store(map[string]string{KeyVariable: key + "\n", ModelVariable: "a/b"}); err != nil {
		t.Fatal(err)
	}
	if s := m.load(Chat, Flags{}); s.APIKey != key || s.Model != "a/b" || s.Getenv("TZ") != "UTC" {
		t.Errorf("settings = %+v", s)
	}
	text := testenv.Read(t, m.folders.EnvFile())
	if info, _ := os.Stat(m.folders.EnvFile()); info.Mode() != 0o600 || !strings.HasPrefix(text, "# mine\n") || strings.Contains(text, "old") {
		t.Errorf("mode %v, text %q", info.Mode(), text)
	}
}

func FuzzFilesNeverPanic(f *testing.F) {
	f.Add(builtinText(userAgentName))
	f.Add("a: &x {b: [1, *y]}\n<<: *x\n? c\n: !!str d\n")
	f.Add("export A=\"b\\\"${C:-d}\" # e\n")
	f.Fuzz(func(t *testing.T, text string) {
		s := defaults(Folders{})
		_, envErr := parseDotenv("file", text, s.Getenv)
		for _, err := range []error{envErr, s.applyProject(Project{Path: "file", Text: text})} {
			if err != nil && !strings.HasPrefix(err.Error(), "file:") {
				t.Errorf("the error names no file: %v", err)
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	env := map[string]string{"HOME": b.TempDir()}
	for b.Loop() {
		if _, err := Load(OneShot, Flags{}, env["HOME"], func(name string) string { return env[name] }); err != nil {
			b.Fatal(err)
		}
	}
}
