// Package distill cuts the output of a command down to a token budget by its
// content: failures and summaries stay, passes, progress and repeats go.
//
// Output is read once, in bounded memory. Rules give each line a kind (rules.go),
// a collector groups lines into failures (collect.go), and the best lines that
// fit are shown in their order (choose.go). Lines are dropped or clipped, never
// reworded.
package distill

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

// DefaultBudget is the size of a result in tokens, unless Options give another.
const DefaultBudget = 1500

const (
	minBudget = 50 // leaves room for a line and the markers around it
	// Output with more bytes than this for each token of the budget is not short.
	maxBytesPerToken = 12
	// minSaving is what a cut must save, in tokens, to be worth the line that names the whole output.
	minSaving = 60
)

// Options describe where output came from and how much of it may stay.
type Options struct {
	Command string // the shell command that printed it
	Root    string // the workspace, to tell the project's stack frames from others
	Budget  int    // tokens; 0 means DefaultBudget
	// Slack is how far text that was asked for may pass the budget and stay whole. It is at least a quarter of that.
	Slack int
	// Succeeded says that the command did, so that a run of tests is little more than its summary.
	Succeeded bool
}

// Result is output that fits its budget.
type Result struct {
	Text    string
	Lines   int // lines in the whole output
	Omitted int // lines left out or clipped; 0 means that Text is the whole output
}

// Output reads r to its end and keeps what matters most.
func Output(r io.Reader, opts Options) (Result, error) {
	purpose, mayBeLog := purposeOf(opts.Command)
	budget := max(cmp.Or(max(opts.Budget, 0), DefaultBudget), minBudget)
	whole := budget
	if purpose != toRun {
		whole += max(opts.Slack, budget/4)
	}
	src, err := open(r, whole)
	if err != nil {
		return Result{}, err
	}
	src.budget, src.diff.slack = budget, opts.Slack
	src.needsSlack = src.fits && Tokens(src.whole) > budget+budget/4
	if purpose != toRun && purpose != toReadAndRun {
		return src.read(purpose, mayBeLog, opts.Root)
	}
	c := newCollector(opts.Root, purpose == toReadAndRun)
	lines, err := src.each(c.add)
	if err != nil {
		return Result{}, err
	}
	c.finish()
	if src.fits && opts.Succeeded && c.isGreen() {
		c.keepsAsides = true // they may be what the model had its tests print
		if summary := c.choose(lines, budget); Tokens(src.whole)-Tokens(summary.Text) >= minSaving {
			return summary, nil
		}
		return src.unchanged(), nil
	}
	src.fits = src.fits && (!src.needsSlack || c.failures == 0)
	// Other output that fits is cut only to be rid of many passes.
	if src.fits && (Tokens(src.whole) <= budget/3 || 2*c.noise < lines || !c.summarized) {
		return src.unchanged(), nil
	} else if src.fits {
		budget = whole
	}
	c.verbatim = c.verbatim && (!mayBeLog || !c.isLog())
	result := c.choose(lines, budget-src.diff.cost(budget))
	result.Text += src.diff.after(0, budget)
	return result, nil
}

// isGreen reports whether the output is a run with no failure, and with no log that distilling would thin out.
func (c *collector) isGreen() bool {
	return c.summarized && !c.verbatim && c.failures+c.mentions+c.logged == 0
}

// read keeps the start or the end of the text that was asked for. A log that does not fit is
// distilled instead, since its failures may be anywhere.
func (s *source) read(purpose purpose, mayBeLog bool, root string) (Result, error) {
	headBudget := s.budget
	switch purpose {
	case toReadEnd:
		headBudget = 0
	case toReadSeveral:
		headBudget /= 2
	}
	if !mayBeLog || s.fits && !s.needsSlack {
		return s.cut(headBudget, func(line) {})
	}
	fits := s.fits
	s.fits = false // so that cut shows the lines to the collector
	c := newCollector(root, false)
	result, err := s.cut(headBudget, c.add)
	switch c.finish(); {
	case err == nil && c.isLog():
		return c.choose(result.Lines, s.budget), nil
	case fits:
		return s.unchanged(), nil
	}
	return result, err
}

// HeadTail keeps the start and the end of the output, whatever they hold.
// A budget of 0 means DefaultBudget.
func HeadTail(r io.Reader, budget int) (Result, error) {
	src, err := open(r, budget)
	if err != nil {
		return Result{}, err
	}
	return src.cut(src.budget/2, func(line) {})
}

// A source is output about to be read.
type source struct {
	reader *bufio.Reader
	budget int
	fits   bool
	whole  string // set if it fits
	// needsSlack says that it fits only by Options.Slack, which is not for logs and reports of failures.
	needsSlack bool
	diff       diffIndex
}

func open(r io.Reader, budget int) (*source, error) {
	if budget <= 0 {
		budget = DefaultBudget
	}
	s := &source{budget: max(budget, minBudget)}
	start, err := io.ReadAll(io.LimitReader(r, int64(s.budget)*maxBytesPerToken))
	if err != nil {
		return nil, fmt.Errorf("reading output: %w", err)
	}
	text := string(start)
	if len(text) < s.budget*maxBytesPerToken && Tokens(text) <= s.budget {
		s.fits, s.whole = true, text
	}
	s.reader = bufio.NewReaderSize(io.MultiReader(strings.NewReader(text), r), 64<<10)
	return s, nil
}

func (s *source) unchanged() Result {
	lines := strings.Count(s.whole, "\n")
	if s.whole != "" && !strings.HasSuffix(s.whole, "\n") {
		lines++
	}
	return Result{Text: s.whole, Lines: lines}
}

// each passes every line to visit and returns their number.
func (s *source) each(visit func(line)) (int, error) {
	for n := 0; ; {
		l, err := readLine(s.reader)
		if err == nil || l.size > 0 {
			n++
			l.number = n
			s.diff.add(l)
			visit(l)
		}
		if errors.Is(err, io.EOF) {
			return n, nil
		}
		if err != nil {
			return n, fmt.Errorf("reading output: %w", err)
		}
	}
}
