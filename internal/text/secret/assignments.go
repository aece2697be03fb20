package secret

import (
	"net/url"
	"slices"
	"strings"

	"twa/internal/base/lists"
)

// maxName bounds the search back from a separator.
const maxName = 80

// assignments finds the values that a name gives away, as in NAME=value, "name": "value" and <name>value.
func (m *Masker) assignments(text string) (found []span) {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != '=' && c != ':' && c != '>' && c != ' ' {
			continue
		}
		name := nameBefore(text[max(0, i-maxName):i], text[i])
		if name == "" {
			continue
		}
		start, quote := valueAfter(text, i)
		if length := m.known.weakAt(name, text[start:]); length > 0 {
			found = append(found, span{start, start + length})
		}
		if name != "Bearer" && (text[i] == ' ' || !namesCredential(name)) {
			continue
		}
		// As in a .env file or the output of env, where a bare word is no expression.
		isVariable := text[i] == '=' && start == i+1 && isWord(text[i-1]) && mixOf(name).lower == 0
		value := span{start, endOfValue(text, start, quote, isVariable)}
		if m.isCredential(value.of(text), quote != 0 || isVariable) || isVariable && isChosen(value.of(text)) {
			found = append(found, value)
		}
		i = max(i, value.end-1)
	}
	return found
}

// nameBefore returns the name with which text ends, if a separator after it would give it a value.
func nameBefore(text string, separator byte) string {
	switch separator {
	case ' ':
		for _, name := range []string{"Bearer", "password"} { // the second as in a .netrc
			if strings.HasSuffix(text, name) {
				return name
			}
		}
		return ""
	case '>':
		if start := skipBack(text, len(text), isDashed); start > 0 && text[start-1] == '<' {
			return text[start:]
		}
		return ""
	}
	text = strings.TrimRight(text, " \t")
	for _, annotation := range []string{": str", ": string", ": &str", " string"} {
		text = strings.TrimSuffix(text, annotation)
	}
	text = strings.TrimRight(text, `"'\]`)
	name := text[skipBack(text, len(text), isDashed):]
	return name[skip(name, 0, func(c byte) bool { return isDigit(c) || c == '-' }):] // a line number, or the sign of a diff
}

// valueAfter returns where the value after a separator starts, and the quote that opens it, if any.
func valueAfter(text string, separator int) (start int, quote byte) {
	start = separator + 1
	if start < len(text) && (text[start] == '=' || text[start] == '>') {
		start++
	}
	start = skip(text, start, isBlank)
	if hasPrefix(text[start:], `\"`) {
		start++
	}
	if start < len(text) && isQuote(text[start]) {
		start, quote = start+1, text[start]
	}
	for _, scheme := range []string{"bearer ", "basic ", "token "} {
		if end := start + len(scheme); end <= len(text) && strings.EqualFold(text[start:end], scheme) {
			return end, '"'
		}
	}
	return start, quote
}

func endOfValue(text string, start int, quote byte, isVariable bool) int {
	return skip(text, start, func(c byte) bool {
		switch {
		case c <= ' ' || c == '\\' || isQuote(c):
			return false
		case quote != 0:
			return true
		case isVariable:
			return c != ';' && c != ','
		}
		return strings.IndexByte(",;&<{}", c) < 0
	})
}

// isCredential judges a value whose name says that it is one. Unless it is known to be
// literal, it may as well be an expression. Tests are full of weak passwords, so those pass.
func (m *Masker) isCredential(value string, literal bool) bool {
	if len(value) < 8 || isStandIn(value) || isPath(value) || isPasswordHash(value) || strings.Contains(value, "://") {
		return false
	}
	mix, bracketed := mixOf(value), strings.ContainsAny(value, "()[]{}<>")
	switch {
	case bracketed:
		return literal && len(value) >= 32 && mix.digits >= 4 && mix.random()
	case m.level == bySuspicion && (mix.digits > 0 || mix.random()):
		return !strings.HasPrefix(value, "self.")
	case mix.random():
		return len(value) >= 16 || mix.kinds() >= 3 && len(value) >= 10 && (literal || !all(value, isDotted))
	}
	isCode := !literal && all(value, func(c byte) bool { return isWord(c) || c == '.' })
	return !isCode && len(value) >= 20 && mix.alphanumeric() && mix.digits >= 4
}

// isChosen tells the value of a variable from what a document shows in its place.
func isChosen(value string) bool {
	m := mixOf(value)
	return (len(value) >= 8 && m.alphanumeric() || len(value) >= 20 && !all(value, isWord) && m.upper == 0) &&
		!isStandIn(value) && !isPath(value) && !strings.ContainsAny(value, "()[]{}<>") &&
		!lists.AnyIn(strings.ToLower(value), []string{"your", "example", "change", "xxx", "...", "://", "settings.", "env."})
}

func isPasswordHash(value string) bool {
	return strings.Count(value, "$") >= 2 && hasPrefix(value, "$", "pbkdf2", "argon2", "bcrypt", "scrypt", "sha1", "md5", "crypt")
}

// urlPasswords finds the password in scheme://user:password@host, and a token that stands for the user.
func (m *Masker) urlPasswords(text string) (found []span) {
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			return found
		}
		start := at + i + len("://")
		at = skip(text, start, func(c byte) bool { return c > ' ' && c != '/' && c != '\\' && !isQuote(c) })
		sign := strings.LastIndexByte(text[start:at], '@')
		if sign < 0 {
			continue
		}
		user, password, hasPassword := strings.Cut(text[start:start+sign], ":")
		if len(user) >= 20 && all(user, isDashed) && mixOf(user).random() {
			found = append(found, span{start, start + len(user)})
		}
		if hasPassword && m.isURLPassword(password) {
			found = append(found, span{start + len(user) + 1, start + sign})
		}
	}
}

func (m *Masker) isURLPassword(password string) bool {
	if isStandIn(password) || hasPrefix(password, "$", "{", "%s", "*") {
		return false
	}
	if m.level == bySuspicion || slices.Contains(m.known.weak[""], password) {
		return true
	}
	if unescaped, err := url.PathUnescape(password); err == nil {
		password = unescaped
	}
	return len(password) >= 16 || len(password) >= 8 && mixOf(password).alphanumeric()
}
