// Package report says where a run's money went: as text, as JSON and as a page.
//
// Calls, tokens and cost are as the run recorded them. How they divide among
// tools and results is worked out from the growth of the prompt and from list
// prices, and is an estimate.
package report

import (
	"cmp"
	"slices"

	"twa/internal/runlog"
)

// listed is how many entries a ranking keeps.
const listed = 10

// Run is the report on one run.
type Run struct {
	Path       string         `json:"path"`
	Index      int            `json:"index"` // among the runs of its file
	Format     string         `json:"format"`
	Agent      string         `json:"agent"`
	Model      string         `json:"model"`
	RunID      string         `json:"run_id,omitempty"`
	TaskID     string         `json:"task_id,omitempty"`
	ExitStatus string         `json:"exit_status"`
	Verdict    runlog.Verdict `json:"verdict,omitempty"`
	Resolved   *bool          `json:"resolved,omitempty"`
	Figures

	// TypicalRatios says that a model has no list price, so that the cost was divided as most models' would be.
	TypicalRatios bool     `json:"divided_by_typical_ratios,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`

	name       string // short, for tables
	task       string
	chart      chart
	transcript *transcript
}

// Figures are those of one run, or the sum of several. A nil amount is unknown.
type Figures struct {
	Calls        int      `json:"calls"`
	InputTokens  int      `json:"input_tokens"` // cached ones included
	OutputTokens int      `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`

	// ListPriceUSD stands in for an unknown cost. It is what the tokens would cost today.
	ListPriceUSD *float64 `json:"list_price_estimate_usd,omitempty"`

	FreshTokens      int     `json:"fresh_input_tokens"`
	CacheReadTokens  int     `json:"cache_read_tokens"`
	CacheWriteTokens int     `json:"cache_write_tokens"`
	UsageEstimated   bool    `json:"usage_estimated,omitempty"`
	Seconds          float64 `json:"seconds"`
	ToolCalls        int     `json:"tool_calls"`
	ToolErrors       int     `json:"tool_errors"`

	ByKind      lines      `json:"by_kind"`
	ByTool      lines      `json:"by_tool"`      // input, counting every time that it was sent
	ByPurpose   lines      `json:"by_purpose"`   // input and output
	ByModel     lines      `json:"by_model"`     // input and output
	CacheMisses lines      `json:"cache_misses"` // by likely cause, at what they cost more than a hit
	ReadTwice   Line       `json:"read_twice"`
	HeldBack    Line       `json:"held_back_estimate"`
	Dearest     []Result   `json:"dearest_results"`
	Repeats     []Repeat   `json:"repeated_calls"`
	Characters  Characters `json:"characters"`
}

// Line is one part of a bill.
type Line struct {
	Name    string   `json:"name,omitempty"`
	Count   int      `json:"count"` // of model calls, or of results
	Tokens  int      `json:"tokens"`
	CostUSD *float64 `json:"cost_usd"`
	Calls   []int    `json:"at_calls,omitempty"` // the first few
}

func (l *Line) add(other Line) {
	l.Count += other.Count
	l.Tokens += other.Tokens
	l.CostUSD = plus(l.CostUSD, other.CostUSD)
}

type lines []Line

// named returns the line of that name, which it adds if there is none.
func (ls *lines) named(name string) *Line {
	i := slices.IndexFunc(*ls, func(l Line) bool { return l.Name == name })
	if i < 0 {
		i, *ls = len(*ls), append(*ls, Line{Name: name})
	}
	return &(*ls)[i]
}

func (ls *lines) add(others lines) {
	for _, other := range others {
		ls.named(other.Name).add(other)
	}
}

func (ls lines) sort() {
	slices.SortStableFunc(ls, func(a, b Line) int { return dearer(a.CostUSD, b.CostUSD, a.Tokens, b.Tokens) })
}

// Result is what one tool result cost over its life in the context.
type Result struct {
	Run        string   `json:"run,omitempty"` // in a total
	Call       int      `json:"call"`          // the model call that asked for it
	Tool       string   `json:"tool"`
	Subject    string   `json:"subject"`
	Tokens     int      `json:"tokens"`
	Sent       int      `json:"times_sent"`
	TokensSent int      `json:"tokens_sent"`
	CostUSD    *float64 `json:"cost_usd"`
}

func dearerResult(a, b Result) int { return dearer(a.CostUSD, b.CostUSD, a.TokensSent, b.TokensSent) }

// Repeat is a tool call that was made again with the same arguments.
type Repeat struct {
	Run       string `json:"run,omitempty"` // in a total
	Tool      string `json:"tool"`
	Subject   string `json:"subject"`
	Times     int    `json:"times"`
	Unchanged int    `json:"same_result"` // of the times after the first
}

func moreRepeated(a, b Repeat) int {
	return cmp.Or(b.Unchanged-a.Unchanged, b.Times-a.Times, cmp.Compare(a.Tool+a.Subject, b.Tool+b.Subject))
}

// amount is the cost, or else the estimate of it.
func (f *Figures) amount() *float64 { return cmp.Or(f.CostUSD, f.ListPriceUSD) }

// rank puts every list in order. An empty one is not nil, so that JSON has a list there.
func (f *Figures) rank() {
	for _, ls := range []*lines{&f.ByKind, &f.ByTool, &f.ByPurpose, &f.ByModel, &f.CacheMisses} {
		*ls = append(lines{}, *ls...)
		ls.sort()
	}
	f.Dearest = best(f.Dearest, listed, dearerResult)
	f.Repeats = best(f.Repeats, listed, moreRepeated)
}

func best[T any](all []T, n int, before func(a, b T) int) []T {
	slices.SortStableFunc(all, before)
	return append([]T{}, all[:min(n, len(all))]...)
}

// dearer orders by cost, and by tokens where that does not decide.
func dearer(a, b *float64, aTokens, bTokens int) int {
	return cmp.Or(cmp.Compare(value(b), value(a)), bTokens-aTokens)
}
