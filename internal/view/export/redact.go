package export

import (
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/text/secret"
)

// shape is a way in which secrets look. Its pattern's first group is the secret.
type shape struct {
	hints   []string // one is in every line that matches, in lower case: far quicker to look for than the pattern
	pattern *regexp.Regexp
	vague   bool // the group may as well be code or a placeholder
}

const secretName = `(?:api[_-]?key|access[_-]?key|secret[_-]?key|private[_-]?key|secret|token|password|passwd)`

var shapes = sync.OnceValue(func() []shape {
	token := func(hints, pattern string) shape {
		return shape{hints: strings.Fields(hints), pattern: regexp.MustCompile(`\b(` + pattern + `)`)}
	}
	return []shape{
		token("sk-", `sk-(?:ant-|proj-|or-|svcacct-|admin-)[\w-]{8,}|sk-[\w-]*[A-Za-z0-9]{16,}[\w-]*`),
		token("_live_ _test_", `[sr]k_(?:live|test)_[A-Za-z0-9]{16,}`),
		token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat-", `gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}`),
		token("akia asia aiza", `(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}`),
		token("hf_ gsk_ npm_ xai- pypi-", `(?:hf_|gsk_|npm_|xai-)[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}`),
		token("xox", `xox[abeprs]-[\w-]{10,}`),
		token("eyj", `eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`),
		{hints: []string{"://"}, pattern: regexp.MustCompile(`://[^\s/:@"']*:([^\s/@"'{$%][^\s/@"']*)@`)},
		{hints: []string{"authorization"}, pattern: regexp.MustCompile(`(?i)authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) ([\w.~+/=-]{8,})`)},
		{hints: []string{"bearer "}, pattern: regexp.MustCompile(`(?i)\bbearer ([\w.~+/=-]{16,})`), vague: true},
		{
			hints:   []string{"key", "secret", "token", "passw"},
			pattern: regexp.MustCompile(`(?i)` + secretName + `\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*\\?["']?([^\s"'\\,;&]{8,})`), vague: true,
		},
	}
})

var privateKey = lazy.Regexp(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|[\w\s+/=\\→]*)`)

// redact hides the known secrets, and those that show by their shape.
func redact(known *secret.Masker, text string) string {
	text = privateKey().ReplaceAllLiteralString(known.Mask(text), secret.Placeholder)
	var out strings.Builder
	for line := range strings.Lines(text) {
		lower := strings.ToLower(line)
		for _, s := range shapes() {
			if lists.AnyIn(lower, s.hints) {
				line = s.hide(line)
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

func (s shape) hide(line string) string {
	var out strings.Builder
	from := 0
	for _, at := range s.pattern.FindAllStringSubmatchIndex(line, -1) {
		if !s.vague || looksChosen(line[at[2]:at[3]]) {
			out.WriteString(line[from:at[2]] + secret.Placeholder)
			from = at[3]
		}
	}
	return out.String() + line[from:]
}

// looksChosen tells a credential from an expression such as self.tokens[0] or ${API_KEY}.
func looksChosen(value string) bool {
	return strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, "()[]{}<>") &&
		!strings.HasPrefix(value, "$") && !strings.HasPrefix(value, "self.")
}

var secretKey = lazy.Regexp(`(?i)` + secretName + `$`)

// redactJSON redacts every string of a valid, compact document, so that no field can be forgotten.
func redactJSON(known *secret.Masker, document string) string {
	var out strings.Builder
	var previous string
	for {
		start := strings.IndexByte(document, '"')
		if start < 0 {
			return out.String() + document
		}
		literal := gjson.Parse(document[start:])
		clean := redact(known, literal.Str)
		if document[:start] == ":" && len(clean) >= 8 && looksChosen(clean) && secretKey().MatchString(previous) {
			clean = secret.Placeholder
		}
		out.WriteString(document[:start])
		if clean == literal.Str {
			out.WriteString(literal.Raw)
		} else {
			quoted, _ := compact(clean) // strings always encode
			out.WriteString(strings.TrimSpace(quoted))
		}
		document, previous = document[start+len(literal.Raw):], literal.Str
	}
}
