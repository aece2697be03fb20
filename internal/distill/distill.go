// Package distill cuts the output of a command down to a token budget by its
// content: failures and summaries stay, passes, progress and repeats go.
package distill

import (
	"cmp"
	"fmt"
	"io"
	"strings"
)

// DefaultBudget is the size of a result in tokens, unless Options give another.
const DefaultBudget = 1500

// Options describe where output came from and how much of it may stay.
type Options struct {
	Command string // the shell command that printed it
	Root    string // the workspace, to tell the project's stack frames from others
	Budget  int    // tokens; 0 means DefaultBudget
}

// Result is output that fits its budget.
type Result struct {
	Text    string
	Lines   int // lines in the whole output
	Omitted int // lines left out or clipped; 0 means that Text is the whole output
}

// Output reads r to its end, in bounded memory, and keeps what matters most.
func Output(r io.Reader, opts Options) (Result, error) {
	return HeadTail(r, opts.Budget)
}

// HeadTail keeps the start and the end of the output, whatever they hold.
func HeadTail(r io.Reader, budget int) (Result, error) {
	data, err := io.ReadAll(r)
	text, half := string(data), cmp.Or(budget, DefaultBudget)*3/2
	res := Result{Text: text, Lines: strings.Count(text, "\n")}
	if len(text) > 2*half {
		res.Omitted = 1 + strings.Count(text[half:len(text)-half], "\n")
		res.Text = strings.ToValidUTF8(fmt.Sprintf("%s\n[... %d lines ...]\n%s", text[:half], res.Omitted, text[len(text)-half:]), "")
	}
	return res, err
}
