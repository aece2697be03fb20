package busy

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Config is busy-agent's config.json. Times are in seconds.
type Config struct {
	Language struct {
		Default string // empty follows the locale
	}
	Model struct {
		Default   string
		Available map[string]modelInfo `json:"available_models"`
	}
	Delays struct {
		Thinking, Executing span
	}
	Typewriter struct { // for each character
		Thought     float64 `json:"thought_speed"`
		Action      float64 `json:"action_speed"`
		Observation float64 `json:"observation_speed"`
	}
	Display struct {
		ObservationMaxLength int `json:"observation_max_length"`
	}
	PrintModes struct {
		SwitchInterval int `json:"switch_interval"` // 0 never switches
		Modes          struct {
			Smooth, Slow struct {
				Multiplier float64 `json:"speed_multiplier"`
			}
			Chunky struct {
				Size  int     `json:"chunk_size"`
				Delay float64 `json:"chunk_delay"`
			}
		}
	} `json:"print_modes"`
	Incidents struct {
		Disconnect risk `json:"model_disconnect"`
		Timeout    risk `json:"action_timeout"`
	}
	Success struct {
		TargetRate      float64             `json:"target_rate"`
		IncidentPenalty float64             `json:"incident_penalty"`
		Strategies      map[string]strategy `json:"wrong_answer_strategies"`
	} `json:"success_rate"`
	Judge struct {
		Enabled bool
		Range   span `json:"score_range"`
		Correct span `json:"correct_answer_score"`
		Wrong   span `json:"wrong_answer_score"`
	} `json:"llm_judge"`
	Metrics struct {
		SuccessRate bool `json:"track_success_rate"`
		Time        bool `json:"track_time"`
		Steps       bool `json:"track_steps"`
		Retries     bool `json:"track_retries"`
		Incidents   bool `json:"track_incidents"`
	}
}

type modelInfo struct {
	DisplayName string `json:"display_name"`
	Tier        string
}

type risk struct {
	Enabled     bool
	Probability float64
	MaxRetries  int `json:"max_retries"`
}

type strategy struct {
	Weight    float64
	Templates []string
}

// span is a range to draw from.
type span struct{ Min, Max float64 }

func (s span) draw(dice *rand.Rand) float64 { return s.Min + dice.Float64()*(s.Max-s.Min) }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// SetModel chooses the model that pretends to think.
func (c *Config) SetModel(id string) error {
	if _, known := c.Model.Available[id]; !known {
		return fmt.Errorf("no model is named %q; there are: %s", id, strings.Join(slices.Sorted(maps.Keys(c.Model.Available)), ", "))
	}
	c.Model.Default = id
	return nil
}

// SetLanguage chooses the language of all but the traces.
func (c *Config) SetLanguage(code string) error {
	if code != chinese && code != english {
		return fmt.Errorf("no language is named %q; there are: %s, %s", code, english, chinese)
	}
	c.Language.Default = code
	return nil
}
