package edit

import (
	"slices"
	"strings"
	"unicode"

	"twa/internal/base/lazy"
)

// minLostToDots is the loss of lines from which a bare "..." is taken for a
// placeholder. Below it, it is likelier to be the body of a stub.
const minLostToDots = 3

// Words of keptPhrase.
const (
	codeNoun  = `(file|code|class|functions?|methods?|module|implementation|body|content|imports|tests|logic|fields|cases|lines)`
	keptState = `(unchanged|the same|as before|as is|omitted|truncated|(goes? )?here)`
)

var (
	// foldMarker matches what twa puts where it leaves text out.
	foldMarker = lazy.Regexp(`\[\.\.\. [^\]]*\.\.\.\]|\[\.\.\. \d[^\]]*\]`)

	// keptPhrase matches the text of a comment that says that code goes on as it was.
	keptPhrase = lazy.Regexp(`(?i)^(` +
		`(keep )?(all )?(the )?(rest|remainder) of (the |this |your )?(\w+ ){0,2}` + codeNoun + `( (is|are|remains?|stays?))?( ` + keptState + `)?` +
		`|(keep )?(the |your )?(existing|previous|original|remaining|unchanged) ` + codeNoun + `( (is|are|remains?|stays?))?( ` + keptState + `)?` +
		`|(\w+ ){0,4}(` + codeNoun + `|rest|else)( (is|are|remains?|stays?))? (unchanged|the same|as before|omitted)` +
		`|unchanged|same as (before|above)|no changes( here| below| above)?|(\w+ ){0,3}(omitted|truncated) for brevity` +
		`|\p{Han}{0,4}(其余|其他|其它|原有|现有)\p{Han}{0,8}(不变|省略)。?` +
		`)$`)

	// keptWord is enough of a sign in a comment that starts with dots.
	keptWord = lazy.Regexp(`(?i)\b(rest|remain(s|ing|der)?|existing|unchanged|same|previous|original|others?|more|omitted|truncated|` +
		`rest[eo]|restlichen?|ongewijzigd)\b`)
)

// CheckElision refuses a rewrite that puts a placeholder, such as "# ... rest of
// the file" or one of twa's fold markers, where before had content. Placeholders
// that before already had, or that replace nothing, are ordinary text.
func CheckElision(before, after string) error {
	a, b := bodies(before), bodies(after)
	head, tail := commonEnds(a, b)
	a, b = a[head:len(a)-tail], b[head:len(b)-tail]
	if len(a) == 0 || !slices.ContainsFunc(b, isPlaceholder) {
		return nil
	}
	for _, h := range diff(a, b) {
		removed, added := a[h.a0:h.a1], b[h.b0:h.b1]
		if len(removed) == 0 || countFunc(added, isPlaceholder) <= countFunc(removed, isPlaceholder) {
			continue
		}
		for _, body := range added {
			lost := len(removed) - (len(added) - 1)
			if isPlaceholder(body) && !slices.Contains(removed, body) && (!isDots(body) || lost >= minLostToDots) {
				return &ElisionError{Marker: clip(body, 0), Lost: len(removed)}
			}
		}
	}
	return nil
}

func bodies(text string) []string {
	var out []string
	for s := range strings.Lines(text) {
		if body := strings.TrimSpace(s); body != "" {
			out = append(out, body)
		}
	}
	return out
}

func countFunc(items []string, test func(string) bool) int {
	n := 0
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

func isDots(body string) bool { return body == "..." || body == "…" }

// isPlaceholder reports whether the body of a line is or holds a sign of left-out text.
func isPlaceholder(body string) bool {
	return standsForLines(body) || strings.Contains(body, "[... ") && foldMarker().MatchString(body)
}

// standsForLines reports whether the body of a line is nothing but such a sign.
func standsForLines(body string) bool {
	body = strings.ReplaceAll(body, "…", "...")
	text := strings.TrimRight(strings.TrimLeft(body, "#/*<!-;%{([ \t"), "*/->})] \t")
	words := strings.Trim(text, ".()[] ")
	switch {
	case strings.HasPrefix(body, "[... "):
		return foldMarker().FindString(body) == body
	case words == "":
		return text == "..." && !strings.ContainsAny(body[:1], "([{")
	case strings.HasPrefix(text, "... "):
		// Outside a comment, a doctest goes on with these dots.
		bare := strings.HasPrefix(body, "...") && !strings.HasSuffix(body, "...") && !strings.HasPrefix(body, "... (")
		// Between dots, words in a language other than English are a sign too.
		foreign := strings.HasSuffix(text, "...") && strings.ContainsFunc(words, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
		return keptPhrase().MatchString(words) || !bare && (foreign || keptWord().MatchString(words))
	}
	inComment := strings.ContainsAny(body[:1], "#/<;%{") || strings.HasPrefix(body, "--")
	heading := strings.HasPrefix(body, "##")
	return inComment && !heading && keptPhrase().MatchString(words)
}
