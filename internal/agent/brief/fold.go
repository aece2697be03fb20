package brief

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/distill"
)

// A long file of instructions is folded, but a rule must never be. No program can tell a rule
// in every language, so the burden of proof is on folding: only a sample of code goes, or a
// paragraph of English in which each sentence is seen to describe. All else stays.
const (
	foldFromTokens = 1000
	minFoldTokens  = 40
	shortSample    = 12 // lines
)

var (
	headingLine = lazy.Regexp(`^(#{1,6})\s+(.*?)[\s#]*$`)
	fenceLine   = lazy.Regexp("^\\s*(`{3,}|~{3,})\\s*([\\w+#-]*)")
	markedLine  = lazy.Regexp(`(?m)^\s*(?:[-*+>|<@]|\d+[.)])|\*\*|!`)
	ruleWord    = lazy.Regexp(`(?i)\b(?:must|shall|should|never|always|only|not|no|nor|cannot|\w+n['’]t|avoid\w*|prefer\w*|please|you|your|we|our|` +
		`need\w*|requir\w+|expect\w*|mandatory|forbid\w*|prohibit\w*|banned|\w*allow\w*|deprecated|generated|important|instead|before|after|` +
		`uses?|used|using|may|can|will|ought|supposed|ensur\w+|enforc\w+|reject\w*|refus\w+|recommend\w*|\w+courag\w+|permit\w*|` +
		`necessary|essential|critical|belongs?|kept|stays?|without|rather|at (?:least|most)|limit\w*|overwrit\w+|` +
		`unless|every|all|any|ha(?:s|ve) to|(?:is|are) to|off.limits|frozen|read.only|rules?|conventions?|guidelines?|style|polic\w+|standards?)\b`)
	englishWord = lazy.Regexp(`\b(?:the|and|with|from|that|which)\b`)
	sentenceEnd = lazy.Regexp(`[.;?]\s+`)
	describing  = lazy.Regexp(`^(?:The|This|These|It|Its|They|There) `)
	// describingIfEnglish also matches the start of a rule in Portuguese or German.
	describingIfEnglish = lazy.Regexp("^(?:An? |`[^`]+` (?:\\w+s|are) )")
	comment             = lazy.Regexp(`(?m)(?:#|//|/\*|--|"""|^\s*\*)\s*(\pL.*)`)
	verbFirst           = lazy.Regexp(`^ (?:\w+s|are) `)
)

// block is a heading, a paragraph or a fenced sample, with the blank lines after it.
type block struct {
	first, last int // lines, from 0
	level       int // of a heading
	title       string
	folded      bool
}

// foldDescription replaces description and samples by markers that give their lines and headings.
func foldDescription(text string) string {
	if distill.Tokens(text) <= foldFromTokens {
		return text
	}
	lines := strings.Split(text, "\n")
	blocks := blocksOf(lines, isEnglish(text))
	// A heading goes too if all that is under it does.
	for i, b := range slices.Backward(blocks) {
		if b.level > 0 {
			end := i + 1
			for end < len(blocks) && blocks[end].folded && (blocks[end].level == 0 || blocks[end].level > b.level) {
				end++
			}
			blocks[i].folded = end > i+1 && (end == len(blocks) || blocks[end].level > 0 && blocks[end].level <= b.level)
		}
	}
	var kept []string
	for i := 0; i < len(blocks); {
		first, titles := blocks[i], []string(nil)
		for ; i < len(blocks) && blocks[i].folded == first.folded; i++ {
			if blocks[i].level > 0 {
				titles = append(titles, blocks[i].title)
			}
		}
		last := blocks[i-1].last
		run := strings.Join(lines[first.first:last+1], "\n")
		if first.folded && distill.Tokens(run) >= minFoldTokens {
			run = strings.TrimSuffix(fmt.Sprintf("[... %d-%d folded: %s", first.first+1, last+1, strings.Join(titles, ", ")), ": ") + "]"
		}
		kept = append(kept, run)
	}
	return strings.Join(kept, "\n")
}

// isEnglish reports whether a text is rich in the commonest English words.
func isEnglish(text string) bool {
	const wordsPerCommon = 40
	return len(englishWord().FindAllStringIndex(text, -1))*wordsPerCommon >= len(strings.Fields(text))
}

func blocksOf(lines []string, english bool) (blocks []block) {
	var headings []block // those above the line
	for i := 0; i < len(lines); {
		b := block{first: i, last: blockEnd(lines, i)}
		text := strings.Join(lines[i:b.last+1], "\n")
		if m := headingLine().FindStringSubmatch(lines[i]); m != nil {
			b.level, b.title = len(m[1]), m[2]
			headings = append(slices.DeleteFunc(headings, func(h block) bool { return h.level >= b.level }), b)
		} else if m := fenceLine().FindStringSubmatch(lines[i]); m != nil {
			// A short sample is part of what it follows, which may be a rule or a heading that is one.
			followsDescription := len(blocks) > 0 && blocks[len(blocks)-1].folded && !underRules(headings)
			b.folded = isSample(strings.ToLower(m[2]), text, english) && (b.last-i > shortSample || followsDescription)
		} else {
			b.folded = !underRules(headings) && describes(text, headings)
		}
		for b.last+1 < len(lines) && strings.TrimSpace(lines[b.last+1]) == "" {
			b.last++
		}
		blocks, i = append(blocks, b), b.last+1
	}
	return blocks
}

func blockEnd(lines []string, first int) int {
	if m := fenceLine().FindStringSubmatch(lines[first]); m != nil {
		closes := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), m[1]) }
		return first + 1 + slices.IndexFunc(lines[first+1:], closes) // a fence that is never closed is just a line
	}
	last := first
	for !headingLine().MatchString(lines[first]) && last+1 < len(lines) && strings.TrimSpace(lines[last+1]) != "" &&
		!headingLine().MatchString(lines[last+1]) && !fenceLine().MatchString(lines[last+1]) {
		last++
	}
	return last
}

// underRules passes over the file's own title, which is often "Guidelines".
func underRules(headings []block) bool {
	return slices.ContainsFunc(headings, func(h block) bool { return h.first > 0 && ruleWord().MatchString(h.title) })
}

// isSample tells source code from commands to run and from plain text. Code whose comments may hold a rule is none.
func isSample(language, text string, english bool) bool {
	for _, m := range comment().FindAllStringSubmatch(text, -1) {
		if !english || ruleWord().MatchString(m[1]) || strings.ContainsFunc(m[1], isForeign) {
			return false
		}
	}
	const languages = "python py go js javascript jsx ts typescript tsx java kotlin rust c cpp c++ csharp ruby php swift sql json html css mermaid"
	return slices.Contains(strings.Fields(languages), language) || strings.Contains(text, "├──")
}

func isForeign(r rune) bool { return r > 0x7f && (r < 0x2000 || r > 0x25ff) }

// describes reports whether each sentence opens with its subject, and none has a word of obligation.
func describes(paragraph string, headings []block) bool {
	if markedLine().MatchString(paragraph) || ruleWord().MatchString(paragraph) || !englishWord().MatchString(paragraph) ||
		strings.ContainsFunc(paragraph, isForeign) || strings.HasSuffix(paragraph, ":") {
		return false
	}
	return !slices.ContainsFunc(sentenceEnd().Split(strings.TrimSpace(paragraph), -1), func(sentence string) bool {
		if describing().MatchString(sentence) || describingIfEnglish().MatchString(sentence) && englishWord().MatchString(sentence) {
			return false
		}
		return !slices.ContainsFunc(headings, func(h block) bool {
			rest, ok := strings.CutPrefix(sentence, h.title)
			return ok && strings.Contains(h.title, " ") && verbFirst().MatchString(rest) || ok && strings.HasPrefix(rest, " is ")
		})
	})
}
