package agent

import (
	"fmt"
	"hash/maphash"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/model"
	"twa/internal/runlog"
)

// How often a step may recur with no progress in between. The model is warned
// one time short of each limit.
const (
	sameResultLimit  = 4
	sameFailureLimit = 6 // the same calls fail, in words that vary
)

const repeatWarning = "\n\nYou keep repeating this and nothing has changed. Do something else, or the run ends."

// repeatGuard notices a model that goes in circles. It compares whole steps, so
// cycles of any length are caught. Progress is a changed file, or a step that
// is new and does not fail.
type repeatGuard struct {
	calls, results  maphash.Hash // of the current step
	failed, changed bool

	seen   map[uint64]bool
	counts map[uint64]int // since the last progress
}

// noise matches what differs between two runs of one command.
var noise = lazy.Regexp(strings.Join([]string{
	`\d+(\.\d+)? ?[mµn]?s(ec(ond)?s?)?\b`, // a duration
	`\d\d:\d\d:\d\d([.,]\d+)?`,            // a time of day
	`0x[0-9a-f]{6,}`,                      // an address
	`(?i:pid)[ =:]+\d+`,
	`(?i:whole output): .*`, // each long result is saved under a new name
	`/(tmp|var/folders)/[^\s'"]+`,
}, "|"))

// note adds a call to the current step.
func (g *repeatGuard) note(call model.Call, result Result) {
	g.calls.WriteString(call.Name)
	g.calls.Write(call.Args)
	g.results.WriteString(noise().ReplaceAllString(result.Text, ""))
	g.failed = g.failed || result.IsError
	g.changed = g.changed || result.Outcome.Changed
}

// judge closes the step. It adds a warning to the step's last result, or
// returns the end of a run that is stuck.
func (g *repeatGuard) judge(last *Result) *runlog.End {
	calls, failed, changed := g.calls.Sum64(), g.failed, g.changed
	step := calls ^ g.results.Sum64()
	g.calls.Reset()
	g.results.Reset()
	g.failed, g.changed = false, false

	if g.seen == nil {
		g.seen, g.counts = map[uint64]bool{}, map[uint64]int{}
	}
	if changed || !g.seen[step] && !failed {
		clear(g.counts)
	}
	g.seen[step] = true
	g.counts[step]++
	if failed {
		g.counts[calls]++
	}

	switch min(sameResultLimit-g.counts[step], sameFailureLimit-g.counts[calls]) {
	case 0:
		times := max(g.counts[step], g.counts[calls])
		return &runlog.End{Stop: runlog.Stuck, Reason: fmt.Sprintf("the model repeated itself %d times with no progress", times)}
	case 1:
		last.Text += repeatWarning
	}
	return nil
}
