package term

import (
	"cmp"

	"twa/internal/runlog"
	"twa/internal/text/plain"
)

const failuresShown = 5

// Verification reports the gate's verdict and what ran.
func (s Style) Verification(v runlog.Verification) []string {
	var details []string
	for _, check := range v.Checks {
		details = append(details, s.check(check)...)
	}
	inner := s.indented()
	for _, line := range v.Evidence.Lines() {
		details = append(details, inner.paragraphs(line, "", indent, func(text string) string { return text })...)
	}
	for _, note := range v.Notes {
		details = append(details, inner.Notice(note)...)
	}
	for _, changed := range v.Expectations {
		details = append(append(details, s.Faint(plain.Visible(changed.Test))), indented(s.Diff(changed.Diff))...)
	}
	return append([]string{s.Bold("Verification:") + " " + s.verdict(v.Verdict, plain.Text(string(v.Verdict)))}, indented(details)...)
}

func (s Style) check(check runlog.Check) []string {
	mark, detail := "?", Seconds(check.Seconds)
	switch check.Verdict {
	case runlog.Passed:
		mark = "✓"
	case runlog.Failed:
		mark = "✗"
	default:
		detail += ", no verdict"
	}
	if old := len(check.OldFailures); old > 0 {
		detail += ", " + Plural(old, "old failure")
	}
	detail = " (" + detail + ")"
	command := s.clip(firstLine(plain.Visible(cmp.Or(check.Label, check.Command))), Width(indent+mark+" "+detail))
	lines := []string{s.verdict(check.Verdict, mark) + " " + command + s.Faint(detail)}
	for i, failure := range check.Failures {
		if i == failuresShown {
			return append(lines, indent+s.Faint("… "+Plural(len(check.Failures)-i, "more failure")))
		}
		lines = append(lines, indent+s.Bad(s.clip(firstLine(plain.Text(failure)), 2*len(indent))))
	}
	return lines
}

// verdict paints text in the colour of a verdict.
func (s Style) verdict(verdict runlog.Verdict, text string) string {
	switch verdict {
	case runlog.Passed:
		return s.Good(text)
	case runlog.Failed:
		return s.Bad(text)
	default:
		return s.Warn(text)
	}
}
