package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"syscall"

	"github.com/nikolalohinski/gonja/v2/builtins"
	jinja "github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"twa/internal/host/disk"
	"twa/internal/text/plain"
)

// Template is a system prompt in Jinja syntax.
type Template struct {
	Text string
	Path string // empty if it is built in

	tools []string // of its agent, so that it need not name one that the model lacks
}

// findTemplate looks in dir, the folder of the agent YAML, and then among the built-in prompts.
func (s *Settings) findTemplate(dir, name string) (Template, error) {
	name, err := nonEmpty(name)
	if err != nil {
		return Template{}, err
	}
	fallback := ""
	if strings.HasSuffix(name, ".j2") {
		fallback = builtinText(name)
	}
	if dir == "" {
		return Template{Text: fallback}, nil
	}
	path := s.Folders.resolve(dir, name)
	text, err := readText(path)
	if disk.IsAbsent(err) && fallback != "" {
		return Template{Text: fallback}, nil
	}
	return Template{Text: text, Path: path}, err
}

// Render returns the prompt for the given model id.
func (t Template) Render(modelID string) (prompt string, err error) {
	if !strings.Contains(t.Text, "{{") && !strings.Contains(t.Text, "{%") && !strings.Contains(t.Text, "{#") {
		return strings.TrimSpace(t.Text), nil
	}
	if err := plain.CheckBrackets(t.Text); err != nil {
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	defer func() {
		if cause := recover(); cause != nil { // gonja panics on some faults, such as a division by zero
			err = fmt.Errorf("%s: %v", t.Path, cause)
		}
	}()
	loader := &confinedLoader{main: t}
	template, err := loader.parse()
	if err == nil {
		prompt, err = template.ExecuteToString(exec.NewContext(t.variables(modelID)))
	}
	switch {
	case loader.reads > maxIncludes:
		return "", fmt.Errorf("%s: %w", t.Path, errTooManyIncludes)
	case template == nil:
		return "", fmt.Errorf("%s:%d: %w", t.Path, t.lineOfFault(err), err)
	case err != nil:
		return "", fmt.Errorf("%s: %w", t.Path, err)
	}
	return strings.TrimSpace(prompt), nil
}

// lineOfFault finds a line from which on parsing fails as the whole text
// does. gonja gives no position for some faults, and the file's end for others.
func (t Template) lineOfFault(fault error) int {
	kind := func(err error) string {
		text, _, _ := strings.Cut(fmt.Sprint(err), "(Line:")
		return text
	}
	lines := strings.SplitAfter(t.Text, "\n")
	return 1 + sort.Search(len(lines)-1, func(i int) bool {
		_, err := (&confinedLoader{main: Template{Path: t.Path, Text: strings.Join(lines[:i+1], "")}}).parse()
		return kind(err) == kind(fault)
	})
}

func (t Template) variables(modelID string) map[string]any {
	variables := map[string]any{
		"tools":                    t.tools,
		"model_name":               modelID,
		"security_policy_filename": "security_policy.j2",
		"llm_security_analyzer":    true,
	}
	id := strings.ToLower(modelID)
	name := id[strings.Index(id, "/")+1:] // the provider says nothing: ollama serves more than Llama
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

// confinedLoader lets a template include only what is in or under its own
// folder. gonja's loader would follow ".." to any file, such as .env.
type confinedLoader struct {
	main  Template
	reads int
	used  allowance
}

func (l *confinedLoader) parse() (*exec.Template, error) {
	filters := exec.NewFilterSet(map[string]exec.FilterFunction{
		// token-wise-agent's filter that renames shells on Windows.
		"refine": func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return in },
	})
	globals := exec.EmptyContext().Update(builtins.GlobalFunctions).Update(builtins.GlobalVariables)
	globals.Set("range", l.used.numbersOf)
	template, err := exec.NewTemplate(filepath.Base(l.main.Path), jinja.New(), l, &exec.Environment{
		Context:           globals,
		Filters:           filters.Update(builtins.Filters),
		Tests:             builtins.Tests,
		ControlStructures: l.used.controlStructures(),
		Methods:           builtins.Methods,
	})
	if cause := errors.Unwrap(err); cause != nil {
		return nil, cause // the outer error only adds the whole source
	}
	return template, err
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
		return nil, errTooManyIncludes
	}
	if name == filepath.Base(l.main.Path) {
		return strings.NewReader(l.main.Text), nil
	}
	file, err := openIncluded(filepath.Dir(l.main.Path), name)
	if text := builtinText(name); disk.IsAbsent(err) && text != "" {
		return strings.NewReader(text), nil
	}
	if err != nil {
		return nil, disk.Named(name, err)
	}
	defer file.Close()
	data, err := disk.ReadWhole(name, file, maxFileSize)
	if err != nil {
		return nil, err
	}
	text, err := decode(name, data)
	return strings.NewReader(text), cmp.Or(err, plain.CheckBrackets(text))
}

// openIncluded does not wait for the writer of a pipe.
func openIncluded(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
