package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/base/lists"
	"twa/internal/host/commit"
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
	var made commit.Result
	foreign, shared, err := s.env.Workspace.Snapshots().Interleaved(s.turns)
	if len(shared) > 0 {
		err = fmt.Errorf("%s also changed while the run was stopped, which may be your work", lists.Some(shared, ", ", 5))
	} else if err == nil {
		made, err = commit.Create(ctx, s.env.Workspace.Base(), message, foreign...)
	}
	switch {
	case errors.Is(err, commit.ErrNothing):
		s.log.Notice("There is nothing to commit.")
		return "", nil
	case err != nil: // it quotes what the hooks printed
		return "", errors.New("the change is in the workspace, but was not committed: " + s.env.Secrets.Mask(err.Error()))
	}
	for _, omitted := range made.Omitted {
		s.log.Notice(fmt.Sprintf("Left out of the commit: %s (%s).", omitted.Path, omitted.Reason))
	}
	return made.ID, nil
}
