package completions

import (
	"strings"
	"unicode"

	"twa/internal/model"
)

// content is a reply's text, which may begin with reasoning in think tags.
type content struct {
	strings.Builder
	answering bool // any reasoning is over, and text is shown as it comes
}

// add appends a piece, and returns what can now be shown.
func (c *content) add(piece string) string {
	c.WriteString(piece)
	if c.answering {
		return piece
	}
	text := strings.TrimLeftFunc(c.String(), unicode.IsSpace)
	switch {
	case strings.HasPrefix(model.ThinkOpen, text):
		return ""
	case !strings.HasPrefix(text, model.ThinkOpen):
		c.answering = true
		return c.String()
	}
	// Only the end is searched, since the reasoning may be long.
	_, answer, closed := strings.Cut(text[max(0, len(text)-len(piece)-len(model.ThinkClose)):], model.ThinkClose)
	c.answering = closed
	return strings.TrimLeftFunc(answer, unicode.IsSpace)
}

// held returns what add kept back in vain, because it began like a tag.
func (c *content) held() string {
	if c.answering || model.AfterReasoning(c.String()) > 0 {
		return ""
	}
	return c.String()
}

func (c *content) split() (thought, answer string) {
	text := c.String()
	at := model.AfterReasoning(text)
	if at == 0 {
		return "", text
	}
	answer = strings.TrimLeftFunc(text[at:], unicode.IsSpace)
	return text[:len(text)-len(answer)], answer
}
