package strategy

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/meter"
	"twa/internal/model"
	"twa/internal/run/turn"
	"twa/internal/runlog"
)

//go:embed prompts plans
var bundled embed.FS

// prompt joins the named files of prompts/.
func prompt(names ...string) string {
	var texts []string
	for _, name := range names {
		text, err := bundled.ReadFile("prompts/" + name + ".txt")
		if err != nil {
			panic(err) // the names are constants
		}
		texts = append(texts, strings.TrimSpace(string(text)))
	}
	return strings.Join(texts, "\n")
}

// role is a job for a fresh conversation. Its name is the purpose of its model calls.
type role struct {
	name   string
	title  string // of its conversation, if that is not the name
	system string
	tools  []string
	steps  int
	model  turn.Model // the attempt's, if zero

	// validate returns what is wrong with a report, if anything. The role gets one chance to mend it.
	validate func(ctx context.Context, report string) (string, error)
	// gated sends a report that stands through the gate.
	gated bool
	// resampled is set if the same first request may be sent again, and so is worth caching.
	resampled bool
}

// message is a text for a model, and the code that it holds verbatim.
type message struct {
	text  string
	shown []brief.Excerpt
}

func say(texts ...string) message { return message{text: brief.Paragraphs(texts...)} }

func (m message) and(more message) message {
	return message{brief.Paragraphs(m.text, more.text), slices.Concat(m.shown, more.shown)}
}

// task is the issue with what is known to fail, and no code.
func (a *attempt) task() message {
	return say(a.turn.Issue, tagged("failures", a.opening.Checks.Failures), a.handover)
}

// briefed is the issue with the code that it points at.
func (a *attempt) briefed() message {
	return message{brief.Paragraphs(a.opening.Text, a.handover), a.opening.Shown}
}

// runRole runs a role to its end. A role that fails is an End that is not done; an
// error is whatever must end the whole run.
func (a *attempt) runRole(ctx context.Context, r role, first message) (runlog.End, error) {
	if r.model.Client == nil {
		r.model = a.model
	}
	calls := &callLimit{client: r.model.Client, purpose: r.name, left: r.steps, oneCall: len(r.tools) == 0 && !r.resampled}
	r.model.Client = calls
	thread, err := a.newThread(r)
	if err != nil {
		return runlog.End{}, err
	}
	thread.Begin()
	thread.Show(first.shown)
	for _, excerpt := range first.shown {
		if rules := thread.InstructionsFor(excerpt.Path); !strings.Contains(first.text, strings.TrimSpace(rules)) {
			first.text = brief.Paragraphs(first.text, rules)
		}
	}
	thread.Say(first.text, a.turn.Issue)
	end := thread.Run(ctx, agent.Hooks{
		Inbox: func() []string {
			if calls.left == 1 && r.steps > 1 && len(r.tools) > 0 {
				return []string{prompt("last")}
			}
			return nil
		},
		Call:  a.tracking(thread),
		Judge: a.judgeFor(r),
	})
	return end, fatal(ctx, end)
}

func (a *attempt) newThread(r role) (*turn.Thread, error) {
	options := a.turn.Tools
	options.Savings.Gate = options.Savings.Gate && r.gated
	if !slices.Contains(r.tools, "bash") {
		options.Extra = nil // MCP tools may do what commands do
	}
	return turn.NewThread(turn.ThreadOptions{
		Name: a.nameConversation(cmp.Or(r.title, r.name)), Log: a.turn.Log, Model: r.model,
		System: r.system, Instructions: a.turn.NewInstructions(),
		ToolNames: r.tools, Tools: options,
	})
}

// nameConversation numbers the conversations of a role from the second on.
func (a *attempt) nameConversation(name string) string {
	if a.conversations[name]++; a.conversations[name] > 1 {
		return fmt.Sprintf("%s #%d", name, a.conversations[name])
	}
	return name
}

// judgeFor returns what judges a role's report, whether that is a reply or a call of submit.
func (a *attempt) judgeFor(r role) func(context.Context, runlog.End) agent.Result {
	objected := false
	return func(ctx context.Context, proposed runlog.End) agent.Result {
		report := proposed.Answer
		if r.validate != nil {
			objection, err := r.validate(ctx, report)
			result := agent.Result{Text: objection, IsError: true}
			switch {
			case err != nil:
				return agent.Result{Text: err.Error(), IsError: true, End: new(agent.Ending(ctx, err))}
			case objection != "" && objected:
				result.End = &runlog.End{Stop: runlog.Stuck, Answer: report, Reason: "the " + r.name + " step gave nothing usable"}
				return result
			case objection != "":
				objected = true
				return result
			}
		}
		if r.gated {
			return a.turn.Judge(ctx, runlog.End{Stop: runlog.Submitted, Answer: report})
		}
		return agent.Result{Text: "Done.", End: &runlog.End{Stop: runlog.Submitted, Answer: report}}
	}
}

const nothingChanged = "You have changed nothing yet. Make the edit."

// mustEdit objects to a report until the files differ from how they are now.
func (a *attempt) mustEdit() func(context.Context, string) (string, error) {
	before := a.changes
	return func(context.Context, string) (string, error) {
		return unless(!maps.Equal(a.changes, before), nothingChanged), nil
	}
}

func unless(fine bool, objection string) string {
	if fine {
		return ""
	}
	return objection
}

// fatal returns the error that a role's ending is to the run, if it is one.
func fatal(ctx context.Context, end runlog.End) error {
	switch end.Stop {
	case runlog.StepLimit, runlog.CostLimit:
		return &meter.LimitError{Stop: end.Stop, Reason: end.Reason}
	case runlog.Errored:
		return agent.EndError(end)
	}
	return ctx.Err()
}

// callLimit is a client with a number of calls of its own, within the run's budget.
type callLimit struct {
	client  model.Client
	purpose string
	left    int
	// oneCall is set if a second call is too rare to repay writing the first to the cache.
	oneCall bool
}

func (l *callLimit) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	if req.Purpose == runlog.PurposeCompaction {
		return l.client.Complete(ctx, req)
	}
	if l.left == 0 {
		const reason = "the model did not finish within the calls allowed to this step"
		return model.Reply{}, &meter.LimitError{Stop: runlog.Stuck, Reason: reason}
	}
	if l.left--; l.purpose != "" {
		req.Purpose = l.purpose
	}
	req.Final = req.Final || l.oneCall || l.left == 0
	return l.client.Complete(ctx, req)
}
