package secret

import "strings"

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool  { return isLower(c) || isUpper(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' }
func isDashed(c byte) bool { return isWord(c) || c == '-' }
func isDotted(c byte) bool { return isDashed(c) || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isToken(c byte) bool  { return isDotted(c) || isBase64(c) || c == '~' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }

// skip returns the end of the run of a class that starts at i.
func skip(text string, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of a class that ends at i.
func skipBack(text string, i int, class func(byte) bool) int {
	for i > 0 && class(text[i-1]) {
		i--
	}
	return i
}

func all(text string, class func(byte) bool) bool { return skip(text, 0, class) == len(text) }

func hasPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// mix counts the kinds of character in a value.
type mix struct {
	lower, upper, digits, others int
	// turns counts the changes between letters and digits, and from small letters to capitals.
	turns int
	// beyondHex counts the letters after F.
	beyondHex int
}

func mixOf(value string) (m mix) {
	var previous byte
	for _, c := range []byte(value) {
		switch {
		case isLower(c):
			m.lower++
		case isUpper(c):
			m.upper++
		case isDigit(c):
			m.digits++
		default:
			m.others++
		}
		if lower := c | ' '; isLower(lower) && lower > 'f' {
			m.beyondHex++
		}
		if isAlnum(previous) && isAlnum(c) && (isDigit(previous) != isDigit(c) || isLower(previous) && isUpper(c)) {
			m.turns++
		}
		previous = c
	}
	return m
}

func (m mix) alphanumeric() bool { return m.digits > 0 && m.lower+m.upper > 0 }

func (m mix) kinds() int {
	return min(m.lower, 1) + min(m.upper, 1) + min(m.digits, 1) + min(m.others, 1)
}

// random tells drawn characters from words. Random hexadecimal, base 36 and base 62
// turn at over 40% of their characters, and names in camel case at about 15%.
func (m mix) random() bool {
	length := m.lower + m.upper + m.digits
	if length >= 32 && m.beyondHex == 0 && m.alphanumeric() {
		return true
	}
	return m.turns >= 4 && (m.digits > 0 && m.turns*4 >= length || m.turns*9 >= length*2 && m.upper*3 >= length)
}
