package history

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
)

const (
	// minWords is the least that can describe a change.
	minWords = 4
	// minQuote is the length, without spaces, from which code is not there by chance.
	minQuote = 12

	omitted = "[omitted]"
)

var (
	trailer = lazy.Regexp(`(?i)^[\s*-]*([a-z-]+-by|change-id|reviewed-on|pr-url|git-svn-id|differential revision|cc):|` +
		`cherry[ -]picked from|^-{3,}$|^\* update \S+\.\w+$`)
	// reference matches what leads to the upstream fix: links and the numbers of issues and pull requests.
	reference = lazy.Regexp(`(?im)(^|[ \t,]+|\()\(?(\b(fix(e[sd])?|close[sd]?|resolve[sd]?|refs?|see|issue|pr):? *)?` +
		`(https?://\S+/(issues?|pulls?|commits?|merge_requests|compare|ticket)/[^\s)]+|([\w.-]+/[\w.-]+|\B)#\d+\b|\bgh-\d+|:(issue|pr|gh\w*):` + "`[^`]*`" + `)\)?`)
	commitHash = lazy.Regexp(`\b[0-9a-f]{7,64}\b`)
	codeBlock  = lazy.Regexp("(?s)```.*?(```|$)")
	codeSpan   = lazy.Regexp("``[^`]+``|`[^`\n]+`")
	diffMark   = lazy.Regexp(`(?m)^\s*(@@ -\d|diff --git |` + "```diff)")
	dottedName = lazy.Regexp(`^[\pL\pN_.:]+(\(\))?$`)
	testName   = lazy.Regexp(`\b(test_\w+|Test[A-Z_]\w*)`)
	// squashed matches the title of one commit in a squashed pull request, if it states its kind.
	squashed = lazy.Regexp(`^\* ([a-z]+)(\([^)]*\))?!?: `)
	// remedy matches a paragraph's sentences from the first that announces the fix or its test.
	remedy = lazy.Regexp(`(?i)(^|[.!?]\s+)(the (fix|solution)\b|(to )?(fix|solve)(e?[sd])? (this|that|it)\b|this is (fixed|` +
		`solved) by\b|(a )?regression tests?\b)(?s:.*)`)
	blankLines = lazy.Regexp(`\n{3,}`)
	word       = lazy.Regexp(`\pL+`)
)

// statement words the task from the commit's message and release notes, without
// what would lead to the fix, quote it or announce it. Other prose that explains
// the fix stays: no rule can tell it from prose that explains the problem.
func (c Candidate) statement(signatures []string) (string, error) {
	if strings.HasPrefix(c.Message, "Revert ") {
		return "", errors.New("it reverts another commit, so its message describes the opposite change")
	}
	text := c.redact(withoutRemedy(c.Message) + "\n\n" + strings.Join(c.noted, "\n"))
	if len(word().FindAllString(strings.ReplaceAll(text, omitted, ""), minWords)) < minWords {
		return "", errors.New("its message says too little to work from")
	}
	if len(signatures) > 0 {
		text += "\n\nThe change is expected to define:\n- " + strings.Join(signatures, "\n- ")
	}
	return text + "\n", nil
}

// withoutRemedy drops what a message's body says of how the work was done.
func withoutRemedy(message string) string {
	paragraphs := strings.Split(strings.ReplaceAll(message, "\r", ""), "\n\n")
	kept, inChore := paragraphs[:1], false
	for _, paragraph := range paragraphs[1:] {
		if title := squashed().FindStringSubmatch(paragraph); title != nil {
			inChore = slices.Contains([]string{"build", "chore", "ci", "docs", "refactor", "style", "test", "tests"}, title[1])
		}
		if !inChore {
			kept = append(kept, strings.TrimRight(remedy().ReplaceAllString(paragraph, "$1"), " \n"))
		}
	}
	return strings.Join(kept, "\n\n")
}

func (c Candidate) redact(text string) string {
	text = strings.ReplaceAll(text, "\r", "")
	text = omit(text, codeBlock(), func(block string) bool { return diffMark().MatchString(block) || c.quotesFix(block) })
	if at := diffMark().FindStringIndex(text); at != nil {
		text = text[:at[0]] // a diff outside a block has no clear end
	}
	text = omit(text, codeSpan(), c.isFromFix)
	hiddenTests := testName().FindAllString(c.testPatch, -1)
	text = omit(text, testName(), func(name string) bool { return slices.Contains(hiddenTests, name) })
	text = reference().ReplaceAllString(text, "")
	text = omit(text, commitHash(), func(hash string) bool {
		return strings.ContainsAny(hash, "abcdef") && strings.ContainsAny(hash, "0123456789") && !strings.Contains(c.testPatch, hash)
	})

	var kept []string
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimRight(line, " \t")
		leftover := line != "" && strings.Trim(line, " .,;*-") == ""
		// A squashed pull request lists its commits, and the first is often its title.
		repeat := len(kept) > 0 && strings.EqualFold(strings.TrimLeft(line, "*- "), kept[0])
		if !leftover && !repeat && !trailer().MatchString(line) && !c.quotesFix(line) {
			kept = append(kept, line)
		}
	}
	return strings.TrimSpace(blankLines().ReplaceAllString(strings.Join(kept, "\n"), "\n\n"))
}

func omit(text string, what *regexp.Regexp, revealing func(string) bool) string {
	return what.ReplaceAllStringFunc(text, func(found string) string {
		if revealing(found) {
			return omitted
		}
		return found
	})
}

// quotesFix reports whether text holds a whole line of new code. Documentation
// that repeats the message is not code: it has no operator or bracket.
func (c Candidate) quotesFix(text string) bool {
	text = withoutSpace(text)
	return slices.ContainsFunc(c.code, func(line string) bool {
		line = withoutSpace(line)
		return len(line) >= minQuote && strings.ContainsAny(line, "=([{<>+") && strings.Contains(text, line)
	})
}

// isFromFix reports whether a span of code is an expression of the fix. A bare name only says where to look.
func (c Candidate) isFromFix(span string) bool {
	span = withoutSpace(strings.Trim(span, "`"))
	if span == "" || dottedName().MatchString(span) || !strings.ContainsAny(span, "=([{<>+") {
		return false
	}
	// What the tests spell out too is behaviour that a solution must know.
	return strings.Contains(withoutSpace(strings.Join(c.code, "")), span) && !strings.Contains(withoutSpace(c.testPatch), span)
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }
