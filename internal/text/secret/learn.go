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
	for line := range strings.Lines(text) {
		variable, value := parseSetting(line)
		m.learnVariable(variable, value)
		if dotenv && !hasWord(wordsOf(variable), "id", "sha", "commit", "hash", "digest", "version", "public", "publishable") {
			m.learnRandom(value)
		}
	}
	if strings.HasSuffix(name, "netrc") {
		words := strings.Fields(text)
		for i := 1; i < len(words); i++ {
			if words[i-1] == "password" {
				m.learnUnlessExempt(strings.Trim(words[i], `"`))
			}
		}
	}
}

func (m *Masker) learnFound(text string, found []span) {
	for _, s := range found {
		m.learnUnlessExempt(s.of(text))
	}
}

// parseSetting reads a line of a .env, INI, TOML or YAML file, also one that is commented out.
func parseSetting(line string) (name, value string) {
	line = strings.TrimLeft(line, "#; \t")
	at := strings.IndexByte(line, '=')
	if colon := strings.Index(line, ": "); colon >= 0 && (at < 0 || colon < at) {
		at = colon
	}
	if at < 0 {
		return "", ""
	}
	name, value = nameBefore(line[:at], '='), strings.TrimSpace(line[at+1:])
	if value != "" && isQuote(value[0]) {
		for i := 1; i < len(value); i++ {
			if value[i] == value[0] && value[i-1] != '\\' {
				return name, value[1:i]
			}
		}
		return name, value[1:]
	}
	value, _, _ = strings.Cut(value, " #")
	return name, strings.TrimSpace(value)
}

func (m *Masker) learnVariable(name, value string) {
	if m == nil || name == "" || strings.Contains(value, "-----BEGIN ") {
		m.LearnFile("", value)
		return
	}
	for _, s := range New().Strict().urlPasswords(value) {
		m.learn("", s.of(value))
	}
	if IsVariable(name, value) {
		m.learn(name, value)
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
	} else if value != "" {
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
