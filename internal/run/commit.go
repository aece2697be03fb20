package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/base/lists"
	"twa/internal/host/commit"
	"twa/internal/runlog"
)

// commit returns the id of a new commit of the run's change, or "" if there was none.
func (s *session) commit(ctx context.Context, task string) (string, error) {
	text := strings.TrimSpace(cmp.Or(s.summary.End.Answer, task))
	message := subject(text)
	if message != text {
		message = brief.Paragraphs(message, strings.TrimSpace(strings.TrimPrefix(text, message)))
	}
	if v := s.summary.Verification; v != nil && v.Evidence != nil {
		message = brief.Paragraphs(message, strings.Join(v.Evidence.Lines(), "\n"))
	}
	return s.commitAs(ctx, message)
}

// Commit commits what twa has changed since the chat began or last committed, and returns the
// commit's id, or "". With no message it takes the requests that led to the change, which costs no call.
func (c *Chat) Commit(ctx context.Context, message string) (string, error) {
	if err := commit.Check(ctx, c.Workspace.Root()); err != nil {
		return "", err
	} else if c.Workspace.Base() == nil {
		c.log.Notice(nothingToCommit)
		return "", nil
	}
	turns, err := c.Workspace.Snapshots().Turns()
	if err != nil {
		return "", err
	}
	var requests []string
	for _, t := range slices.Backward(turns) {
		if slices.Contains(c.turns[c.committed:], t.ID) && !t.Undone && len(t.Changes) > 0 {
			requests = append(requests, t.Label)
		}
	}
	c.log.Waiting("committing")
	id, err := c.commitAs(ctx, c.Secrets.Mask(cmp.Or(message, brief.Paragraphs(requests...))))
	if id != "" {
		c.log.Append(runlog.Event{Type: runlog.TypeCommit, Text: id})
		c.committed = len(c.turns)
		c.Workspace.SetBase(nil)
	}
	return id, err
}

// committedTurns counts the turns that came before a run's latest commit.
func committedTurns(events []runlog.Event) (committed int) {
	for i, event := range events {
		if event.Type == runlog.TypeCommit {
			committed = len(texts(events[:i], runlog.TypeTurn))
		}
	}
	return committed
}

const nothingToCommit = "There is nothing to commit."

func (s *session) commitAs(ctx context.Context, message string) (string, error) {
	var made commit.Result
	var err error
	files := s.env.Workspace
	base := files.Base()
	hooksErr := files.RunHooks(ctx, func() { made, err = commit.Create(ctx, base, message, s.env.Secrets) })
	if hooksErr != nil && (made.ID != "" || err != nil) {
		s.log.Notice("This turn may not be undone in full: " + hooksErr.Error())
	} else if hooksErr != nil {
		err = hooksErr
	}
	switch {
	case errors.Is(err, commit.ErrNothing):
		s.noticeCommitted(made)
		s.log.Notice(nothingToCommit)
		return "", nil
	case err != nil: // it quotes what the hooks printed
		return "", errors.New("the change is in the workspace, but was not committed: " + s.env.Secrets.Mask(err.Error()))
	}
	s.noticeCommitted(made)
	return made.ID, nil
}

// noticeCommitted names what a person would want to check: the files left out, by reason, and those that may not be twa's.
func (s *session) noticeCommitted(made commit.Result) {
	const named = 10
	byReason := map[string][]string{}
	for _, omitted := range made.Omitted {
		byReason[omitted.Reason] = append(byReason[omitted.Reason], omitted.Path)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		s.log.Notice(fmt.Sprintf("Left out of the commit: %s (%s).", lists.Some(byReason[reason], ", ", named), reason))
	}
	if len(made.Unnamed) > 0 {
		s.log.Notice("The commit includes what changed while the model's commands ran: " + lists.Some(made.Unnamed, ", ", named) + ".")
	}
}
