package bench

import (
	"errors"
	"fmt"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/script"
)

var (
	// placeholder also matches ${name}, which is the shell's.
	placeholder = lazy.Regexp(`\$?\{\w+\}`)
	// opensScript matches the text before an argument that a second shell reads.
	opensScript = lazy.Regexp(`\b(eval|(ba|da|z)?sh +(-\S+ +)*-\w*c) +$`)
)

// CheckScript finds the faults of a Command's script that show without running it.
func CheckScript(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("the command is empty")
	}
	if _, err := script.Parse(text); err != nil {
		return fmt.Errorf("the command:%w", err)
	}
	_, err := fill(text, map[string]string{"{task}": ""})
	return err
}

// fill replaces placeholders by their values, which stay whole inside the user's quotes too.
// The value of {task} is the file that holds it.
func fill(text string, values map[string]string) (string, error) {
	var filled strings.Builder
	done := 0
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		name := text[at[0]:at[1]]
		value, known := values[name]
		if !known {
			continue
		}
		place, err := script.PlaceAt(text, at[0])
		if err != nil {
			return "", err
		}
		filled.WriteString(text[done:at[0]])
		switch {
		case name != "{task}":
			filled.WriteString(place.Text(value))
		case opensScript().MatchString(text[:place.Opened]):
			return "", errors.New("a second shell would run the text of {task}: the command is in bash already, or use {task_file}")
		default:
			filled.WriteString(place.FileText(value))
		}
		done = at[1]
	}
	return filled.String() + text[done:], nil
}
