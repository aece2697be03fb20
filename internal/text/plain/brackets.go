package plain

import "errors"

// maxBrackets is encoding/json's bound too.
const maxBrackets = 10_000

// CheckBrackets refuses a text that could overflow the stack of a parser that
// recurses, which in Go ends the program. It knows no quotes, and errs towards refusing.
func CheckBrackets(text string) error {
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[', '{':
			if open++; open > maxBrackets {
				return errors.New("brackets are nested over 10,000 deep")
			}
		case ')', ']', '}':
			open = max(open-1, 0)
		}
	}
	return nil
}
