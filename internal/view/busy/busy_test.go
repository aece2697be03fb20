package busy

import (
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/replay"
	"twa/internal/view/replay/replaytest"
	"twa/internal/view/term"
)

func noEnv(string) string { return "" }

func load(t *testing.T, text string) (Config, string) {
	t.Helper()
	config, warnings := LoadConfig(filepath.Join(testenv.Dir(t, map[string]string{"config.json": text}), "config.json"), noEnv)
	return config, strings.Join(warnings, "\n")
}

func twoTraces() []formats.Trace {
	return []formats.Trace{
		{Question: "Two and two?", Answer: "four", Steps: formats.ParseSteps(
			"Thought: Add.\nAction: Sum[2, 2]\nObservation: 好好好好\nThought: Done.\nAction: Finish[four]\nObservation: reward = True")},
		{Question: "A row with no steps", Answer: "five"},
	}
}

type stage struct {
	*Show
	out   strings.Builder
	clock replaytest.Clock
}

func newStage(t *testing.T, config string, seed uint64, options replay.Options, traces []formats.Trace) *stage {
	t.Helper()
	settings, warnings := load(t, config)
	if warnings != "" {
		t.Fatal(warnings)
	}
	s := new(stage)
	options.Out, options.Clock = &s.out, &s.clock
	s.Show = New(replay.NewPlayer(t.Context(), options), settings, traces, seed)
	return s
}

func (s *stage) shown(position int) string {
	s.out.Reset()
	_ = s.Once(position)
	return s.out.String()
}

const calm = `"incidents":{"model_disconnect":{"enabled":false},"action_timeout":{"enabled":false}}`

func TestASeededShow(t *testing.T) {
	for _, language := range []string{english, chinese} {
		s := newStage(t, `{"language":{"default":"`+language+`"},"incidents":{"action_timeout":{"probability":1}}}`, 1, replay.Options{}, twoTraces())
		testenv.Golden(t, language+".txt", s.shown(0)+s.shown(1))
	}
}

func TestSettingsShow(t *testing.T) {
	wrong := func(strategies string) string {
		return `{` + calm + `,"success_rate":{"target_rate":0,"wrong_answer_strategies":{"reasoning_failed":{"weight":0},` + strategies + `}}}`
	}
	for _, c := range []struct{ config, want, unwanted string }{
		{`{` + calm + `,"success_rate":{"target_rate":1}}`, "Final answer: four", "Incidents"},
		{wrong(`"unable_to_determine":{"weight":0}`), "Finish[five]", "four"},
		{wrong(`"unable_to_determine":{"templates":["Pass"]},"wrong_guess":{"weight":0}`), "Final answer: Pass", "reward"},
		{wrong(`"unable_to_determine":{"weight":0},"wrong_guess":{"weight":0}`), "Finish[" + noAnswer + "]", "four"},
		{wrong(`"unable_to_determine":{"weight":0},"wrong_guess":{"weight":0},"shrug":{}`), "Final answer: " + noAnswer, "four"},
		{`{"llm_judge":{"enabled":false}}`, "Success rate", "Judge"},
		{`{"metrics":{"track_success_rate":false}}`, "Steps: 6", "Success"},
		{`{"print_modes":{"switch_interval":0,"modes":{"chunky":{"chunk_size":0}}}}`, "Final answer", "Observation 3"},
		{`{` + calm + `,"display":{"observation_max_length":3}}`, "(Qwen-Flash) 📊 Observation 1: 好好好...\n", "好好好好"},
		{`{"incidents":{"model_disconnect":{"probability":1,"max_retries":0}}}`, "Action 1: Sum", "Thought"},
		{`{` + calm + `,"model":{"default":"own","available_models":{"own":{"name":"x"}}}}`, "(own) 💭", "Qwen-Plus"},
	} {
		got := newStage(t, c.config, 1, replay.Options{}, twoTraces()).shown(0)
		if !strings.Contains(got, c.want) || strings.Contains(got, c.unwanted) {
			t.Errorf("%s: want %q and no %q in:\n%s", c.config, c.want, c.unwanted, got)
		}
	}
}

func TestEachTierHasItsColor(t *testing.T) {
	for id, want := range map[string]string{"qwen-flash": "36m(Qwen-Flash) ", "qwen-plus": "32m(Qwen-Plus) ", "qwen-max": "35m(Qwen-Max) "} {
		s := newStage(t, `{`+calm+`,"model":{"default":"`+id+`"}}`, 1, replay.Options{Style: term.Style{Color: true}}, twoTraces())
		if got := s.shown(0); !strings.Contains(got, want+"\x1b[0m\x1b[1;33m💭") {
			t.Errorf("%s: got %q", id, got)
		}
	}
}

func TestFastWaitsForNothingAndShortensNothing(t *testing.T) {
	s := newStage(t, `{"display":{"observation_max_length":1},"incidents":{"model_disconnect":{"enabled":false},"action_timeout":{"probability":1}}}`,
		1, replay.Options{Fast: true, Redraw: true}, twoTraces())
	if got := s.shown(0); s.clock.Elapsed != 0 || !strings.Contains(got, "好好好好") || !strings.Contains(got, "timed out") || strings.Contains(got, "\r") {
		t.Errorf("it took %s:\n%s", s.clock.Elapsed, got)
	}
}

// With one step of 30 characters, a run's time tells its print mode.
func TestAllFourPrintModesOccur(t *testing.T) {
	traces := []formats.Trace{{Steps: formats.ParseSteps("Thought: " + strings.Repeat("x", 30))}}
	s := newStage(t, `{`+calm+`,"delays":{"thinking":{"max":0}},"typewriter":{"thought_speed":1},"print_modes":{"switch_interval":1}}`, 1, replay.Options{}, traces)
	times := map[time.Duration]bool{}
	for range 50 {
		s.clock.Elapsed = 0
		s.shown(0)
		times[s.clock.Elapsed] = true
	}
	if want := map[time.Duration]bool{30 * time.Second: true, 90 * time.Second: true, 600 * time.Millisecond: true, 0: true}; !reflect.DeepEqual(times, want) {
		t.Errorf("got %v", times)
	}
}

func TestTheOddsAreAsConfigured(t *testing.T) {
	const runs = 20_000
	trace := formats.Trace{Steps: formats.ParseSteps("Action: Finish[x]")}
	s := newStage(t, `{"incidents":{"action_timeout":{"probability":0.5,"max_retries":2}}}`, 1, replay.Options{}, twoTraces())
	var troubled, fatal, rightIfCalm, rightIfTroubled float64
	for range runs {
		f := s.drawScenario(trace)
		if scores := map[bool]span{true: {8.5, 10}, false: {2, 6}}[f.correct]; f.score < scores.Min || f.score > scores.Max {
			t.Fatalf("got %+v", f)
		}
		right := &rightIfCalm
		if i := f.incidents[0]; i != nil {
			troubled, right = troubled+1, &rightIfTroubled
			if i.fatal {
				fatal++
			}
		}
		if f.correct {
			*right++
		}
	}
	for name, odds := range map[string][2]float64{
		"incident": {troubled / runs, 0.5}, "both retries fail": {fatal / troubled, 0.09},
		"right": {rightIfCalm / (runs - troubled), 0.75}, "right after an incident": {rightIfTroubled / troubled, 0.45},
	} {
		if math.Abs(odds[0]-odds[1]) > 0.02 {
			t.Errorf("%s: got %.3f, want %.2f", name, odds[0], odds[1])
		}
	}
}

func TestConfigIsMergedAndFaultsKeepTheirDefaults(t *testing.T) {
	standard, _ := LoadConfig("", noEnv)
	want := standard
	want.Delays.Thinking, want.Delays.Executing = span{1, 1}, span{4, 6}
	got, warnings := load(t, "\uFEFF"+`{"name":"mine","delays":{"thinking":{"max":1,"description":"s"},"executing":{"min":4}},"display":null}`)
	if !reflect.DeepEqual(got, want) || warnings != "" {
		t.Errorf("got %+v, %s", got, warnings)
	}
	for text, warning := range map[string]string{
		"":                                       "invalid JSON",
		"{\n\n,}":                                "config.json:3: invalid JSON",
		"[]":                                     "not a JSON object",
		"{\"name\":\"\xe9\"}":                    "UTF-8",
		`{"delay":{}}`:                           "delay is ignored: there is no such setting",
		`{"delays":3}`:                           "want an object",
		`{"delays":{"thinking":{"min":-1}}}`:     "delays.thinking.min is ignored",
		`{"success_rate":{"target_rate":75}}`:    "from 0 to 1",
		`{"print_modes":{"switch_interval":.5}}`: "invalid JSON",
		`{"llm_judge":{"enabled":"no"}}`:         "true or false",
		`{"language":{"default":"fr"}}`:          "there are: en, zh",
		`{"model":{"default":"x"}}`:              "there are: qwen-flash",
	} {
		if got, warnings := load(t, text); !reflect.DeepEqual(got, standard) || !strings.Contains(warnings, warning) {
			t.Errorf("%s: warned %q, want %q; got %+v", text, warnings, warning, got)
		}
	}
}

func playAll(t *testing.T, traces []formats.Trace) {
	t.Helper()
	s := newStage(t, `{`+calm+`,"success_rate":{"target_rate":1},"display":{"observation_max_length":100000}}`, 1, replay.Options{}, traces)
	for position, trace := range traces {
		shown := s.shown(position)
		for _, step := range trace.Steps {
			if !strings.Contains(shown, plain.Text(step.Text)) {
				t.Errorf("trace %d lacks %q", position, step.Text)
			}
		}
		if trace.Question == "" || trace.Answer == "" || !strings.Contains(shown, "Final answer: "+trace.Answer) {
			t.Errorf("trace %d:\n%s", position, shown)
		}
	}
}

func TestTheBundledTracesPlay(t *testing.T) {
	traces, err := Bundled()
	if err != nil || len(traces) != 10 {
		t.Fatalf("%d traces, %v", len(traces), err)
	}
	playAll(t, traces)
}

func TestAllRecordedTracesPlay(t *testing.T) {
	traces, err := ReadDataset(testenv.Data(t, "react/fireact-hotpotqa.json"))
	if err != nil || len(traces) != 500 {
		t.Fatalf("%d traces, %v", len(traces), err)
	}
	playAll(t, traces)
}
