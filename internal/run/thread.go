package run

import (
	"slices"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/model"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
)

// thread returns the main thread, and begins or recalls it on first use. It
// outlives a turn, and through the log a process.
func (s *Session) thread() (*strategy.Thread, error) {
	if s.main != nil {
		return s.main, nil
	}
	main := &strategy.Thread{Agent: agent.New(s.log, runlog.Main, agent.Options{})}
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
	main.Tools, main.Toolbox = toolbox, toolbox
	s.main, s.past = main, nil
	main.Bind(s.model(s.endpoint))

	if system := s.systemPrompt(); recalled == nil {
		main.Open(system)
	}
	return main, nil
}

// systemPrompt also marks the instructions in it as given.
func (s *Session) systemPrompt() string {
	return s.Secrets.Mask(brief.Paragraphs(s.system, s.guidance.Opening()))
}

func builtinNames(specs []model.Tool) (names []string) {
	for _, spec := range specs {
		if slices.Contains(tools.Names(), spec.Name) {
			names = append(names, spec.Name)
		}
	}
	return names
}

// tell appends a notice that the model reads at its next call.
func (s *Session) tell(text string) error {
	main, err := s.thread()
	if err == nil {
		main.Say(s.Secrets.Mask(text), "")
	}
	return err
}
