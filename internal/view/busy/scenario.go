package busy

import (
	"maps"
	"slices"
	"strings"

	"twa/internal/runlog/formats"
)

// scenario is all that will happen to one run. It is drawn before the run is shown,
// because the Finish step must already give the answer that comes of it.
type scenario struct {
	incidents []*incident // by step; nil where all goes well
	correct   bool
	answer    string
	score     float64
}

// hazard is a kind of incident.
type hazard struct {
	risk
	incidentPhrases
	name     string
	recovery float64 // the chance that a retry succeeds
	backoff  span    // seconds that a retry takes
}

type incident struct {
	hazard
	retries int
	fatal   bool // every retry failed
}

func (s *Show) hazardOf(kind formats.StepKind) hazard {
	if kind == formats.Action {
		return hazard{s.config.Incidents.Timeout, s.say.timeout, "action_timeout", 0.7, span{1.5, 3}}
	}
	return hazard{s.config.Incidents.Disconnect, s.say.disconnect, "model_disconnect", 0.8, span{1, 2}}
}

func (s *Show) drawIncident(kind formats.StepKind) *incident {
	h := s.hazardOf(kind)
	if !h.Enabled || s.dice.Float64() >= h.Probability {
		return nil
	}
	i := &incident{hazard: h, fatal: true}
	for i.fatal && i.retries < h.MaxRetries {
		i.retries++
		i.fatal = s.dice.Float64() >= h.recovery
	}
	return i
}

func (s *Show) drawScenario(trace formats.Trace) scenario {
	var f scenario
	for _, step := range trace.Steps {
		f.incidents = append(f.incidents, s.drawIncident(step.Kind))
	}
	failure := 1 - s.config.Success.TargetRate
	if names, _ := f.troubles(); len(names) > 0 {
		const worstWithPenalty = 0.95
		failure = max(failure, min(failure+s.config.Success.IncidentPenalty, worstWithPenalty))
	}
	if f.correct = s.dice.Float64() >= failure; f.correct {
		f.answer, f.score = trace.Answer, s.config.Judge.Correct.draw(s.dice)
	} else {
		f.answer, f.score = s.wrongAnswer(trace.Answer), s.config.Judge.Wrong.draw(s.dice)
	}
	return f
}

func (f scenario) troubles() (names []string, retries int) {
	for _, i := range f.incidents {
		if i != nil {
			names, retries = append(names, i.name), retries+i.retries
		}
	}
	return names, retries
}

const noAnswer = "I cannot tell"

func (s *Show) wrongAnswer(right string) string {
	name := s.drawStrategy()
	answers := s.config.Success.Strategies[name].Templates
	if name == "wrong_guess" {
		answers = nil
		for _, other := range s.traces {
			if other.Answer != "" && !strings.EqualFold(other.Answer, right) {
				answers = append(answers, other.Answer)
			}
		}
	}
	if len(answers) == 0 {
		return noAnswer
	}
	return answers[s.dice.IntN(len(answers))]
}

// drawStrategy goes by relative weight, and returns "" if no strategy has any.
func (s *Show) drawStrategy() string {
	strategies := s.config.Success.Strategies
	names := slices.Sorted(maps.Keys(strategies)) // a seed must give the same show each time
	total := 0.0
	for _, name := range names {
		total += strategies[name].Weight
	}
	point := s.dice.Float64() * total
	for _, name := range names {
		if point -= strategies[name].Weight; point < 0 {
			return name
		}
	}
	return ""
}
