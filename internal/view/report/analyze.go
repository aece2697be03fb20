package report

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"twa/internal/agent/meter"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/secret"
)

// Analyzer makes reports. Its zero value is ready.
type Analyzer struct {
	// Secrets hides what the log of an older twa, or of another agent, holds in the open.
	Secrets *secret.Masker
	Prices  Prices

	// Transcripts keeps the runs' text for WriteHTML, as far as one page can hold it.
	Transcripts bool
	kept        int // bytes

	history formats.Seen
}

// Analyze reads a run and reports on it.
func (z *Analyzer) Analyze(source *formats.Run) *Run {
	a := analysis{
		prices:   &z.Prices,
		run:      &Run{Path: source.Path, Index: source.Index, Format: string(source.Format)},
		contexts: map[string]*context{},
		asked:    map[string][]model.Call{},
	}
	if z.Transcripts {
		a.run.transcript = &transcript{kept: &z.kept}
	}
	source.History = &z.history
	for event := range source.Events {
		if z.Transcripts {
			event = runlog.Masked(z.Secrets, event)
		}
		a.apply(event)
	}
	record := source.Record()
	quoted := runlog.Masked(z.Secrets, runlog.Event{Start: &record.Start, End: &record.End})
	record.Start, record.End = *quoted.Start, *quoted.End
	a.finish(record)
	a.run.name = shortName(source, a.run.TaskID)
	return a.run
}

// analysis adds up a run at each call's cost, or else at list prices. Finish scales the sums to the run's cost.
type analysis struct {
	prices *Prices
	run    *Run

	sum      runlog.Summary
	contexts map[string]*context
	asked    map[string][]model.Call // the calls of each conversation's last reply that await a result
	cache    meter.CacheWatch
	calls    seenCalls
	started  int // tool calls; a log that a proxy kept has none of their results
	listUSD  float64
	unlisted bool // some model has no list price
}

func (a *analysis) apply(event runlog.Event) {
	a.sum.Apply(event)
	miss, missed := a.cache.Observe(event)
	var call model.Call
	switch name := event.Conversation; event.Type {
	case runlog.TypeOpen:
		c := a.restart(name, unrecordedSource)
		c.complete = len(event.Open.Tools) > 0
		c.add(piece{source: systemSource, tokens: float64(model.Request{System: event.Open.System, Tools: event.Open.Tools}.EstimateTokens())})
	case runlog.TypeCompaction:
		if event.Compaction.Replaces > 0 {
			a.restart(name, keptSource)
		}
	case runlog.TypeMessage:
		a.context(name).seen.add(event.Message.Text)
		a.context(name).add(piece{source: userSource, tokens: float64(event.Message.EstimateTokens())})
	case runlog.TypeSpend:
		a.abandon(name, a.sum.Calls-1)
		a.spend(name, *event.Spend, miss, missed)
	case runlog.TypeReply:
		a.asked[name] = slices.Clone(event.Message.Calls)
		a.run.Characters.Reasoning += utf8.RuneCountInString(event.Message.Text)
		a.context(name).add(piece{source: replySource, tokens: float64(event.Message.EstimateTokens())})
	case runlog.TypeCall: // an alias has become its target
		a.started++
		a.take(name, event.Call.ID)
		a.asked[name] = append(a.asked[name], *event.Call)
	case runlog.TypeResult:
		call = a.take(name, event.Message.CallID)
		call.Name = cmp.Or(call.Name, event.Message.Tool)
		a.result(name, call, *event.Message, *event.Outcome)
	}
	if a.run.transcript != nil {
		a.run.transcript.add(event, a.sum.Calls, call, miss.Cause)
	}
}

func (a *analysis) context(name string) *context {
	if a.contexts[name] == nil {
		return a.restart(name, unrecordedSource)
	}
	return a.contexts[name]
}

func (a *analysis) restart(name, unexplained string) *context {
	if old := a.contexts[name]; old != nil {
		old.close()
	}
	a.contexts[name] = newContext(&a.run.Figures, unexplained)
	return a.contexts[name]
}

func (a *analysis) take(conversation, id string) model.Call {
	calls := a.asked[conversation]
	i := slices.IndexFunc(calls, func(c model.Call) bool { return c.ID == id })
	if i < 0 {
		return model.Call{}
	}
	call := calls[i]
	a.asked[conversation] = slices.Delete(calls, i, i+1)
	return call
}

// abandon takes in the tool calls that a conversation will have no result for.
func (a *analysis) abandon(conversation string, calls int) {
	for _, call := range a.asked[conversation] {
		a.run.Characters.count(call, "")
		if a.run.transcript != nil {
			result := runlog.Event{Type: runlog.TypeResult, Message: &model.Message{Text: "(The log has no result.)"}, Outcome: &runlog.Outcome{}}
			a.run.transcript.add(result, calls, call, "")
		}
	}
	delete(a.asked, conversation)
}

func (a *analysis) spend(conversation string, spend runlog.Spend, miss meter.CacheMiss, missed bool) {
	usage, purpose := spend.Usage, label(cmp.Or(spend.Purpose, runlog.PurposeStep))
	if spend.Failed {
		purpose += " (failed)"
	}
	r := a.bill(spend, usage.Input(), purpose, 1)
	if spend.Purpose == runlog.PurposeEmbedding { // it has no context
		charge(a.run.ByTool.named(embeddedSource), float64(usage.Input()), r.cost(usage))
		return
	}
	a.context(conversation).send(usage, r)
	a.run.chart.add(point{a.sum.Calls, usage, missed})

	// token-wise-agent did not record what was cached.
	if missed && a.sum.Start.Agent != string(formats.Trajectory) {
		line := a.run.CacheMisses.named(miss.Cause)
		charge(line, float64(miss.Tokens), float64(miss.Tokens)*max(r.uncached(usage)-r.read, 0))
		if line.Count++; line.Count <= listed {
			line.Calls = append(line.Calls, a.sum.Calls)
		}
	}
}

// bill charges the tokens of so many calls to their kinds, their purpose and their model.
func (a *analysis) bill(spend runlog.Spend, prompt int, purpose string, calls int) rates {
	usage, modelID := spend.Usage, cmp.Or(spend.Model, a.sum.Start.Model)
	r, known := a.prices.rates(modelID, prompt)
	r = r.fitted(usage, spend.CostUSD)
	wholes := []*Line{a.run.ByPurpose.named(purpose), a.run.ByModel.named(label(cmp.Or(modelID, "(not recorded)")))}
	for _, line := range wholes {
		line.Count += calls
	}
	for _, kind := range []struct {
		name   string
		tokens int
		rate   float64
	}{
		{"fresh input", usage.Fresh, r.fresh},
		{"cache write", usage.CacheWrite, r.written(usage)},
		{"cache read", usage.CacheRead, r.read},
		{"output", usage.Output, r.output},
	} {
		if tokens := float64(kind.tokens); tokens > 0 {
			line := a.run.ByKind.named(kind.name)
			charge(line, tokens, tokens*kind.rate)
			line.Count++
			for _, whole := range wholes {
				charge(whole, tokens, tokens*kind.rate)
			}
			a.listUSD += tokens * kind.rate
			a.unlisted = a.unlisted || !known && r.cost(usage) > 0
		}
	}
	return r
}

func (a *analysis) result(conversation string, call model.Call, message model.Message, outcome runlog.Outcome) {
	c, tool := a.context(conversation), label(cmp.Or(call.Name, "(unnamed)"))
	p := piece{
		source: tool, tokens: float64(message.EstimateTokens()), twice: c.seen.add(message.Text),
		result: &Result{Call: a.sum.Calls, Tool: tool, Subject: subject(call)},
	}
	c.add(p)
	a.run.ByTool.named(tool).Count++
	if p.twice > 0 {
		a.run.ReadTwice.Count++
	}
	if outcome.HeldBack > 0 {
		a.run.HeldBack.add(Line{Count: 1, Tokens: outcome.HeldBack / model.BytesPerToken})
	}
	a.run.Characters.count(call, message.Text)
	a.calls.add(conversation, call, message.Text)
}

func (a *analysis) finish(record formats.Record) {
	for _, name := range slices.Sorted(maps.Keys(a.contexts)) {
		a.contexts[name].close()
		a.abandon(name, a.sum.Calls)
	}
	a.run.describe(record)
	a.run.ToolCalls = max(a.run.ToolCalls, a.started)
	a.run.Repeats = a.calls.list()

	stated, summed := record.Usage, a.sum.Usage
	rest := model.Usage{
		Fresh: stated.Fresh - summed.Fresh, CacheRead: stated.CacheRead - summed.CacheRead,
		CacheWrite: stated.CacheWrite - summed.CacheWrite, Output: stated.Output - summed.Output,
	}
	if max(rest.Fresh, rest.CacheRead, rest.CacheWrite, rest.Output) > 0 {
		a.bill(runlog.Spend{Model: record.Start.Model, Usage: rest}, 0, "(in the totals alone)", 0)
	}
	a.settle()
	a.run.ByTool = slices.DeleteFunc(a.run.ByTool, func(l Line) bool { return l.Tokens+l.Count == 0 })
	a.run.rank()
}

// settle turns list prices into shares of the recorded cost, or removes them if they rest on nothing.
func (a *analysis) settle() {
	run, scale := a.run, 1.0
	priced := a.listUSD > 0 && (value(run.CostUSD) > 0 || run.CostUSD == nil && !a.unlisted)
	run.TypicalRatios = priced && a.unlisted
	if priced && run.CostUSD != nil {
		scale = *run.CostUSD / a.listUSD
	} else if priced {
		run.ListPriceUSD = new(rounded(a.listUSD))
	}
	settle := func(usd **float64) {
		if amount := value(*usd); priced {
			*usd = new(rounded(amount * scale))
		} else {
			*usd = nil
		}
	}
	settleAll := func(ls lines) {
		for i := range ls {
			settle(&ls[i].CostUSD)
		}
	}
	settleAll(run.ByKind)
	settleAll(run.ByPurpose)
	settleAll(run.ByModel)

	priced = priced && !a.sum.Usage.Zero() // the rest needs the usage of each call
	settleAll(run.ByTool)
	settleAll(run.CacheMisses)
	for i := range run.Dearest {
		settle(&run.Dearest[i].CostUSD)
	}
	settle(&run.ReadTwice.CostUSD)
}

// describe copies what the run itself recorded.
func (r *Run) describe(record formats.Record) {
	start, usage := record.Start, record.Usage
	r.Agent, r.Model, r.RunID, r.TaskID = label(start.Agent), label(start.Model), label(cmp.Or(start.RunID, start.ID)), label(start.TaskID)
	r.task, r.ExitStatus = label(start.Task), label(formats.ExitStatus(record.End.Stop))
	r.Resolved, r.Warnings = record.Resolved, record.Warnings
	if record.Verification != nil {
		r.Verdict = runlog.Verdict(label(string(record.Verdict())))
	}
	r.Calls, r.InputTokens, r.OutputTokens, r.CostUSD = record.Calls, usage.Input(), usage.Output, plus(record.Cost(), nil)
	r.FreshTokens, r.CacheReadTokens, r.CacheWriteTokens, r.UsageEstimated = usage.Fresh, usage.CacheRead, usage.CacheWrite, usage.Estimated
	r.Seconds, r.ToolCalls, r.ToolErrors = max(record.Duration().Seconds(), 0), record.ToolCalls, record.ToolErrors
	r.Characters.Submission = utf8.RuneCountInString(cmp.Or(record.Patch, record.End.Answer))
}
