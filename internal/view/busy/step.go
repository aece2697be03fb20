package busy

import (
	"fmt"
	"unicode/utf8"

	"twa/internal/runlog/formats"
	"twa/internal/view/replay"
)

func (s *Show) step(step formats.Step, trouble *incident) {
	p, delays, speeds := s.player, s.config.Delays, s.config.Typewriter
	p.Next()
	if s.steps++; s.config.PrintModes.SwitchInterval > 0 && s.steps%s.config.PrintModes.SwitchInterval == 0 {
		s.drawMode()
	}
	label := fmt.Sprintf("%s %d: ", step.Kind, step.Number)
	switch step.Kind {
	case formats.Thought:
		p.Spin(s.say.thinking, seconds(delays.Thinking.draw(s.dice)))
		if s.survives(trouble) {
			p.Type(s.tag(s.model())+p.Paint(replay.Yellow.Bold(), "💭 "+label), step.Text, s.pace(speeds.Thought))
		}
	case formats.Action:
		p.Type(p.Paint(replay.Blue, "(System) ")+p.Paint(replay.Green.Bold(), "⚡ "+label), step.Text, s.pace(speeds.Action))
		if s.survives(trouble) {
			p.Spin(s.say.executing, seconds(delays.Executing.draw(s.dice)))
		}
	case formats.Observation:
		if s.survives(trouble) {
			s.observe(label, step.Text)
		}
	}
}

// observe credits a short observation to the quickest model.
func (s *Show) observe(label, text string) {
	const short = 200
	p, reader := s.player, s.model()
	if utf8.RuneCountInString(text) < short {
		reader = s.config.Model.Available["qwen-flash"]
	}
	if !p.Fast {
		text = replay.Shorten(text, s.config.Display.ObservationMaxLength)
	}
	p.Type(s.tag(reader)+p.Paint(replay.Cyan, "📊 "+label), text, s.pace(s.config.Typewriter.Observation))
	p.Print("")
}

// survives acts an incident out, if there is one, and reports whether the step goes on.
func (s *Show) survives(i *incident) bool {
	if i == nil {
		return true
	}
	p := s.player
	for attempt := range max(i.retries, 1) {
		p.Print(p.Paint(replay.Red, "❌ "+i.failed))
		p.Wait(seconds(span{0.5, 1}.draw(s.dice)))
		if i.retries > 0 {
			p.Print(p.Paint(replay.Yellow, fmt.Sprintf("🔄 %s (%d/%d)...", i.retrying, attempt+1, i.MaxRetries)))
			p.Wait(seconds(i.backoff.draw(s.dice)))
		}
	}
	if i.fatal {
		p.Print(p.Paint(replay.Red, "✗ "+i.gaveUp))
	} else {
		p.Print(p.Paint(replay.Green, "✓ "+i.recovered))
	}
	return !i.fatal
}

func (s *Show) model() modelInfo { return s.config.Model.Available[s.config.Model.Default] }

func (s *Show) tag(m modelInfo) string { return s.player.Paint(m.color(), "("+m.DisplayName+") ") }

func (m modelInfo) color() replay.Color {
	switch m.Tier {
	case "flash":
		return replay.Cyan
	case "max":
		return replay.Magenta
	}
	return replay.Green
}

// printMode is a manner of typing.
type printMode int

const (
	smooth printMode = iota
	slow
	chunky
	instant
)

func (s *Show) drawMode() { s.mode = printMode(s.dice.IntN(int(instant) + 1)) }

func (s *Show) pace(perCharacter float64) replay.Pace {
	modes := s.config.PrintModes.Modes
	switch s.mode {
	case smooth:
		return replay.Pace{Chunk: 1, Delay: seconds(perCharacter * modes.Smooth.Multiplier)}
	case slow:
		return replay.Pace{Chunk: 1, Delay: seconds(perCharacter * modes.Slow.Multiplier)}
	case chunky:
		return replay.Pace{Chunk: modes.Chunky.Size, Delay: seconds(modes.Chunky.Delay)}
	default:
		return replay.Pace{}
	}
}
