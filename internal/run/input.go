package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/text/distill"
	"twa/internal/text/plain"
)

// Input is what the user gives twa to work on. Any part may be empty.
type Input struct {
	// Text is what the user typed.
	Text string
	// Document is the text of a task file, which is sent as it is.
	Document string
	// Piped is what came on standard input. It is the task if there is no other.
	Piped []byte
}

// Empty reports whether there is nothing to work on.
func (in Input) Empty() bool { return in.Text == "" && in.Document == "" && len(in.Piped) == 0 }

// task is an Input as the model gets it.
type task struct {
	text     string
	mentions []string // paths whose text a chat sends along
	notices  []string // for the user
}

// compose gathers all that an input stands for. It calls no model.
func (s *session) compose(ctx context.Context, in Input) (t task, err error) {
	if t.text, err = s.expand(ctx, &t, in.Text); err != nil {
		return t, err
	}
	t.mentions = s.mentioned(t.text)
	t.text = brief.Paragraphs(t.text, in.Document)
	err = s.attachPiped(&t, in.Piped)
	return t, err
}

func (s *session) attachPiped(t *task, data []byte) error {
	text, err := plain.Decode("standard input", data)
	if err != nil || len(data) == 0 {
		return err
	}
	text = s.shorten(t, "Standard input", strings.Trim(plain.Text(text), "\n"))
	if t.text != "" {
		text = "<stdin>\n" + text + "\n</stdin>"
	}
	t.text = brief.Paragraphs(t.text, text)
	return nil
}

// attachmentTokens is the most that one attached text may cost.
const attachmentTokens = 6000

// shorten distils a long text, and saves the whole where the model can search it.
func (s *session) shorten(t *task, what, text string) string {
	budget := attachmentTokens
	if window := s.endpoint.Info.Window; window > 0 {
		budget = min(budget, window/4)
	}
	text = s.env.Secrets.Mask(text) // a cut could leave half of a secret, and the file passes no log
	kept := distill.Input(text, s.env.Workspace.Root(), budget)
	if kept.Omitted == 0 {
		return text
	}
	short, path := strings.TrimRight(kept.Text, "\n"), filepath.Join(s.env.outputDir, "input-"+shortID()+".txt")
	t.notices = append(t.notices, fmt.Sprintf("%s is long: the model gets %d of its %d lines.", what, kept.Lines-kept.Omitted, kept.Lines))
	if os.MkdirAll(s.env.outputDir, 0o700) != nil || os.WriteFile(path, []byte(text+"\n"), 0o600) != nil {
		return short
	}
	return short + "\n[whole text: " + path + "]"
}

func (s *session) announceTask(t task) {
	for _, notice := range t.notices {
		s.log.Notice(notice)
	}
}

// NeedsOwnTurn reports whether text stands for more than its words, and so cannot join a turn that is under way.
func (c *Chat) NeedsOwnTurn(text string) bool {
	if !strings.HasPrefix(text, "/") {
		return false
	}
	_, _, isCall := c.Prompts().Call(text)
	return isCall
}
