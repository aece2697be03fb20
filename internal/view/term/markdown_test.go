package term

import (
	"slices"
	"strings"
	"testing"

	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// marked writes colours as <CODEmTEXT>, which a person can read.
func marked(lines []string) string {
	return strings.NewReplacer("\x1b[0m", ">", "\x1b[", "<").Replace(strings.Join(lines, "\n"))
}

func render(s Style, pieces ...string) (lines []string) {
	var m markdown
	for _, piece := range pieces {
		lines = append(lines, m.write(s, piece)...)
		m.pending(s)
	}
	return append(lines, m.pending(s)...)
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"\n\n# Title\n\n\n\ntext\n\n":                   "<1mTitle>\n\ntext",
		"**a `b`** *c* ~~d~~":                           "<1ma> <1;36mb> <3mc> <9md>",
		"a*b*c __init__ x[i](y)":                        "a*b*c __init__ x[i](y)",
		"f(*args, **kw) **/*.go":                        "f(*args, **kw) **/*.go",
		"[doc](http://x) \\*":                           "doc <2m(http://x)> *",
		"- one two three four five six seven\n  1. sub": "• one two three four five six\n  seven\n  1. sub",
		"| a | b |\n|--|--|\n| 日本 | x\\|y |\nafter":     "<1ma>     <1mb>\n日本  x|y\nafter",
		"```py\nif x: # **c**\n\n\t'''s\nt''' + 1\n```": "<2m```py>\n<35mif> x: <2m# **c**>\n\n\t<32m'''s>\n<32mt'''> + <36m1>\n<2m```>",
		"````\n```\n- as is\n````":                      "<2m````>\n```\n- as is\n<2m````>",
		"safe\x1b[2J\x1b]0;title\a text":                "safe text",
	} {
		if got := marked(render(Style{Color: true, Width: 30}, text)); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
	const source = "# Title\n- **as** written\n| a |"
	if got := strings.Join(render(Style{}, source), "\n"); got != source {
		t.Errorf("a pipe got %q", got)
	}
}

func FuzzMarkdownIsTheSameWhereverItIsCut(f *testing.F) {
	f.Add("# T\n| a | `b` |\n|-|\n| щ |\n\n```go\n/* x\n*/ \"\\\n```\n> *q* \x1b[31m[l](u)", 12)
	f.Fuzz(func(t *testing.T, text string, width int) {
		s := Style{Color: true, Width: 1 + int(uint(width)%100)}
		var bytes []string
		for i := range len(text) {
			bytes = append(bytes, text[i:i+1])
		}
		if whole, cut := render(s, text), render(s, bytes...); !slices.Equal(whole, cut) {
			t.Errorf("whole %q, cut %q", whole, cut)
		}
	})
}

func TestASmallChangeStandsOutInADiff(t *testing.T) {
	got := marked(Style{Color: true}.Diff("--- a/file\n+++ b/file\n@@\n-return width + h\n+return widths + h\n same\n-all\n+new\n"))
	const want = "<1m--- a/file>\n<1m+++ b/file>\n<2m@@>\n<31m-return width + h>\n" +
		"<32m+return ><32m<1;4mwidths>><32m + h>\n same\n<31m-all>\n<32m+new>"
	if got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func FuzzPaintingKeepsADiffWhole(f *testing.F) {
	f.Add("-щи да каша\n-\n+ща да каша\n+\tx\n")
	f.Fuzz(func(t *testing.T, diff string) {
		if got, want := plain.Text(strings.Join(Style{Color: true}.Diff(diff), "\n")), strings.Join(Style{}.Diff(diff), "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestADenialIsShownWithItsFlag(t *testing.T) {
	text := "$ make\n[The sandbox denied writing to /srv/data/out.csv. The user can allow it with --allow-write /srv/data.]"
	lines := Style{Width: 60}.Result(model.Message{Tool: "bash", Text: text}, runlog.Outcome{})
	if len(lines) != 2 || !strings.HasSuffix(lines[1], "--allow-write /srv/data.") {
		t.Errorf("got %q", lines)
	}
}

func TestTheStatusLineKeepsItsFigures(t *testing.T) {
	status := Status{Total: runlog.Summary{CostUSD: 0.25}, CostLimit: 2, Used: 50_000, Window: 200_000}
	status.Total.Start.Model = "openrouter/vendor/a-model-with-a-long-name"
	status.Total.Usage.Fresh, status.Total.Usage.CacheRead = 1, 3
	const want = "a-model-with-a-long-name · $0.2500 of $2.00 · 75% cached · 25% of 200k window"
	if got := (Style{Width: 80}).Status(status); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
