package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/nikolalohinski/gonja/v2/builtins"
	jinja "github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
)

// Template is a system prompt in Jinja syntax.
type Template struct {
	Text string
	Path string // empty if it is built in
}

// findTemplate looks in dir, the folder of the agent YAML, and then among the built-in prompts.
func (s *Settings) findTemplate(dir, name string) (Template, error) {
	name = trim(name)
	fallback := ""
	if strings.HasSuffix(name, ".j2") {
		fallback = builtinText(name)
	}
	if dir == "" {
		return Template{Text: fallback}, nil
	}
	path := s.Folders.resolve(dir, name)
	text, err := readText(path)
	if isMissing(err) && fallback != "" {
		return Template{Text: fallback}, nil
	}
	return Template{Text: text, Path: path}, err
}

// Render returns the prompt for the given model id.
func (t Template) Render(modelID string) (prompt string, err error) {
	if !strings.Contains(t.Text, "{{") && !strings.Contains(t.Text, "{%") && !strings.Contains(t.Text, "{#") {
		return strings.TrimSpace(t.Text), nil
	}
	defer func() {
		if cause := recover(); cause != nil { // gonja panics on some faults, such as a division by zero
			err = fmt.Errorf("%s: %v", t.Path, cause)
		}
	}()
	filters := exec.NewFilterSet(map[string]exec.FilterFunction{
		// token-wise-agent's filter that renames shells on Windows.
		"refine": func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return in },
	}).Update(builtins.Filters)
	environment := &exec.Environment{
		Context:           exec.EmptyContext().Update(builtins.GlobalFunctions).Update(builtins.GlobalVariables),
		Filters:           filters,
		Tests:             builtins.Tests,
		ControlStructures: builtins.ControlStructures,
		Methods:           builtins.Methods,
	}
	template, err := exec.NewTemplate(filepath.Base(t.Path), jinja.New(), &confinedLoader{main: t}, environment)
	if err != nil {
		// The outer error only adds the whole source.
		if cause := errors.Unwrap(err); cause != nil {
			err = cause
		}
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	prompt, err = template.ExecuteToString(exec.NewContext(templateVariables(modelID)))
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	return strings.TrimSpace(prompt), nil
}

func templateVariables(modelID string) map[string]any {
	variables := map[string]any{
		"model_name":               modelID,
		"security_policy_filename": "security_policy.j2",
		"llm_security_analyzer":    true,
	}
	id := strings.ToLower(modelID)
	name := id[strings.LastIndex(id, "/")+1:]
	for _, family := range []struct{ mark, name string }{
		{"claude", "anthropic_claude"},
		{"gemini", "google_gemini"},
		{"deepseek", "deepseek"},
		{"qwen", "alibaba_qwen"},
		{"llama", "meta_llama"},
		{"stral", "mistral"}, // also codestral and devstral
		{"gpt-", "openai_gpt"},
	} {
		if strings.Contains(name, family.mark) {
			variables["model_family"] = family.name
			break
		}
	}
	if len(name) > 1 && name[0] == 'o' && strings.Contains("134", name[1:2]) {
		variables["model_family"] = "openai_gpt"
	}
	if strings.Contains(name, "gpt-5") {
		variables["model_variant"] = "gpt-5"
		if strings.Contains(name, "codex") {
			variables["model_variant"] = "gpt-5-codex"
		}
	}
	return variables
}

// A template that includes itself would otherwise overflow the stack.
const maxIncludes = 200

// confinedLoader lets a template include only what is in or under its own
// folder. gonja's loader would follow ".." to any file, such as .env.
type confinedLoader struct {
	main  Template
	reads int
}

func (l *confinedLoader) Resolve(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the template's folder", name)
	}
	return name, nil
}

func (l *confinedLoader) Inherit(string) (loaders.Loader, error) { return l, nil }

func (l *confinedLoader) Read(name string) (io.Reader, error) {
	if l.reads++; l.reads > maxIncludes {
		return nil, errors.New("too many includes: does a template include itself?")
	}
	if name == filepath.Base(l.main.Path) {
		return strings.NewReader(l.main.Text), nil
	}
	file, err := os.OpenInRoot(filepath.Dir(l.main.Path), name)
	if text := builtinText(name); isMissing(err) && text != "" {
		return strings.NewReader(text), nil
	}
	if err != nil {
		return nil, fileError(name, err)
	}
	defer file.Close()
	text, err := decodeText(name, file)
	return strings.NewReader(text), err
}
