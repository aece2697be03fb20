package brief

import (
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/text/distill"
	"twa/internal/text/plain"
	"twa/internal/text/secret"
)

// What a section's header and a fold's marker cost, in tokens.
const (
	headerTokens = 20
	foldTokens   = 9
)

// source is a file that the brief may quote. Its slices are indexed by line number.
type source struct {
	path   string
	parsed *syntax.File
	units  []*locate.Unit
	lines  []string
	// owners holds the innermost unit around each line, or nil.
	owners []*locate.Unit
	shown  []bool
	costs  []int // zero until needed
	// weight returns how much of the task's vocabulary a line has.
	weight func(line int) float64
}

// open returns a file of the snapshot, or nil if it cannot or must not be quoted.
func (c *composer) open(name string) *source {
	if file, ok := c.sources[name]; ok {
		return file
	}
	c.sources[name] = nil
	if listed := c.snapshot.Shared().File(name); listed == nil || listed.Binary || secret.IsFile(name) {
		return nil
	}
	text, err := c.snapshot.Text(name)
	if err != nil {
		return nil
	}
	if !syntax.Supported(name) && (secret.HoldsKey(string(text)) || c.isTask(string(text))) {
		return nil
	}
	c.Secrets.LearnFile(name, string(text)) // only some lines of a key may be quoted
	parsed, err := c.snapshot.Parse(name)
	if err != nil {
		return nil
	}
	file := newSource(name, string(text), parsed)
	file.weight = func(line int) float64 { return c.ranking.Weigh(file.lines[line]) }
	c.sources[name] = file
	return file
}

// isTask recognises the file that the task was read from, which matches it best and adds nothing.
func (c *composer) isTask(text string) bool {
	return len(text) <= 2*len(c.Task) && slices.Equal(strings.Fields(plain.TrimBOM(text)), strings.Fields(c.Task))
}

func newSource(path, text string, parsed *syntax.File) *source {
	s := &source{path: path, parsed: parsed, lines: []string{""}}
	for line := range strings.Lines(workspace.Display(plain.TrimBOM(text))) {
		s.lines = append(s.lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	n := len(s.lines)
	s.owners, s.shown, s.costs = make([]*locate.Unit, n), make([]bool, n), make([]int, n)
	for _, unit := range locate.Units(parsed) {
		if unit.End < n { // else the file has just been cut short
			s.units = append(s.units, unit)
			for line := startWithComment(unit.Definition); line <= unit.End; line++ {
				s.owners[line] = unit
			}
		}
	}
	return s
}

// startWithComment returns where a definition starts, with the comment above it.
func startWithComment(d *syntax.Definition) int {
	if d.Doc.Start > 0 {
		return min(d.Doc.Start, d.Start)
	}
	return d.Start
}

// between returns the numbers from first to last that are lines of the file.
func (s *source) between(first, last int) []int {
	var lines []int
	for line := max(first, 1); line <= min(last, len(s.lines)-1); line++ {
		lines = append(lines, line)
	}
	return lines
}

func (s *source) all() []int { return s.between(1, len(s.lines)) }

func (s *source) text(lines []int) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(s.lines[line] + "\n")
	}
	return text.String()
}

func (s *source) blank(line int) bool { return strings.TrimSpace(s.lines[line]) == "" }

func (s *source) cost(line int) int {
	if s.costs[line] == 0 {
		s.costs[line] = distill.Tokens(s.lines[line] + "\n")
	}
	return s.costs[line]
}

// costOfShowing returns the tokens that showing sorted lines would add.
func (s *source) costOfShowing(lines []int) int {
	if len(lines) == 0 {
		return 0
	}
	total := headerTokens
	if s.touchesShown(lines[0], -1) || s.touchesShown(lines[len(lines)-1], 1) {
		total = 0
	}
	for i, line := range lines {
		if !s.shown[line] {
			total += s.cost(line)
			if i > 0 && lines[i-1] != line-1 {
				total += foldTokens
			}
		}
	}
	return total
}

// touchesShown reports whether line, or the next text in a direction, is shown.
func (s *source) touchesShown(line, direction int) bool {
	next := line + direction
	for next > 0 && next < len(s.lines) && s.blank(next) {
		next += direction
	}
	return s.shown[line] || next > 0 && next < len(s.lines) && s.shown[next]
}

// show marks lines as shown, and also each gap that is cheaper to show than to mark.
func (s *source) show(lines []int) {
	for _, line := range lines {
		s.shown[line] = true
	}
	runs := s.runs()
	for i := 1; i < len(runs); i++ {
		first, last, room := runs[i-1].End+1, runs[i].Start-1, 2*foldTokens
		for line := first; line <= last && room >= 0; line++ {
			room -= s.cost(line)
		}
		for line := first; line <= last && room >= 0; line++ {
			s.shown[line] = true
		}
	}
}

// unfoldShort shows the few lines that a fold would hide: to open it would cost the model a call.
func (s *source) unfoldShort() {
	const fewLines, fewTokens = 4, 100
	unfold := func(first, last int) {
		if last-first < fewLines && s.costOfShowing(s.between(first, last)) <= fewTokens {
			for _, line := range s.between(first, last) {
				s.shown[line] = true
			}
		}
	}
	runs := s.runs()
	for i, run := range runs {
		if unit := s.owners[run.Start]; unit != nil && unit.IsFunction() {
			unfold(unit.Start, run.Start-1)
		}
		if unit := s.owners[run.End]; unit != nil {
			unfold(run.End+1, unit.End)
		}
		if i > 0 && s.owners[runs[i-1].End] == s.owners[run.Start] {
			unfold(runs[i-1].End+1, run.Start-1)
		}
	}
}

// runs returns the ranges of lines that are shown.
func (s *source) runs() []syntax.Range {
	var runs []syntax.Range
	for line, shown := range s.shown {
		switch {
		case !shown:
		case s.shown[line-1]:
			runs[len(runs)-1].End = line
		default:
			runs = append(runs, syntax.Range{Start: line, End: line})
		}
	}
	return runs
}

func (s *source) shownTokens() int {
	total := headerTokens * len(s.runs())
	for line, shown := range s.shown {
		if shown {
			total += s.cost(line)
		}
	}
	return total
}

func (s *source) excerpts() []Excerpt {
	var excerpts []Excerpt
	for _, run := range s.runs() {
		excerpts = append(excerpts, Excerpt{s.path, run.Start, run.End})
	}
	return excerpts
}
