package term

import (
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/distill"
	"twa/internal/text/plain"
)

// Result previews what came of a call, in a few indented lines.
func (s Style) Result(result model.Message, outcome runlog.Outcome) []string {
	head, tail, mark := 3, 0, ""
	isCommand := strings.HasPrefix(result.Tool, "bash")
	switch {
	case outcome.NotRun:
		mark = s.Warn("!")
	case result.IsError:
		head, tail, mark = 4, 6, s.Bad("✗")
	case slices.Contains([]string{"submit", "think", "report"}, result.Tool):
		return nil
	case result.Tool == "smart_reader":
		head = 1
	case isCommand:
		head, tail = 2, 3
	}
	lines := resultLines(result, outcome)
	var denial []string // it names the flag that allows it, so it is neither hidden nor clipped
	if i := slices.IndexFunc(lines, isDenial); i >= 0 {
		denial, lines = s.indented().Notice(strings.Trim(lines[i], "[]")), slices.Delete(lines, i, i+1)
	}
	if gist := s.gist(lines, isCommand); gist != nil {
		lines = gist
	} else if hidden := len(lines) - head - tail; hidden > 1 {
		lines = slices.Replace(lines, head, head+hidden, s.more(hidden))
	}
	return indented(slices.Concat(s.marked(lines, mark), denial, s.diffPreview(outcome.Diff, len(indent), !isCommand)))
}

// Whole is Result with nothing left out.
func (s Style) Whole(result model.Message, outcome runlog.Outcome) []string {
	return indented(append(resultLines(result, outcome), s.Diff(outcome.Diff)...))
}

// more stands for lines that are left out.
func (s Style) more(lines int) string {
	if s.ExpandKey != "" {
		return "… " + Plural(lines, "more line") + " (" + s.ExpandKey + ")"
	}
	return "… " + Plural(lines, "more line")
}

func (s Style) marked(lines []string, mark string) []string {
	for i, line := range lines {
		if mark == "" {
			lines[i] = s.Faint(s.clip(line, len(indent)))
		} else { // a failure is there to be read, so only its mark is coloured
			lines[i], mark = mark+" "+s.clip(line, len(indent)+2), " "
		}
	}
	return lines
}

func resultLines(result model.Message, outcome runlog.Outcome) []string {
	lines := splitLines(plain.Text(result.Text))
	if len(lines) > 0 && repeatsCall(result.Tool, lines[0], outcome) {
		lines = lines[1:]
	}
	if outcome.Diff != "" && slices.Equal(lines, []string{"(no output)"}) {
		return nil
	}
	return lines
}

const (
	gistFailureLines = 6
	gistTotalLines   = 3
)

// gist returns the totals and first failures of a command that ran tests or a build, and nil for any other.
func (s Style) gist(lines []string, isCommand bool) []string {
	if !isCommand {
		return nil
	}
	gist := distill.GistOf(strings.Join(lines, "\n"), "")
	if len(gist.Totals) == 0 {
		return nil
	}
	shown := slices.Concat(gist.Totals[max(len(gist.Totals)-gistTotalLines, 0):], gist.Failures[:min(len(gist.Failures), gistFailureLines)])
	if last := lines[len(lines)-1]; len(gist.Failures) == 0 && strings.HasPrefix(last, "[") && !strings.HasPrefix(last, "[whole") {
		return nil // it failed or timed out, for a reason that the totals do not give
	}
	if hidden := len(lines) - len(shown); hidden > 1 {
		return append(shown, s.more(hidden))
	}
	return lines
}

// feedback previews what the gate told the model, less the failures that the verdict above it has named.
func (s Style) feedback(result model.Message, named []string) []string {
	lines := splitLines(plain.Text(result.Text))
	reasons := distill.GistOf(result.Text, "").Failures
	if len(reasons) == 0 {
		reasons = slices.Clone(lines[min(1, len(lines)):]) // the first names the check
	}
	reasons = slices.DeleteFunc(reasons, func(line string) bool {
		return strings.HasPrefix(line, "[exit status") || slices.ContainsFunc(named, func(failure string) bool {
			name := failure[strings.LastIndexAny(failure, ":/")+1:]
			return strings.Contains(failure, strings.TrimSpace(line)) || len(name) > 3 && strings.Contains(line, strings.TrimSpace(name))
		})
	})
	reasons = reasons[:min(len(reasons), gistFailureLines)]
	if len(reasons) > 0 && len(lines) > len(reasons) {
		reasons = append(reasons, s.more(len(lines)-len(reasons)))
	}
	return indented(s.marked(reasons, " "))
}

func isDenial(line string) bool {
	return strings.HasPrefix(line, "[") && strings.Contains(line, " sandbox ") && strings.Contains(line, " --")
}

// repeatsCall reports whether a result's first line only tells the model which call it answers.
func repeatsCall(tool, line string, outcome runlog.Outcome) bool {
	if strings.HasPrefix(tool, "bash") {
		return strings.HasPrefix(line, "$ ")
	}
	return outcome.Diff != "" && strings.HasPrefix(line, "Edited ") && strings.Count(line, " ") == 1
}
