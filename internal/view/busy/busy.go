// Package busy is busy-agent: it plays stored traces as if an agent were at work.
// Its incidents, wrong answers and scores are drawn at random, and go nowhere
// but to the screen.
package busy

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"twa/internal/runlog/formats"
	"twa/internal/view/replay"
)

// Show plays traces, and keeps the score from one to the next.
type Show struct {
	player *replay.Player
	config Config
	say    phrases
	traces []formats.Trace
	dice   *rand.Rand

	mode        printMode
	steps       int // of all runs
	runs, right int
}

// New returns a show of at least one trace. The seed decides all that happens in it.
func New(player *replay.Player, config Config, traces []formats.Trace, seed uint64) *Show {
	s := &Show{player: player, config: config, say: phrasesIn(config.Language.Default), traces: traces}
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	s.dice = rand.New(rand.NewChaCha8(key))
	s.drawMode()
	return s
}

// Draw picks the position of a trace at random.
func (s *Show) Draw() int { return s.dice.IntN(len(s.traces)) }

// Once plays the trace at a position.
func (s *Show) Once(position int) error {
	s.announce()
	s.play(position)
	s.player.Close()
	return s.player.Err()
}

// Loop plays the trace at a position, then random ones, until the player stops.
func (s *Show) Loop(position int, delay time.Duration) error {
	s.announce()
	s.player.Print("🔁 " + s.say.looping)
	for ; s.player.Err() == nil; position = s.Draw() {
		s.play(position)
		s.player.Rest(delay)
	}
	s.player.Close("", "👋 "+s.say.farewell)
	return s.player.Err()
}

func (s *Show) announce() {
	chosen := s.model()
	s.player.Print(s.player.Paint(chosen.color().Bold(), fmt.Sprintf("🤖 %s: %s (%s)", s.say.model, chosen.DisplayName, chosen.Tier)))
}

func (s *Show) play(position int) {
	p, trace := s.player, s.traces[position]
	if len(trace.Steps) == 0 {
		p.Print(p.Paint(replay.Red, "❌ "+fmt.Sprintf(s.say.noSteps, position)))
		return
	}
	began, f := p.Clock.Now(), s.drawScenario(trace)

	p.Print("", s.rule(replay.Magenta), p.Paint(replay.Magenta.Bold(), s.say.title), s.rule(replay.Magenta), "")
	p.Type(p.Paint(replay.Blue.Bold(), "❓ "+s.say.question+": "), trace.Question, replay.Pace{})
	p.Print("", "🔄 "+s.say.start, "")
	for i, step := range withOutcome(trace.Steps, f) {
		s.step(step, f.incidents[i])
	}
	p.Next()
	p.Print("", s.rule(replay.Green))
	p.Type(p.Paint(replay.Green.Bold(), "✅ "+s.say.answer+": "), cmp.Or(f.answer, noAnswer), replay.Pace{})
	p.Print(s.rule(replay.Green), "")

	if s.runs++; f.correct {
		s.right++
	}
	s.metrics(f, len(trace.Steps), p.Clock.Now().Sub(began))
}

// withOutcome makes a trace that must go wrong finish with the wrong answer. What
// follows the finish would give that away, and is left out.
func withOutcome(steps []formats.Step, f scenario) []formats.Step {
	for i, step := range slices.Backward(steps) {
		name, _ := step.Call()
		if !f.correct && step.Kind == formats.Action && (strings.EqualFold(name, "finish") || name == "submit") {
			step.Text = name + "[" + f.answer + "]"
			return append(steps[:i:i], step)
		}
	}
	return steps
}

func (s *Show) rule(color replay.Color) string {
	const width = 80
	return s.player.Paint(color, strings.Repeat("=", min(width, cmp.Or(s.player.Style.Width, width))))
}

func (s *Show) metrics(f scenario, steps int, took time.Duration) {
	track, judge := s.config.Metrics, s.config.Judge
	incidents, retries := f.troubles()
	var lines []string
	add := func(shown bool, label, format string, args ...any) {
		if shown {
			lines = append(lines, "  "+label+": "+fmt.Sprintf(format, args...))
		}
	}
	add(track.SuccessRate && judge.Enabled, s.say.score, "%.2f/%.1f", f.score, judge.Range.Max)
	add(track.SuccessRate, s.say.successRate, "%.1f%% (%d/%d)", 100*float64(s.right)/float64(s.runs), s.right, s.runs)
	add(track.Time, s.say.time, "%.2fs", took.Seconds())
	add(track.Steps, s.say.steps, "%d", steps)
	add(track.Incidents && len(incidents) > 0, s.say.incidents, "%s", strings.Join(incidents, ", "))
	add(track.Retries && retries > 0, s.say.retries, "%d", retries)
	if len(lines) > 0 {
		s.player.Print(s.player.Paint(replay.Cyan, "📊 "+s.say.metrics+"\n"+strings.Join(lines, "\n")))
	}
}
