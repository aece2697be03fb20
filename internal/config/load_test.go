package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
)

// machine is a user's home folder, environment and workspace.
type machine struct {
	t         *testing.T
	env       map[string]string
	workspace string
	folders   Folders
}

// newMachine puts the given files in the config folder.
func newMachine(t *testing.T, files map[string]string) *machine {
	m := &machine{t: t, env: map[string]string{"HOME": testenv.Dir(t, nil)}, workspace: testenv.Dir(t, nil)}
	m.folders = FindFolders(m.getenv)
	for name, text := range files {
		testenv.Write(t, filepath.Join(m.folders.Config, name), text)
	}
	return m
}

func (m *machine) getenv(name string) string { return m.env[name] }

func (m *machine) load(mode Mode, flags Flags) Settings {
	m.t.Helper()
	s, err := Load(mode, flags, m.workspace, m.getenv)
	if err != nil {
		m.t.Fatal(err)
	}
	return s
}

func (m *machine) writeProject(text string) Project {
	m.t.Helper()
	testenv.Write(m.t, filepath.Join(m.workspace, ProjectFileName), text)
	project, err := ReadProject(m.workspace)
	if err != nil {
		m.t.Fatal(err)
	}
	return project
}

func (m *machine) trustProject(text string) {
	m.t.Helper()
	if err := m.folders.Trust(m.writeProject(text), m.getenv); err != nil {
		m.t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

func TestBuiltinAgents(t *testing.T) {
	m := newMachine(t, nil)
	s := m.load(OneShot, Flags{})
	if got := s.Instance("a {{task}} $1"); got != "<issue>\na {{task}} $1\n</issue>" {
		t.Errorf("instance = %q", got)
	}
	if s.Model != "" || s.APIKey != "" || s.StepLimit != 30 || s.StepLimitGiven || s.TimeLimit != 0 || len(s.Warnings) > 0 {
		t.Errorf("one-shot = %+v", s)
	}
	if !slices.Contains(s.Tools, "submit") || !s.Savings.Gate || s.System.Text != builtinText("system_prompt.j2") {
		t.Errorf("one-shot = %+v", s)
	}

	s = m.load(Chat, Flags{})
	if s.StepLimit != 50 || !slices.Contains(s.Tools, "submit") || s.System.Text != builtinText("system_prompt_user.j2") || len(s.Warnings) > 0 {
		t.Errorf("chat = %+v", s)
	}

	s = m.load(OneShot, Flags{AgentConfig: "baseline"})
	if !slices.Equal(s.Tools, []string{"bash"}) || s.Savings != (Savings{}) || s.System.Text == "" {
		t.Errorf("baseline = %+v", s)
	}
}

func TestOneShotIgnoresTheChatsAgent(t *testing.T) {
	m := newMachine(t, map[string]string{userAgentName: "agent:\n  step_limit: 7\n"})
	if oneShot, chat := m.load(OneShot, Flags{}), m.load(Chat, Flags{}); oneShot.StepLimit != 30 || chat.StepLimit != 7 || !chat.StepLimitGiven {
		t.Errorf("step limits = %d and %d", oneShot.StepLimit, chat.StepLimit)
	}
}

func TestLaterSourcesWin(t *testing.T) {
	m := newMachine(t, nil)
	var flags Flags
	write := func(name, text string) func() {
		return func() { testenv.Write(t, filepath.Join(m.folders.Config, name), text) }
	}
	for _, source := range []struct {
		name string
		add  func()
	}{
		{"agent", write(userAgentName, "agent:\n  llm_params: {model: agent}\n")},
		{"user", write(UserConfigName, "model: user\n")},
		{"project", func() { m.trustProject("model: project\n") }},
		{"dotenv", write(envFileName, "AGENT_MODEL=dotenv\n")},
		{"environment", func() { m.env[ModelVariable] = "environment\r" }},
		{"flag", func() { flags.Model = "flag" }},
	} {
		source.add()
		if got := m.load(Chat, flags).Model; got != source.name {
			t.Errorf("model = %q, want %q", got, source.name)
		}
	}
	if got := m.load(Chat, Flags{}).Warnings; !slices.Equal(got, []string{"AGENT_MODEL overrides the value in your YAML"}) {
		t.Errorf("warnings = %q", got)
	}
}

func TestFlagsBeatFiles(t *testing.T) {
	m := newMachine(t, map[string]string{UserConfigName: "step_limit: 9\ncost_limit: 2\ntimeout: 5m\nverify: make\nsavings: {gate: off, dedupe: no}\n"})
	s := m.load(OneShot, Flags{})
	if s.StepLimit != 9 || s.CostLimit != 2 || s.TimeLimit != 5*time.Minute || !slices.Equal(s.Verify, []string{"make"}) || s.Savings.Gate {
		t.Errorf("from the file: %+v", s)
	}
	s = m.load(OneShot, Flags{
		MaxSteps: 3, MaxCost: new(0.0), Timeout: new(time.Duration(0)), Verify: []string{"a", "b"},
		With: []string{"gate", "tree"}, Without: []string{"tolerant-edits"},
	})
	if s.StepLimit != 3 || s.CostLimit != 0 || s.TimeLimit != 0 || !slices.Equal(s.Verify, []string{"a", "b"}) {
		t.Errorf("from flags: %+v", s)
	}
	if want := (Savings{Outlines: true, Distill: true, Gate: true, Tree: true}); s.Savings != want {
		t.Errorf("savings = %+v, want %+v", s.Savings, want)
	}
}

func TestBadFlags(t *testing.T) {
	m := newMachine(t, nil)
	for want, flags := range map[string]Flags{
		"nope.yaml: no such file": {AgentConfig: "nope.yaml"},
		"is a folder":             {AgentConfig: m.workspace},
		"--max-steps":             {MaxSteps: -1},
		"--max-cost":              {MaxCost: new(-1.0)},
		"--timeout":               {Timeout: new(-time.Second)},
		"--effort":                {Effort: "lots"},
		"--base-url":              {BaseURL: "localhost:8080"},
		"--api-key: character 3":  {APIKey: "sk…"},
		"--verify":                {Verify: []string{" "}},
		`did you mean "outlines"`: {Without: []string{"outline"}},
	} {
		_, err := Load(OneShot, flags, m.workspace, m.getenv)
		wantError(t, err, want)
	}
}

func TestFirstRunCreatesPrivateFilesAndNeverOverwrites(t *testing.T) {
	m := newMachine(t, map[string]string{userAgentName: "# mine\n"})
	m.load(OneShot, Flags{})
	if info, err := os.Stat(m.folders.EnvFile()); err != nil || info.Mode() != 0o600 {
		t.Errorf(".env: %v, %v", info, err)
	}
	if got := testenv.Read(t, m.folders.UserAgentFile()); got != "# mine\n" {
		t.Errorf("the user's agent became %q", got)
	}
	if testenv.Read(t, m.folders.EnvFile()) != testenv.Read(t, "../../.env.example") {
		t.Error(".env.example differs from the .env that twa creates")
	}
}

func TestUnusableHomeIsNotFatal(t *testing.T) {
	temporary := testenv.Dir(t, map[string]string{"file": ""})
	t.Setenv("TMPDIR", temporary)
	homes := []string{"", filepath.Join(temporary, "file")}
	if os.Getuid() != 0 { // permissions do not bind root
		for _, mode := range []os.FileMode{0o500, 0} {
			homes = append(homes, filepath.Join(temporary, mode.String()))
			if err := os.Mkdir(homes[len(homes)-1], mode); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, home := range homes {
		m := newMachine(t, nil)
		m.env["HOME"] = home
		s := m.load(Chat, Flags{})
		if s.StepLimit != 50 || len(s.Warnings) == 0 || !strings.HasPrefix(s.Folders.State, temporary) || !writable(s.Folders.Runs()) {
			t.Errorf("HOME=%q: folders %+v, warnings %q", home, s.Folders, s.Warnings)
		}
	}
}

func TestConfigFolderIgnoresXDG(t *testing.T) {
	env := map[string]string{"HOME": "/h", "XDG_CONFIG_HOME": "/x", "XDG_STATE_HOME": "/s", "XDG_CACHE_HOME": "relative"}
	f := FindFolders(func(name string) string { return env[name] })
	if f.Config != "/h/.config/token-wise-agent" || f.Runs() != "/s/twa/runs" || f.Cache != "/h/.cache/twa" {
		t.Errorf("folders = %+v", f)
	}
}
