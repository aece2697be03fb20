package strategy

import (
	"fmt"
	"strings"

	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// attempt is one model's try at the task. A turn has one, or two if it escalates.
type attempt struct {
	*history

	turn   *turn.Turn
	model  turn.Model
	others map[string]turn.Model // those that a plan's roles name

	opening     turn.Opening
	provisional bool           // another attempt may follow, so even the loop keeps changes up to date
	handover    string         // what an earlier attempt got wrong
	reproducer  *verify.Script // nil until a script has shown the issue

	// changes is what the models have changed. It is replaced and never modified,
	// so an earlier value can be kept and restored.
	changes patch
}

// history is what the attempts of a turn share.
type history struct {
	conversations map[string]int // how many have had each name
	latestVerdict runlog.Verdict
}

func (a *attempt) noticef(format string, args ...any) {
	a.turn.Log.Notice(fmt.Sprintf(format, args...))
}

// tagged wraps a text for the model, unless it is empty.
func tagged(tag, text string) string {
	if text = strings.Trim(text, "\n"); text == "" {
		return ""
	}
	return "<" + tag + ">\n" + text + "\n</" + tag + ">"
}
