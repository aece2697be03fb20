package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"twa/internal/agent"
	"twa/internal/host/workspace"
	"twa/internal/text/distill"
)

const (
	maxLineBytes = 2000

	// A shorter stretch that the model has seen is sent again, since a text in
	// pieces is harder to read than it is cheaper to send.
	minFoldedLines = 20
	foldContext    = 2
)

// excerpt shows lines first to last under a heading, without line numbers and
// within a budget of tokens. What the model still has in view is folded away.
func (s *Set) excerpt(v *view, path, name string, first, last, budget int) (result agent.Result) {
	heading := func(last int) string {
		if name != "" || first == 1 && last == len(v.lines) {
			return strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", path, first, last, name))
		}
		return fmt.Sprintf("%s:%d-%d of %d", path, first, last, len(v.lines))
	}
	s.Secrets.LearnFile(path, strings.Join(v.lines, ""))
	end := lastThatFits(v.lines, first, last, budget)
	if lastThatFits(v.lines, first, last, budget+s.slack()) == last {
		end = last
	}
	lines := strings.Join(v.lines[first-1:end], "")
	if s.Savings.Dedupe && slices.ContainsFunc(v.marks[first-1:end], func(mark int) bool { return mark > unseen }) {
		s.memory.spared = append(s.memory.spared, heading(end)+"\n"+workspace.Display(lines))
	}
	rest := ""
	if end < last {
		rest = fmt.Sprintf("[... %d more lines: read %s:%d-%d ...]", last-end, path, end+1, last)
	}

	var body strings.Builder
	if s.Savings.Dedupe && v.shownRun(first, end) == end-first+1 {
		result.Text = joinLines(heading(end)+" is unchanged since you were shown it.", rest)
	} else {
		for line := first; line <= end; {
			line = s.writeStretch(&body, v, line, first, end)
		}
		result.Text = heading(end) + "\n" + strings.TrimSuffix(body.String()+rest, "\n")
	}
	if !utf8.ValidString(lines) {
		result.Text += "\n[not UTF-8: ‹XX› is a byte, and other characters beyond ASCII may not be the real ones]"
	}
	result.Outcome.HeldBack = max(len(strings.Join(v.lines[first-1:last], ""))-body.Len(), 0)
	return result
}

// writeStretch writes the line, or the fold that starts at it, and returns the next line.
func (s *Set) writeStretch(body *strings.Builder, v *view, line, first, end int) int {
	// show marks each line as it is written, so only what lies ahead tells what the model had.
	run := v.shownRun(line, end)
	if !s.Savings.Dedupe || run < minFoldedLines {
		s.writeLines(body, v, line, line+max(run, 1)-1)
		return line + max(run, 1)
	}
	from, to := line, line+run-1
	if from > first {
		from += foldContext
	}
	if to < end {
		to -= foldContext
	}
	s.writeLines(body, v, line, from-1)
	fmt.Fprintf(body, "[... lines %d-%d are as you were shown them ...]\n", from, to)
	s.writeLines(body, v, to+1, line+run-1)
	return line + run
}

func (s *Set) writeLines(body *strings.Builder, v *view, first, last int) {
	for line := first; line <= last; line++ {
		text := strings.TrimRight(v.lines[line-1], "\r\n")
		if len(text) <= maxLineBytes {
			s.memory.show(v, line, line)
		}
		body.WriteString(workspace.Display(s.clip(text, 0, maxLineBytes)) + "\n")
	}
}

// lastThatFits returns the last line within a budget of tokens, and at least the first.
func lastThatFits(lines []string, first, last, budget int) int {
	for line := first; line <= last; line++ {
		if budget -= distill.Tokens(window(lines[line-1], 0, maxLineBytes)); budget < 0 {
			return max(line-1, first)
		}
	}
	return last
}
