package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// A browser copes with a page of this size, and a reader with a text of that.
const pageBytes, textBytes = 24 << 20, 40 << 10

// transcript is a run's text, as a page shows it.
type transcript struct {
	Entries []entry
	Omitted int // events that the page had no room for

	size int  // bytes
	kept *int // bytes, in all the page's transcripts
}

type entry struct {
	Kind         string // call, say, fold or note
	Call         int
	Conversation string // unless it is the main one
	Title, About string
	Aside        string
	Text         string
	Arguments    []fact
	Diff         []diffLine
	Failed, Open bool
}

type diffLine struct{ Class, Text string }

// add takes in an event. Call is the one that a result answers, and missed why a model call missed the cache.
func (t *transcript) add(event runlog.Event, calls int, call model.Call, missed string) {
	if *t.kept > pageBytes {
		t.Omitted++
		return
	}
	var e entry
	switch event.Type {
	case runlog.TypeOpen:
		e = t.fold("System prompt", event.Open.System)
	case runlog.TypeMessage:
		e = t.fold("User", event.Message.Text)
	case runlog.TypeSpend:
		e = spendEntry(*event.Spend, calls, missed)
	case runlog.TypeReply:
		e = entry{Kind: "say", Text: t.keep(strings.TrimSpace(event.Message.Text))}
	case runlog.TypeResult:
		e = t.resultEntry(call, *event.Message, *event.Outcome)
	case runlog.TypeCompaction:
		e = t.fold("Compaction", cmp.Or(event.Compaction.Summary, event.Compaction.Reason))
	case runlog.TypeVerify:
		e = t.fold("Verification", strings.Join(term.Style{}.Verification(*event.Verification), "\n"))
		e.About, e.Failed, e.Open = label(string(event.Verification.Verdict)), event.Verification.Verdict == runlog.Failed, true
	case runlog.TypeNotice:
		e = entry{Kind: "note", Text: t.keep(event.Text)}
	case runlog.TypeEnd:
		e = t.fold("End: "+label(string(event.End.Stop)), cmp.Or(event.End.Answer, event.End.Reason, "No message."))
	default:
		e = entry{Kind: "note", Text: t.keep(term.Change(event))}
	}
	if event.Conversation != runlog.Main {
		e.Conversation = label(event.Conversation)
	}
	if e.Text != "" || e.Kind == "call" || event.Type == runlog.TypeResult {
		const markup = 400
		t.Entries = append(t.Entries, e)
		t.grow(markup)
	}
}

func (t *transcript) grow(bytes int) { t.size, *t.kept = t.size+bytes, *t.kept+bytes }

// release gives the room of a run that will not be shown to those that come later.
func (t *transcript) release() {
	if t != nil {
		t.grow(-t.size)
	}
}

func (t *transcript) fold(title, text string) entry {
	return entry{Kind: "fold", Title: title, About: label(text), Aside: "~" + term.Tokens(model.EstimateTokens(text)) + " tokens", Text: t.keep(text)}
}

func spendEntry(spend runlog.Spend, number int, missed string) entry {
	var parts []string
	if !spend.Usage.Zero() {
		parts = append(parts, usageText(spend.Usage))
	}
	if spend.CostUSD != nil {
		parts = append(parts, term.Dollars(*spend.CostUSD))
	}
	if spend.Purpose != "" && spend.Purpose != runlog.PurposeStep {
		parts = append(parts, label(spend.Purpose))
	}
	if spend.Failed {
		parts = append(parts, "failed")
	}
	return entry{Kind: "call", Call: number, About: strings.Join(parts, " · "), Aside: missed}
}

func (t *transcript) resultEntry(call model.Call, result model.Message, outcome runlog.Outcome) entry {
	e := t.fold(label(call.Name), result.Text)
	e.About, e.Failed = subject(call), result.IsError
	gjson.ParseBytes(call.Args).ForEach(func(name, value gjson.Result) bool {
		e.Arguments = append(e.Arguments, fact{label(name.String()), t.keep(value.String())})
		return *t.kept < pageBytes
	})
	if !result.IsError {
		e.Diff = t.diff(cmp.Or(outcome.Diff, impliedDiff(call)))
	}
	e.Open = e.Diff != nil
	return e
}

// impliedDiff shows an edit whose log has its arguments and no diff.
func impliedDiff(call model.Call) string {
	if patch := argument(call, "input", "patch"); strings.HasPrefix(patch, "*** Begin Patch") {
		return patch
	}
	var diff strings.Builder
	for _, side := range []fact{{"-", argument(call, "old", "old_str", "old_string")}, {"+", argument(call, "new", "new_str", "new_string")}} {
		for line := range strings.Lines(side.Value) {
			diff.WriteString(side.Label + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return diff.String()
}

func (t *transcript) diff(text string) []diffLine {
	var diff []diffLine
	for line := range strings.Lines(t.keep(text)) {
		class := ""
		switch {
		case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "*** "), strings.HasPrefix(line, "diff "),
			len(diff) < 3 && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			class = "head"
		case line[0] == '+':
			class = "added"
		case line[0] == '-':
			class = "removed"
		}
		diff = append(diff, diffLine{class, line})
	}
	return diff
}

// keep copies a text for the page, without its middle if it is long.
func (t *transcript) keep(text string) string {
	if over := len(text) - textBytes; over > 0 {
		text = fmt.Sprintf("%s\n[… %s bytes are in the log alone …]\n%s", text[:textBytes/2], term.Count(over), text[len(text)-textBytes/2:])
	}
	t.grow(len(text))
	return strings.Clone(plain.Text(text))
}
