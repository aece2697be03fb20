package run

import (
	"context"

	"twa/internal/agent"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/text/secret"
)

// turnOptions are the parts of a turn that come from the session.
func (s *session) turnOptions() turn.Options {
	return turn.Options{
		Settings:   s.settings,
		MendAll:    s.mendAll,
		Log:        s.log,
		Tools:      s.env.ToolOptions(),
		Main:       s.main,
		Model:      s.model,
		Others:     s.others,
		Summaries:  s.env.Summaries,
		Embeddings: s.embeddings,
	}
}

// beginTurn begins the work on a task. If it cannot, it logs the end and returns nil.
func (s *session) beginTurn(ctx context.Context, task string, onlyLook bool) *turn.Turn {
	if len(s.turns) > 0 {
		learnProject(s.env.Secrets, s.env.Workspace.Root()) // the user may have added a key since
	}
	options := s.turnOptions()
	options.Task = s.env.Secrets.Mask(task) // it also goes into the undo list and the commit message, which pass no log
	if options.Task != task {
		s.log.Notice("The task holds a secret, which the model sees as " + secret.Placeholder + ". To have it used, put it in a variable or in .env.")
	}
	options.Label, options.OnlyLook = subject(options.Task), onlyLook
	t, err := turn.Begin(ctx, options)
	if err != nil {
		s.end(agent.Ending(ctx, err))
		return nil
	}
	learnIgnored(s.env.Secrets, t.Start)
	s.turns = append(s.turns, t.Start.ID)
	return t
}

func (s *session) endTurn(ctx context.Context, t *turn.Turn, end runlog.End) {
	t.End(ctx)
	s.end(end)
}

// newMainThread returns the conversation of the loop and of a chat, with the events from before a resume.
func (s *session) newMainThread(system string, past []runlog.Event) (*turn.Thread, error) {
	options := s.turnOptions()
	return turn.NewThread(turn.ThreadOptions{
		Name: runlog.Main, Log: s.log, Model: s.model, Past: past,
		System: system, Instructions: options.NewInstructions(), Skills: s.listSkills,
		ToolNames: s.settings.Tools, Tools: options.Tools,
	})
}

// tell adds a message that the model reads at its next call.
func (s *session) tell(text string) {
	s.main.Begin()
	s.main.Say(text, "")
}
