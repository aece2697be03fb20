package secret

import (
	"path"
	"strings"

	"twa/internal/text/plain"
)

// LearnVariables makes the secrets among NAME=value entries known.
func (m *Masker) LearnVariables(entries []string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		m.learnVariable(name, value)
	}
}

// LearnFile makes the secrets of a file known, so that they are hidden wherever they
// turn up. Of a file that is not made for secrets, only private keys count: a part of one has no shape.
func (m *Masker) LearnFile(name, text string) {
	if IsFile(name) {
		m.LearnCredentials(name, text)
		return
	}
	keys, _ := privateKeys(text)
	m.learnFound(text, keys)
}

// LearnCredentials is LearnFile for a file that is made for secrets, whatever its name.
func (m *Masker) LearnCredentials(name, text string) {
	if m == nil {
		return
	}
	text = plain.TrimBOM(text)
	m.learnFound(text, New().find(text))
	dotenv := isDotenv(strings.ToLower(path.Base(name)))
	m.learnURLs(text)
	for rest := text; rest != ""; {
		var variable, value string
		variable, value, rest = nextSetting(rest)
		m.learnVariable(variable, value)
		if dotenv && !hasWord(wordsOf(variable), "id", "sha", "commit", "hash", "digest", "version", "public", "publishable") {
			m.learnRandom(value)
		}
	}
	m.learnUnnamed(name, text)
	m.LearnSettings(name, text)
}

// learnUnnamed reads the files in which a secret's place gives it away.
func (m *Masker) learnUnnamed(name, text string) {
	words := strings.Fields(text)
	for i, word := range words {
		switch {
		case strings.HasSuffix(name, "netrc") && i > 0 && words[i-1] == "password":
			m.learn("password", strings.Trim(word, `"`))
		case strings.HasSuffix(name, "pgpass") && strings.Count(word, ":") >= 4:
			m.learnUnlessExempt(strings.SplitN(word, ":", 5)[4])
		case len(words) == 1 && !strings.ContainsAny(strings.TrimRight(word, "="), "=:{<") && IsDistinctive(word):
			m.learnUnlessExempt(word)
		}
	}
}

func (m *Masker) learnFound(text string, found []span) {
	for _, s := range found {
		m.learnUnlessExempt(s.of(text))
	}
}

// nextSetting reads a line of a .env, INI, TOML or YAML file, also one that is commented out.
// A value in quotes may take further lines.
func nextSetting(text string) (name, value, rest string) {
	line, rest, _ := strings.Cut(text, "\n")
	at := strings.IndexByte(line, '=')
	if colon := strings.Index(line, ": "); colon >= 0 && (at < 0 || colon < at) {
		at = colon
	}
	if at < 0 {
		return "", "", rest
	}
	name, start := nameBefore(line[:at], '='), skip(line, at+1, isBlank)
	if start == len(line) || !isQuote(line[start]) {
		value, _, _ = strings.Cut(line[start:], " #")
		return name, strings.TrimSpace(value), rest
	}
	for i := start + 1; i < len(text); i++ {
		if text[i] == text[start] && text[i-1] != '\\' {
			if i > len(line) && strings.Contains(strings.TrimRight(text[len(line):i], "=\r\n"), "=") && !HoldsKey(text[start:i]) {
				break // the quote was left open, and this one belongs to another setting
			}
			return name, text[start+1 : i], rest
		}
	}
	return name, strings.TrimSpace(line[start+1:]), rest
}

func (m *Masker) learnVariable(name, value string) {
	if m == nil || name == "" || strings.Contains(value, "-----BEGIN ") {
		m.LearnFile("", value)
		return
	}
	switch words := wordsOf(name); {
	case IsVariable(name, value):
		for line := range strings.Lines(value) {
			m.learn(name, strings.TrimSpace(line))
		}
	case len(words) > 1 && hasWord(words[len(words)-1:], "key", "keys", "salt", "pin", "mnemonic") && !isStandIn(value) && !isPath(value):
		m.known.addWeak(name, value) // it may as well be a SORT_KEY
	}
	m.learnURLs(value)
	for _, part := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(";&? ", r) }) {
		if name, value, _ := strings.Cut(part, "="); namesCredential(name) && !isStandIn(value) { // as in a connection string
			m.learn(name, value)
		}
	}
}

func (m *Masker) learnURLs(text string) {
	m.known.mu.RLock()
	found := m.Strict().urlPasswords(text)
	m.known.mu.RUnlock()
	for _, s := range found {
		m.learn("", s.of(text))
	}
}

// learnRandom takes the long random words in a value for secrets, as in the URL of a webhook.
func (m *Masker) learnRandom(value string) {
	for i := 0; i < len(value) && !isPath(value); i++ {
		end := skip(value, i, func(c byte) bool { return isWord(c) || c == '+' })
		if word := value[i:end]; len(word) >= 20 && mixOf(word).random() {
			m.learnUnlessExempt(word)
		}
		i = end
	}
}

// learn keeps a value that could be a word or a name in the code, such as "postgres"
// or "test_database", from being hidden anywhere but after its own name.
func (m *Masker) learn(name, value string) {
	if IsDistinctive(value) {
		m.learnUnlessExempt(value)
	} else if value != "" && !strings.EqualFold(name, value) { // password=password is ordinary code
		m.known.addWeak(name, value)
	}
}

// IsDistinctive reports whether a secret is unlikely to occur in other text by chance.
func IsDistinctive(value string) bool {
	m := mixOf(value)
	isName := m.digits == 0 && m.others > 0 && len(value) < 20 && all(value, func(c byte) bool { return isWord(c) || c == '.' })
	return len(value) >= minLength && !isName || len(value) >= headLength && m.digits > 0 && m.upper > 0 && m.kinds() >= 3
}

func (m *Masker) learnUnlessExempt(value string) {
	if m == nil || len(value) < headLength {
		return
	}
	m.known.mu.RLock()
	exempt := m.known.exempt[value]
	m.known.mu.RUnlock()
	if !exempt {
		m.known.add(strings.Clone(value))
	}
}
