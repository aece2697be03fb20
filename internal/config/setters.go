package config

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// setter checks a YAML value and stores it in a setting.
type setter func(node) error

// fields maps the keys of a YAML mapping to their setters.
type fields map[string]setter

func (f fields) names() []string { return slices.Sorted(maps.Keys(f)) }

// strict applies a mapping, and refuses a key that is unknown or repeated.
func (f fields) strict(n node) error {
	if err := noRepeats(n); err != nil {
		return err
	}
	return f.apply(n, func(unknown node) error {
		return unknown.errorf("unknown key; %s", suggest(unknown.key, f.names()))
	})
}

// apply skips a key that has no value, as it would one that is commented out.
func (f fields) apply(n node, unknown setter) error {
	return eachEntry(func(child node) error {
		set, known := f[child.key]
		switch {
		case !known:
			return unknown(child)
		case child.kind == null:
			return nil
		default:
			return set(child)
		}
	})(n)
}

func eachEntry(set setter) setter {
	return func(n node) error {
		if n.kind != mapping && n.kind != null {
			return n.errorf(`expected "key: value" lines, with a space after each colon`)
		}
		for _, child := range n.children {
			if err := set(child); err != nil {
				return err
			}
		}
		return nil
	}
}

func noRepeats(n node) error {
	lines := map[string]int{}
	return eachEntry(func(child node) error {
		if line, seen := lines[child.key]; seen {
			return child.errorf("already set on line %d", line)
		}
		lines[child.key] = child.line
		return nil
	})(n)
}

// parsed is the setter for a scalar that parse understands.
func parsed[T any](target *T, parse func(string) (T, error)) setter {
	return func(n node) error {
		if n.kind != scalar {
			return n.errorf("expected a single value; put text that holds a colon or a bracket in quotes")
		}
		value, err := parse(n.text)
		if err != nil {
			return n.errorf("%w", err)
		}
		*target = value
		return nil
	}
}

// optional is parsed for a setting whose zero differs from its absence.
func optional[T any](target **T, parse func(string) (T, error)) setter {
	return func(n node) error {
		*target = new(T)
		return parsed(*target, parse)(n)
	}
}

// texts takes a list, or one value as a list of one.
func texts(target *[]string, parse func(string) (string, error)) setter {
	return func(n node) error {
		items := n.children
		if n.kind != list {
			items = []node{n}
		}
		*target = make([]string, len(items))
		for i, item := range items {
			if err := parsed(&(*target)[i], parse)(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// namedTexts takes headers or variables, and notes the secrets among them.
func (s *Settings) namedTexts(target *map[string]string) setter {
	return s.namedTextsBy(target, s.expanded)
}

func (s *Settings) namedTextsBy(target *map[string]string, parse func(string) (string, error)) setter {
	return eachEntry(func(n node) error {
		var text string
		if err := parsed(&text, parse)(n); err != nil {
			return err
		}
		if *target == nil {
			*target = map[string]string{}
		}
		(*target)[n.key] = text
		s.noteSecrets(n.key, text)
		return nil
	})
}

func (s *Settings) expanded(text string) (string, error) { return expand(text, s.Getenv), nil }

func nonEmpty(text string) (string, error) {
	if trim(text) == "" {
		return "", errors.New("must not be empty")
	}
	return trim(text), nil
}

// checked lets an empty text pass, as "not set".
func checked(check func(string) error) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = trim(text); text == "" {
			return "", nil
		}
		return text, check(text)
	}
}

// boolean takes YAML 1.1's words too, as Python's reader does.
func boolean(text string) (bool, error) {
	switch strings.ToLower(trim(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, expected("true or false", text)
}

func isAmount(number float64) bool { return number >= 0 && !math.IsInf(number, 0) }

func amount(text string) (float64, error) {
	number, err := strconv.ParseFloat(trim(text), 64)
	if err != nil || !isAmount(number) {
		return 0, expected("a number such as 0.5, not negative", text)
	}
	return number, nil
}

func integer(text string) (int, error) {
	number, err := strconv.ParseFloat(trim(text), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		return 0, expected("a whole number", text)
	}
	return int(number), nil
}

func count(text string) (int, error) {
	number, err := integer(text)
	if err != nil || number < 0 {
		return 0, expected("a whole number, not negative", text)
	}
	return number, nil
}

// ParseDuration reads a number of seconds, or a time with units such as "1h30m".
func ParseDuration(text string) (time.Duration, error) {
	withUnit := trim(text)
	if seconds, err := amount(text); err == nil {
		withUnit = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	duration, err := time.ParseDuration(withUnit)
	if err != nil || duration < 0 {
		return 0, expected("seconds, or a time such as 10m", text)
	}
	return duration, nil
}

func expected(what, got string) error {
	return errors.New("expected " + what + ", but found " + strconv.Quote(got))
}

func choice(names ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = trim(text); !slices.Contains(names, text) {
			return "", errors.New(`"` + text + `" is unknown; ` + suggest(text, names))
		}
		return text, nil
	}
}

func positive(text string) (int, error) {
	number, err := integer(text)
	if err != nil || number < 1 {
		return 0, expected("a whole number, 1 or more", text)
	}
	return number, nil
}
