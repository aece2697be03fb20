package turn

import (
	"slices"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/model"
	"twa/internal/runlog"
)

// Model is a model whose every call is metered against the run's one budget.
type Model struct {
	runlog.Model

	Client model.Client
	Params model.Params
	Window int
	// TextOnly says that it is known not to see images.
	TextOnly bool
}

// ThreadOptions describe a Thread. Only Skills and Past are optional.
type ThreadOptions struct {
	Name  string // of the conversation in the log
	Log   *runlog.Log
	Model Model

	// System is the system prompt, to which the user's Instructions are added.
	System       string
	Instructions *brief.Instructions
	// Skills returns the list that follows them.
	Skills func() string

	ToolNames []string
	Tools     tools.Options

	// Past is the events from before a resume.
	Past []runlog.Event
}

// Thread is a conversation with its tools. The main one outlives a turn, and through the log a process.
type Thread struct {
	*agent.Agent

	Toolbox *tools.Set
	// System is the system prompt of the next conversation that the thread opens.
	System string

	instructions *brief.Instructions
	skills       func() string
	begun        bool

	images     []model.Image // of the latest request
	imagesSent bool          // in this conversation
}

// NewThread returns a thread that has logged nothing yet.
func NewThread(options ThreadOptions) (*Thread, error) {
	t := &Thread{System: options.System, instructions: options.Instructions, skills: options.Skills}
	options.Tools.Instructions, options.Tools.Window = t.InstructionsFor, options.Model.Window
	options.Tools.TextOnly, options.Tools.Forgotten = options.Model.TextOnly, func() { t.instructions.Forget() }
	var err error
	if t.Toolbox, err = tools.New(options.toolNames(), options.Tools); err != nil {
		return nil, err
	}
	m := options.Model
	t.Agent = agent.New(options.Log, options.Name, agent.Options{Model: m.Client, Params: m.Params, Window: m.Window, Tools: t.Toolbox})
	t.Recall(options.Past)
	return t, nil
}

// toolNames keeps for a resumed conversation the tools that its model was told of, whatever the settings say now.
func (o ThreadOptions) toolNames() (names []string) {
	for _, event := range slices.Backward(o.Past) {
		if event.Type != runlog.TypeOpen || event.Conversation != o.Name {
			continue
		}
		for _, spec := range event.Open.Tools {
			if slices.Contains(tools.Names(), spec.Name) {
				names = append(names, spec.Name)
			}
		}
		return names
	}
	return o.ToolNames
}

// Begin opens the conversation, unless it is open or was resumed. It must come before the first message.
func (t *Thread) Begin() {
	if t.begun {
		return
	}
	t.begun = true
	system := t.systemPrompt() // a resumed conversation too has been given these instructions
	if t.Conversation().Open == nil {
		t.Open(system)
	}
}

// Clear replaces the conversation by an empty one.
func (t *Thread) Clear(instructions *brief.Instructions) {
	t.instructions, t.begun, t.images = instructions, true, nil
	t.Open(t.systemPrompt())
}

// Attach has images go with the user's next words, and again if the conversation starts over for them.
func (t *Thread) Attach(images []model.Image) { t.images, t.imagesSent = images, false }

// Open begins the conversation afresh.
func (t *Thread) Open(system string) {
	t.imagesSent = false
	t.Agent.Open(system)
}

// Say is that of Agent, with the attached images.
func (t *Thread) Say(text, request string) {
	if request == "" || t.imagesSent {
		t.Agent.Say(text, request)
		return
	}
	t.imagesSent = true
	t.Agent.Say(text, request, t.images...)
}

// systemPrompt also marks the instructions in it as given.
func (t *Thread) systemPrompt() string {
	prompt := brief.Paragraphs(t.System, t.instructions.Opening())
	if t.skills != nil {
		prompt = brief.Paragraphs(prompt, t.skills())
	}
	return prompt
}

// InstructionsFor returns the user's instructions for a file's folder, unless the model has had them.
func (t *Thread) InstructionsFor(path string) string { return t.instructions.Entering(path) }

// Show tells the tools of code that the model gets by other means.
func (t *Thread) Show(excerpts []brief.Excerpt) {
	for _, excerpt := range excerpts {
		t.Toolbox.Shown(excerpt.Path, excerpt.Start, excerpt.End)
	}
}

// SetModel hands the conversation to another model.
func (t *Thread) SetModel(m Model) {
	t.Model, t.Params, t.Window, t.Toolbox.Window = m.Client, m.Params, m.Window, m.Window
	t.Toolbox.TextOnly = m.TextOnly
}
