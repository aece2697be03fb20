package run

import (
	"slices"

	"twa/internal/agent"
	"twa/internal/brief"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/tools"
)

// thread is the main conversation and its tools. It outlives a turn, and
// through the log a process.
type thread struct {
	*agent.Agent

	toolbox *tools.Set
}

// thread returns the main thread, and begins or recalls it on first use.
func (s *Session) thread() (*thread, error) {
	if s.main != nil {
		return s.main, nil
	}
	main := &thread{Agent: agent.New(s.log, runlog.Main, agent.Options{Params: params(s.settings.LLM)})}
	main.Recall(s.past)
	recalled := main.Conversation().Open

	names := s.settings.Tools
	if recalled != nil { // the model was told of these, whatever the settings say now
		names = builtinNames(recalled.Tools)
	}
	options := s.ToolOptions()
	options.Instructions = func(path string) string { return s.guidance.Entering(path) }
	toolbox, err := tools.New(names, options)
	if err != nil {
		return nil, err
	}
	main.Tools, main.toolbox = toolbox, toolbox
	s.main, s.past = main, nil
	s.bindModel()

	if system := s.systemPrompt(); recalled == nil {
		main.Open(system)
	}
	return main, nil
}

// systemPrompt also marks the instructions in it as given.
func (s *Session) systemPrompt() string {
	return s.Secrets.Mask(paragraphs(s.system, s.guidance.Opening()))
}

// bindModel points the main thread at the session's model.
func (s *Session) bindModel() {
	window := s.endpoint.Info.Window
	s.main.Model, s.main.Window, s.main.toolbox.Window = s.metered(s.endpoint), window, window
}

// show tells the tools of code that the model gets by other means.
func (t *thread) show(excerpts []brief.Excerpt) {
	for _, excerpt := range excerpts {
		t.toolbox.Shown(excerpt.Path, excerpt.Start, excerpt.End)
	}
}

func builtinNames(specs []model.Tool) (names []string) {
	for _, spec := range specs {
		if slices.Contains(tools.Names(), spec.Name) {
			names = append(names, spec.Name)
		}
	}
	return names
}
