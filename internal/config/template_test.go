package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// render renders text as the prompt of an agent YAML that lives in a folder of its own.
func render(t *testing.T, text, modelID string) (string, error) {
	dir := testenv.Dir(t, map[string]string{
		"outside.txt":        "outside",
		"agent/a.yaml":       "agent:\n  system_template: p.j2\n",
		"agent/p.j2":         text,
		"agent/parts/one.j2": "\uFEFFone {% include 'two.j2' %}",
		"agent/two.j2":       "two",
	})
	if err := os.Symlink("../outside.txt", filepath.Join(dir, "agent/link")); err != nil {
		t.Fatal(err)
	}
	return newMachine(t, nil).load(OneShot, Flags{AgentConfig: filepath.Join(dir, "agent/a.yaml")}).System.Render(modelID)
}

func TestRender(t *testing.T) {
	const model = "{{ model_family }}/{{ model_variant | default('none') }}"
	for _, test := range []struct{ text, model, want string }{
		{"\n plain {text} \n", "", "plain {text}"},
		{"{# note #}\n<{{ model_name | refine }}{{ task }}>\n", "a/<b>", "<a/<b>>"},
		{"{% include 'parts/one.j2' %}", "", "one two"},
		{"{% include 'system_prompt.j2' %}", "", strings.TrimSpace(builtinText("system_prompt.j2"))},
		{"a{% include 'gone.j2' ignore missing %}", "", "a"},
		{"{% macro f(n) %}{{ n }}{% if n %}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(2) }}", "", "210"},
		{"{% for i in range(2) %}{{ i }}{% endfor %}{{ range(1, 3) | join }}{{ range(9, 4, -2) | join }}", "", "0112975"},
		{model, "openrouter/anthropic/claude-x", "anthropic_claude/none"},
		{model, "openai/Qwen/QwQ", "alibaba_qwen/none"},
		{model, "openai/gpt-5.1-codex", "openai_gpt/gpt-5-codex"},
		{model, "openai/o3", "openai_gpt/none"},
		{model, "ollama/phi", "/none"},
	} {
		if got, err := render(t, test.text, test.model); got != test.want || err != nil {
			t.Errorf("%q for %q = %q, %v; want %q", test.text, test.model, got, err, test.want)
		}
	}
}

func TestTheChatsPromptAsksForSubmitOnlyIfTheAgentHasIt(t *testing.T) {
	for tools, want := range map[string]string{
		"[bash, submit]": "and submit together. Answer a question without submit.\nCode",
		"[bash, glob]":   "and send edits together with their check.\nCode",
	} {
		agent := "agent: {tools: " + tools + ", system_template: system_prompt_user.j2}"
		prompt, err := newMachine(t, map[string]string{userAgentName: agent}).load(Chat, Flags{}).System.Render("a/b")
		if err != nil || !strings.Contains(prompt, want) {
			t.Errorf("with %s the prompt lacks %q (%v):\n%s", tools, want, err, prompt)
		}
	}
}

func TestRenderFaults(t *testing.T) {
	for text, want := range map[string]string{
		"{% include '../outside.txt' %}": "outside the template's folder",
		"{% extends '../outside.txt' %}": "escapes",
		"{% include 'link' %}":           "escapes",
		"{% include 'gone.j2' %}":        "no such file",
		"{% include 'p.j2' %}":           "include itself",
		"a\n{% if %}":                    "p.j2:2:",
		"a\nb\n{{ x\nc":                  "p.j2:3:",
		"a\n{% if x %}\nb\n":             "p.j2:2:",
		"a\n{# open\n":                   "p.j2:2:",
		"a\n{{ 'open }}\n":               "p.j2:2:",
		"{% extends 'p.j2' %}":           "include itself",
		"a\n{{ 1 | nope }}":              "nope",

		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":  "does one call itself?",
		"{% for i in range(10000000000) %}a{% endfor %}":   "over 100000 numbers",
		"{{ " + strings.Repeat("(", 500_000) + " }}":       "nested over 10,000 deep",
		strings.Repeat("{{ a }}\n", 5000) + "{{ ) }}\nb\n": "p.j2:5001:",
	} {
		_, err := render(t, text, "")
		wantError(t, err, "p.j2", want)
		if err != nil && len(err.Error()) > 500 {
			t.Errorf("%q gives an error of %d bytes", text, len(err.Error()))
		}
	}
}
