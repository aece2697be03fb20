// Package brief writes what a model is told about a workspace before its first
// call: the code that the task points at, or else a directory tree, and the
// user's standing instructions. It calls no model and runs no command.
package brief

import (
	"context"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/text/secret"
)

// TestsLabel comes before the test command.
const TestsLabel = "Run tests with: "

// Input is what a brief is about.
type Input struct {
	Task string
	// Failures is the distilled output of a check that ran first, if one did.
	Failures string
	// TestCommand is a command that is known to start the tests, if there is one.
	TestCommand string
	// Window is the model's context in tokens, if it is known. A small one gets less code.
	Window int
	// Summary, if set, returns a line about a file, or a folder whose path ends in a slash, or "".
	Summary func(path string) string
	// Secrets, if set, is told of the private keys in the code that is quoted.
	Secrets *secret.Masker
	// InView is set for a later task of a conversation. It reports whether the model still has lines of a file.
	InView func(path string, first, last int) bool
}

// Brief is the text for the model. Secrets in it are not masked.
type Brief struct {
	Text string
	// Shown lists the lines that Text holds verbatim.
	Shown []Excerpt
}

// Excerpt is a run of a file's lines, both ends included.
type Excerpt struct {
	Path       string
	Start, End int
}

// Shows reports whether the brief holds all of the lines first to last of a file.
func (b Brief) Shows(path string, first, last int) bool {
	return slices.ContainsFunc(b.Shown, func(e Excerpt) bool { return e.Path == path && e.Start <= first && last <= e.End })
}

// Write ranks a snapshot for the task and its failures, and composes the brief.
func Write(ctx context.Context, snapshot *index.Snapshot, in Input) (Brief, error) {
	ranking, err := locate.Rank(ctx, snapshot.Shared(), in.Task+"\n\n"+in.Failures)
	if err != nil {
		return Brief{}, err
	}
	return Compose(snapshot, ranking, in), nil
}

// Compose returns the brief for a ranking that the caller already has.
func Compose(snapshot *index.Snapshot, ranking *locate.Ranking, in Input) Brief {
	c := newComposer(snapshot, ranking, in)
	var b Brief
	var parts []string
	if in.Failures != "" {
		parts = append(parts, "Checks that fail now:\n"+strings.TrimRight(in.Failures, "\n")+"\n")
	}

	var notes string
	renamed := c.renamed()
	isVague := ranking.Signal < locate.WeakSignal && in.Failures == "" && len(renamed) == 0
	switch {
	case isVague && in.InView != nil:
		return b
	case c.showWhole():
		notes = c.otherFiles()
	case isVague:
		notes = c.advisedFiles() + c.overview()
	default:
		notes = c.showLikeliest()
	}
	var uses string
	for _, name := range renamed {
		uses += c.uses(name)
	}
	if in.InView != nil && !c.hideInView() {
		notes = ""
	}
	notes = uses + notes
	if in.TestCommand != "" {
		notes += TestsLabel + in.TestCommand + "\n"
	}
	for _, limit := range ranking.Limits {
		notes += "Partial search: " + limit + "\n"
	}

	var code []string
	for _, file := range c.order {
		code = append(code, file.sections()...)
		b.Shown = append(b.Shown, file.excerpts()...)
	}
	if len(code) > 0 {
		parts = append(parts, "Current code, verbatim:\n\n"+strings.Join(code, "\n"))
	}
	if notes != "" {
		parts = append(parts, notes)
	}
	b.Text = strings.Join(parts, "\n")
	return b
}

// composer is the state of one Compose.
type composer struct {
	Input
	snapshot *index.Snapshot
	ranking  *locate.Ranking
	task     taskWords
	weights  weights
	sources  map[string]*source
	// order holds the files of which something is shown, likeliest first.
	order []*source
	// price is the gain in the chance of a fix without a read that a token must buy.
	price float64
	// tests are the test files nearest to the likeliest code.
	tests []string
}

func newComposer(snapshot *index.Snapshot, ranking *locate.Ranking, in Input) *composer {
	return &composer{
		Input: in, snapshot: snapshot, ranking: ranking, task: newTaskWords(in.Task + "\n" + in.Failures),
		weights: fittedWeights(), sources: map[string]*source{},
	}
}

// showLikeliest shows the code that is worth its tokens, and returns the notes that go with it.
func (c *composer) showLikeliest() (notes string) {
	if candidates := c.gather(); len(candidates) > 0 {
		c.choose(candidates, c.assertions(candidates[0]))
		notes = c.overridden(candidates[0])
	}
	if notes += c.candidateMap() + c.nearestTests(); len(c.order) == 0 && notes == "" {
		return c.overview()
	}
	return notes
}

// show puts lines of a file into the brief.
func (c *composer) show(file *source, lines []int) {
	if !slices.Contains(c.order, file) {
		c.order = append(c.order, file)
	}
	file.show(lines)
}

// hideInView takes out what the model has, and reports whether any code is left.
func (c *composer) hideInView() (left bool) {
	for _, file := range c.order {
		for _, run := range file.runs() {
			if c.InView(file.path, run.Start, run.End) {
				clear(file.shown[run.Start : run.End+1])
			} else {
				left = true
			}
		}
	}
	return left
}

func (c *composer) showNothing() {
	for _, file := range c.order {
		clear(file.shown)
	}
	c.order = nil
}

// room lowers a budget for code to a quarter of the window.
func (c *composer) room(tokens int) int {
	if c.Window > 0 {
		return min(tokens, c.Window/4)
	}
	return tokens
}

// tokens returns the size of the code that is shown.
func (c *composer) tokens() int {
	total := 0
	for _, file := range c.order {
		total += file.shownTokens()
	}
	return total
}
