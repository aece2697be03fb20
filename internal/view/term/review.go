package term

import (
	"fmt"
	"strings"

	"twa/internal/run/review"
	"twa/internal/text/plain"
)

// Review lists findings as a compiler would, so that editors and terminals can jump to them.
// Done says that the review came to its end, without which no findings mean nothing.
func (s Style) Review(report review.Report, done bool) (lines []string) {
	paint := map[review.Severity]func(string) string{review.Blocking: s.Bad, review.Warning: s.Warn, review.Nit: s.Faint}
	for _, f := range report.Findings {
		place := strings.ReplaceAll(plain.Visible(fmt.Sprintf("%s:%d:", f.File, f.Line)), "\n", `\n`)
		message := strings.Join(strings.Fields(plain.Text(f.Message)), " ")
		lines = append(lines, s.Wrap(message, s.Bold(place)+" "+paint[f.Severity](string(f.Severity)+":")+" ", indent)...)
	}
	if len(lines) == 0 && done {
		lines = append(lines, s.Good("No findings."))
	}
	if len(report.Skipped) > 0 {
		lines = append(lines, s.Notice("Not reviewed: "+strings.Join(report.Skipped, ", ")+".")...)
	}
	return lines
}
