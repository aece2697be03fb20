package batch

import "testing"

func TestTextStaysTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"Call `a<b>(*x)` in snake_case, not __init__.":  "Call `a<b>(*x)` in snake_case, not \\_\\_init\\_\\_.",
		"<img src=x> & [a](b) \x1b[2J*c* | $d$":         `\<img src=x> \& \[a\](b) \*c\* \| \$d\$`,
		"Done\n```\n   ## Checks\nAll\n---\n===\n- one": "Done\n\\`\\`\\`\n\\## Checks\nAll\n\\-\\-\\-\n\\===\n- one",
		"`<b>`` ~~~":        "\\`\\<b>\\`\\` \\~\\~\\~",
		"an open `tick <b>": "an open \\`tick \\<b>",
	} {
		if got := prose(text); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
	if got, want := code("a`b\nc")+block("sh", "x\n```\ny"), "`` a`b\\nc ``````sh\nx\n```\ny\n````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
