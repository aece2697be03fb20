package busy

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"twa/internal/host/disk"
	"twa/internal/text/plain"
)

//go:embed defaults.json
var defaults []byte

type object = map[string]any

// LoadConfig lays the file at path, if one is named, over the defaults. As in
// busy-agent, a fault is only a warning: what cannot be used keeps its default.
func LoadConfig(path string, getenv func(string) string) (config Config, warnings []string) {
	var settings object
	_ = json.Unmarshal(defaults, &settings) // a test holds the file to be valid
	config = configOf(settings)
	config.Language.Default = localeLanguage(getenv)
	if path == "" {
		return config, nil
	}
	given, err := readObject(path)
	if err != nil {
		return config, []string{err.Error() + "; using the defaults"}
	}

	m := merger{file: path}
	m.merge(settings, given, "")
	merged := configOf(settings)
	if err := merged.SetModel(merged.Model.Default); err != nil {
		m.warn("model.default", err.Error())
		merged.Model.Default = config.Model.Default
	}
	if err := merged.SetLanguage(cmp.Or(merged.Language.Default, config.Language.Default)); err != nil {
		m.warn("language.default", err.Error())
		merged.Language = config.Language
	}
	return merged, m.warnings
}

// configOf cannot fail, since merge lets in only values of the right type.
func configOf(settings object) (config Config) {
	data, _ := json.Marshal(settings)
	_ = json.Unmarshal(data, &config)
	return config
}

func readObject(path string) (given object, err error) {
	data, err := disk.ReadInput(path, 1<<20)
	if err != nil {
		return nil, err
	}
	text, err := plain.Decode(path, data)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(text), &given)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: invalid JSON: %w", path, 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: not a JSON object of settings", path)
	}
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("%s: save it as UTF-8", path)
	}
	return given, nil
}

// merger uses the defaults as the schema: a value must be of its default's type.
type merger struct {
	file     string
	warnings []string
}

func (m *merger) warn(key, fault string) {
	m.warnings = append(m.warnings, fmt.Sprintf("%s: %s is ignored: %s", m.file, key, fault))
}

func (m *merger) merge(settings, given object, prefix string) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value := given[key]
		if _, isObject := value.(object); value == nil || !isObject && (key == "description" || key == "name") {
			continue
		}
		old := settings[key]
		if old == nil {
			old = newEntry(prefix, key)
		}
		if fault := mismatch(key, old, value); fault != "" {
			m.warn(prefix+key, fault)
			continue
		}
		if inner, isObject := old.(object); isObject {
			m.merge(inner, value.(object), prefix+key+".")
			value = inner
		}
		settings[key] = value
	}
	keepInOrder(settings, given)
}

// newEntry is the default of an entry that the user adds to a list of models or strategies.
func newEntry(prefix, key string) any {
	switch prefix {
	case "model.available_models.":
		return object{"display_name": key, "tier": "plus"}
	case "success_rate.wrong_answer_strategies.":
		return object{"weight": 0.33, "templates": []any{}}
	}
	return nil
}

// mismatch says why a value cannot take the place of old, if it cannot.
func mismatch(key string, old, value any) string {
	var fits bool
	var want string
	switch old.(type) {
	case nil:
		return "there is no such setting"
	case object:
		_, fits = value.(object)
		want = "an object"
	case string:
		_, fits = value.(string)
		want = "a string"
	case bool:
		_, fits = value.(bool)
		want = "true or false"
	case []any:
		items, isList := value.([]any)
		fits = isList && !slices.ContainsFunc(items, func(item any) bool { return mismatch(key, "", item) != "" })
		want = "a list of strings"
	case float64:
		fits, want = fitsNumber(key, value)
	}
	if fits {
		return ""
	}
	return "want " + want
}

func fitsNumber(key string, value any) (fits bool, want string) {
	const plenty = 1_000_000_000
	number, fits := value.(float64)
	fits = fits && number >= 0 && number <= plenty
	switch key {
	case "probability", "target_rate", "incident_penalty":
		return fits && number <= 1, "a number from 0 to 1"
	case "observation_max_length", "switch_interval", "chunk_size", "max_retries":
		return fits && number == math.Trunc(number), "a whole number, 0 or more"
	}
	return fits, "a number, 0 or more"
}

// keepInOrder moves the end of a range that was left out, if the given end has passed it.
func keepInOrder(settings, given object) {
	low, isRange := settings["min"].(float64)
	high, _ := settings["max"].(float64)
	switch {
	case !isRange || low <= high:
	case given["min"] == nil:
		settings["min"] = high
	case given["max"] == nil:
		settings["max"] = low
	}
}
