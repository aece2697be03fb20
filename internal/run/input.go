package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/agent/picture"
	"twa/internal/host/forge"
	"twa/internal/model"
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
	// Images are the contents of image files.
	Images [][]byte
}

// Empty reports whether there is nothing to work on.
func (in Input) Empty() bool {
	return in.Text == "" && in.Document == "" && len(in.Piped)+len(in.Images) == 0
}

// task is an Input as the model gets it.
type task struct {
	text     string
	images   []model.Image
	mentions []string // paths whose text a chat sends along
	notices  []string // for the user
}

// compose gathers all that an input stands for. It calls no model.
func (s *session) compose(ctx context.Context, in Input) (t task, err error) {
	if picture.Is(in.Piped) {
		in.Images, in.Piped = append(in.Images, in.Piped), nil
	}
	if t.text, err = s.expand(ctx, &t, in.Text); err != nil {
		return t, err
	}
	if err := s.attachImages(&t, s.imagesIn(t.text), in.Images); err != nil {
		return t, err
	}
	t.mentions = slices.DeleteFunc(s.mentioned(t.text), picture.Named)
	t.text = brief.Paragraphs(t.text, in.Document)
	if err := s.attachLinks(ctx, &t, in.Text); err != nil {
		return t, err
	}
	if err = s.attachPiped(&t, in.Piped); err == nil && t.text == "" && len(t.images) > 0 {
		err = errors.New("say what to do with the image")
	}
	return t, err
}

// NeedsOwnTurn reports whether text stands for more than its words, and so cannot join a turn that is under way.
func (c *Chat) NeedsOwnTurn(text string) bool {
	return c.CallsPrompt(text) || len(c.imagesIn(text)) > 0 || len(forge.Find(text, c.settings.Getenv)) > 0
}

func (s *session) attachPiped(t *task, data []byte) error {
	text, err := plain.Decode("standard input", data)
	if err != nil || len(data) == 0 {
		return err
	}
	text = s.fit(t, "Standard input", strings.Trim(plain.Text(text), "\n"))
	if t.text != "" {
		text = "<stdin>\n" + text + "\n</stdin>"
	}
	t.text = brief.Paragraphs(t.text, text)
	return nil
}

// attachmentBudget is the most tokens that one attached text may cost.
func (s *session) attachmentBudget() int {
	const tokens = 6000
	return min(tokens, cmp.Or(s.endpoint.Info.Window/4, tokens))
}

// fit shortens an attached text to its budget, and tells the user if it had to.
func (s *session) fit(t *task, what, text string) string {
	text, omitted := s.shorten(text, s.attachmentBudget())
	if omitted > 0 {
		t.notices = append(t.notices, fmt.Sprintf("%s is long: %d of its lines are left for the model to look up.", what, omitted))
	}
	return text
}

// shorten distils a long text, and saves the whole where the model can search it.
func (s *session) shorten(text string, budget int) (short string, omitted int) {
	text = s.env.Secrets.Mask(text) // a cut could leave half of a secret, and the file passes no log
	kept := distill.Input(text, s.env.Workspace.Root(), budget)
	if kept.Omitted == 0 {
		return text, 0
	}
	return strings.TrimRight(kept.Text, "\n") + s.saveWhole(text), kept.Omitted
}

// saveWhole saves a masked text, and returns a line that says where.
func (s *session) saveWhole(text string) string {
	path := filepath.Join(s.env.outputDir, "input-"+shortID()+".txt")
	if os.MkdirAll(s.env.outputDir, 0o700) != nil || os.WriteFile(path, []byte(text+"\n"), 0o600) != nil {
		return ""
	}
	return "\n[whole text: " + path + "]"
}

// deliver tells the user what became of their input, and gives the main conversation its images.
func (s *session) deliver(t task) {
	for _, notice := range t.notices {
		s.log.Notice(notice)
	}
	s.main.Attach(t.images)
}
