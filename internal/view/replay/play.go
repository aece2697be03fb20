package replay

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// Play shows a recorded run, then its true figures. Unless whole is set, a long
// text is cut to what can be taken in while it passes.
func Play(p *Player, run *formats.Run, whole bool) error {
	r := playback{Player: p, whole: whole}
	p.Print(p.Style.Bold(plain.Visible(run.Name()))+p.Style.Faint(" ("+string(run.Format)+")"), "")
	for step := range Steps(run.Events) {
		if r.show(step); p.Err() != nil {
			return p.Err()
		}
	}
	r.figures(run)
	return p.Err()
}

// playback is the showing of one run.
type playback struct {
	*Player
	whole bool

	steps   int
	thought string // the last step, if it was a thought and was shown in full
}

func (r *playback) show(step Step) {
	if step.Kind != Remark {
		r.Next()
		r.thought = ""
	}
	text := r.excerpt(step.Text)
	switch step.Kind {
	case Request:
		r.Type(r.Paint(Blue.Bold(), "❓ Request: "), text, Pace{})
		r.Print("")
		return
	case Remark:
		r.Spin("Thinking...", watchable(step.Seconds))
		paint := r.Style.Faint
		if step.Failed {
			paint = r.Style.Bad
		}
		r.Print(paint(r.fit("", text)))
		return
	case formats.Thought:
		r.thought = text
		r.Type(r.label("💭", Magenta, step), text, typing(text, 15*time.Millisecond))
	case formats.Action:
		r.Type(r.label("⚡", Green, step), text, typing(text, 10*time.Millisecond))
	case formats.Observation:
		r.observe(step, cmp.Or(text, "(nothing)"))
	}
	r.steps++
}

func (r *playback) observe(step Step, text string) {
	const shortestRun = 0.4 // seconds
	r.Spin("Running...", watchable(max(step.Seconds, shortestRun)))
	color := Cyan
	if step.Failed {
		color = Red
	}
	r.Type(r.label("📊", color, step), text, typing(text, 3*time.Millisecond))
	r.Print(r.Style.Diff(r.excerpt(step.Diff))...)
	r.Print("")
}

func (r *playback) label(icon string, color Color, step Step) string {
	label := fmt.Sprintf("%s %s %d: ", icon, step.Kind, step.Number)
	if step.Conversation != runlog.Main && step.Conversation != "" {
		label = "(" + step.Conversation + ") " + label
	}
	return r.Paint(color.Bold(), label)
}

func (r *playback) excerpt(text string) string {
	const maxLines, maxLength = 24, 1600
	text = strings.TrimRight(text, "\n")
	if r.whole {
		return text
	}
	if lines := strings.SplitN(text, "\n", maxLines+1); len(lines) > maxLines {
		text = strings.Join(lines[:maxLines], "\n") + "\n..."
	}
	return Shorten(text, maxLength)
}

// watchable is a recorded wait, cut to what a viewer will sit through.
func watchable(seconds float64) time.Duration {
	const longest = 2
	return time.Duration(min(max(seconds, 0), longest) * float64(time.Second))
}

// typing types a long text in larger chunks, so that none takes more than a few seconds.
func typing(text string, delay time.Duration) Pace {
	const maxChunks = 200
	return Pace{Chunk: utf8.RuneCountInString(text)/maxChunks + 1, Delay: delay}
}

func (r *playback) figures(run *formats.Run) {
	record := run.Record()
	r.Next()
	if r.thought != "" {
		r.Print("")
	}
	if answer := strings.TrimSpace(record.End.Answer); answer != "" && answer != r.thought {
		r.Type(r.Paint(Green.Bold(), "✅ Answer: "), answer, Pace{})
		r.Print("")
	}
	record.End.Answer = ""
	if run.Format == formats.ReAct {
		r.Print(r.Style.Faint(fmt.Sprintf("%d steps. A ReAct trace records no tokens, time or cost.", r.steps)))
	} else {
		var graded []term.Row
		if record.Resolved != nil {
			graded = []term.Row{{Label: "Benchmark", Value: map[bool]string{true: "resolved", false: "not resolved"}[*record.Resolved]}}
		}
		r.write(r.Style.Summary(record.Summary, graded...))
	}
	for _, warning := range record.Warnings {
		r.Print(r.Style.Notice(warning)...)
	}
}
