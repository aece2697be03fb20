package secret

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// setting is a name and its value.
type setting struct {
	name, value string
	quoted      bool
}

// settingsIn yields the settings of any format, also several on one line, as in JSON, XML and PHP's define.
func settingsIn(text string) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		for i := 1; i < len(text); i++ {
			if c := text[i]; strings.IndexByte("=:> ", c) < 0 && (c != ',' || !isQuote(text[i-1])) {
				continue
			}
			name := nameBefore(text[max(0, i-maxName):i], text[i])
			if name == "" || text[i] == ',' && mixOf(name).lower > 0 { // the items of a list are no settings
				continue
			}
			start, quote := valueAfter(text, i)
			// A value may hold further settings, so the search goes on within it.
			end := endOfValue(text[:min(len(text), start+maxValue)], start, quote, false)
			if !yield(setting{name, text[start:end], quote != 0}) {
				return
			}
		}
	}
}

// maxValue keeps the search linear.
const maxValue = 512

// LearnSettings learns the passwords in a file that is kept private, but is not made for secrets alone.
// They count by their names, unless they are plain words or code.
func (m *Masker) LearnSettings(name, text string) {
	if m == nil {
		return
	}
	isCode := slices.Contains([]string{".py", ".js", ".mjs", ".ts", ".rb", ".php", ".go", ".exs"}, path.Ext(name))
	m.learnURLs(text)
	for s := range settingsIn(text) {
		mix := mixOf(s.value)
		isPassword := namesCredential(s.name) && len(s.value) >= headLength && mix.alphanumeric()
		isKey := len(s.value) >= 20 && mix.random() && !strings.EqualFold(s.name, "key") // that alone names an entry of a table
		if (s.quoted || !isCode) && (isPassword || isKey) && IsVariable(s.name, s.value) {
			m.learn(s.name, s.value)
		}
	}
}

// LearnLogin is LearnCredentials for a file of logins, where the name before a secret is often that of a host.
func (m *Masker) LearnLogin(name, text string) {
	m.LearnCredentials(name, text)
	for s := range settingsIn(text) {
		_, password, isPair := strings.Cut(s.value, ":")
		switch {
		case isStandIn(s.value) || isPath(s.value) || strings.Contains(s.value, "://"):
		case s.name == "Bearer" || namesCredential(s.name):
			m.learn(s.name, s.value)
		case isPair && s.quoted && strings.HasPrefix(s.name, "BUNDLE_"):
			m.learnUnlessExempt(password)
		default:
			m.learnRandom(s.value)
		}
	}
}
