package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/code/summary"
	"twa/internal/model"
	"twa/internal/runlog"
)

// summarizing is the strategy that a run of summaries records, and the purpose of its calls.
const summarizing = "summarize"

// Quote is what summaries are expected to cost.
type Quote struct {
	summary.Estimate
	Model   string
	Usage   model.Usage
	CostUSD *float64 // nil if the model has no known price
}

// Summarize brings the summaries under paths, or of the whole workspace, up to
// date, if accept agrees to the quote. If no call was made, Result.Log is empty.
func Summarize(ctx context.Context, options Options, paths []string, accept func(Quote) bool) (Result, error) {
	options.Settings.StepLimit, options.Settings.MCPServers = 0, nil
	s, err := open(ctx, options, runlog.Start{Task: "Summarise the code", Strategy: summarizing})
	if err != nil {
		return Result{}, err
	}
	plan, err := s.planSummaries(ctx, paths)
	if err != nil {
		return Result{}, errors.Join(err, s.discard(options))
	}
	quote := s.quote(plan.Estimate())
	if !accept(quote) {
		return Result{}, s.discard(options)
	}

	err = plan.Run(ctx, s.askAbout)
	if len(quote.Calls) == 0 {
		return Result{}, errors.Join(err, s.discard(options))
	}
	return s.conclude(ctx, err)
}

func (s *session) planSummaries(ctx context.Context, paths []string) (*summary.Plan, error) {
	if s.settings.Folders.Cache == "" {
		return nil, SetupError{errors.New("there is no cache folder to keep summaries in; set XDG_CACHE_HOME")}
	}
	snapshot, err := s.env.Index.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	under := func(name, path string) bool {
		return subpath.Within(name, strings.TrimSuffix(s.env.Workspace.Name(path), "/"))
	}
	for _, path := range paths {
		if !slices.ContainsFunc(snapshot.Files, func(file *index.File) bool { return under(file.Path, path) }) {
			return nil, SetupError{fmt.Errorf("the workspace has no files at %s, or they are ignored", path)}
		}
	}
	for _, limit := range snapshot.Limits {
		s.log.Notice("Partial listing: " + limit)
	}
	return s.env.Summaries.Plan(snapshot.Shared(), s.endpoint.ID, func(name string) bool {
		return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return under(name, path) })
	}), nil
}

func (s *session) quote(estimate summary.Estimate) Quote {
	q := Quote{Estimate: estimate, Model: s.endpoint.ID}
	total := 0.0
	for _, usage := range estimate.Calls {
		q.Usage = q.Usage.Plus(usage)
		if usd, priced := s.endpoint.Info.Cost(usage); priced {
			total += usd
			q.CostUSD = &total
		}
	}
	return q
}

// askAbout holds a conversation of one exchange, named after a path. Of a reply that is not whole, only whole lines count.
func (s *session) askAbout(ctx context.Context, path, prompt, text string) (string, error) {
	reply, err := s.askOnce(ctx, path, summarizing, prompt, text)
	if err != nil {
		return "", err
	}
	answer := reply.Message.Text
	if reply.Finish != model.Finished {
		answer = answer[:strings.LastIndexByte(answer, '\n')+1]
	}
	line := summary.LineIn(answer)
	if line == "" {
		s.log.Notice(path + " has no summary, as the reply held no whole line.")
	}
	return line, nil
}
