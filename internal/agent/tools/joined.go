package tools

import (
	"context"
	"crypto/rand"
	"io"
	"strconv"
	"strings"
	"time"

	"twa/internal/host/shell"
	"twa/internal/text/distill"
	"twa/internal/text/script"
)

// maxRerun is the longest that a lookup may have taken, if it is to run again.
const maxRerun = 10 * time.Second

// shareOut cuts the output of joined lookups part by part, so that a long one does not
// crowd out the others. Output does not show where a part ends. So the command,
// which changes nothing, runs once more with a mark before each.
func (s *Set) shareOut(ctx context.Context, first shell.Result, options distill.Options) (_ distill.Result, ok bool) {
	command := options.Command
	mark := "part-" + strings.ToLower(rand.Text()[:8]) + "-"
	marked, commands := script.MarkParts(command, mark)
	isLoop := len(commands) == 1 && !strings.HasPrefix(strings.TrimSpace(marked), "echo "+mark)
	if len(commands) < 2 && !isLoop || first.Duration > maxRerun || first.TimedOut || !script.Analyze(command).Lookup() {
		return distill.Result{}, false
	}
	ran, err := s.Shell.Run(ctx, shell.Command{Text: marked, Timeout: 2 * maxRerun, Shown: true, Approved: true})
	if err != nil || ran.TimedOut || ran.ExitCode != first.ExitCode {
		return distill.Result{}, false
	}
	whole := ran.Open()
	defer whole.Close()
	output, err := io.ReadAll(whole)
	if err != nil {
		return distill.Result{}, false
	}
	var parts []distill.Part
	for _, piece := range strings.Split(string(output), mark)[1:] {
		number, text, _ := strings.Cut(piece, "\n")
		i, err := strconv.Atoi(number)
		if err != nil || i < 0 || i >= len(commands) {
			return distill.Result{}, false
		}
		parts = append(parts, distill.Part{Command: commands[i], Output: text})
	}
	return distill.Parts(parts, options.Budget+options.Slack, options)
}
