package tools

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// ignoredArgs are sent out of habit by models that know other agents, and change nothing.
var ignoredArgs = []string{"summary", "security_risk", "description"}

// decodeArgs fills the struct that into points to. A field's `arg` tag lists its
// name, then the other names under which models send it. Null counts as absent,
// numbers and booleans may come as strings, and an unknown name is an error
// unless its value is a filler such as "" or 0.
func decodeArgs(raw json.RawMessage, into any) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(raw, &given); err != nil {
		return fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	var known []string
	for field, value := range reflect.ValueOf(into).Elem().Fields() {
		names := strings.Split(field.Tag.Get("arg"), ",")
		known = append(known, names[0])
		filled := false
		for _, name := range names {
			arg, ok := given[name]
			delete(given, name)
			if !ok || filled || string(arg) == "null" {
				continue
			}
			if err := setArg(value, arg); err != nil {
				return fmt.Errorf("%s must be %w", name, err)
			}
			filled = !isFiller(arg)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(ignoredArgs, name) && !isFiller(given[name]) {
			return fmt.Errorf("unknown parameter %q; there are: %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func isFiller(arg json.RawMessage) bool {
	return slices.Contains([]string{"null", `""`, "0", "false", "[]", "{}"}, string(arg))
}

// wrongType is the error that names the type that an argument should have had.
type wrongType string

func (w wrongType) Error() string { return string(w) }

func setArg(field reflect.Value, arg json.RawMessage) error {
	if target, ok := field.Addr().Interface().(*json.RawMessage); ok {
		return setObject(target, arg)
	}
	text, scalar := string(arg), arg[0] != '{' && arg[0] != '['
	if !scalar && isFiller(arg) {
		return nil
	}
	_ = json.Unmarshal(arg, &text) // what is not a string stays as it was written

	switch target := field.Addr().Interface().(type) {
	case *string:
		*target = text
	case **string:
		*target = &text
	case *[]string:
		if scalar {
			*target = []string{text}
		} else if json.Unmarshal(arg, target) != nil {
			return wrongType("a string or a list of strings")
		}
		return nil
	case *int:
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil && !isFiller(arg) || !(number >= 0) {
			return wrongType("a number, 0 or more")
		}
		*target = int(min(math.Ceil(number), math.MaxInt32))
	case *bool:
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil && !isFiller(arg) {
			return wrongType("true or false")
		}
		*target = truth
	}
	if !scalar {
		return wrongType("a string")
	}
	return nil
}

// setObject takes a JSON object, or a string that holds one.
func setObject(target *json.RawMessage, arg json.RawMessage) error {
	var text string
	if json.Unmarshal(arg, &text) == nil {
		arg = []byte(strings.TrimSpace(text))
	}
	if len(arg) == 0 || isFiller(arg) {
		return nil
	}
	if arg[0] != '{' || !json.Valid(arg) {
		return wrongType("a JSON object")
	}
	*target = arg
	return nil
}
