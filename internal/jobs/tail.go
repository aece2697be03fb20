package jobs

import (
	"cmp"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/plain"
)

const tailBytes = 16 << 10

// namesError matches an exception, an error of a tool, or a compiler's file:line:column.
var namesError = lazy.Regexp(`(?i:error)(\[\w+\]| response from daemon)?: |^\S+:\d+:\d+: `)

// Tail is a writer that keeps the end of a program's output.
type Tail struct{ kept []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*tailBytes {
		t.kept = t.kept[:copy(t.kept, t.kept[len(t.kept)-tailBytes:])]
	}
	return len(p), nil
}

func (t *Tail) String() string { return plain.Text(string(t.kept[max(0, len(t.kept)-tailBytes):])) }

// Cause returns the line that most likely says why the program failed: the
// last that names an error, or else the last that does more than point to --help.
func (t *Tail) Cause() string {
	var last, named string
	for line := range strings.Lines(t.String()) {
		if line = strings.TrimSpace(line); line != "" && (last == "" || !strings.Contains(line, " --help")) {
			last = line
		}
		if namesError().MatchString(line) {
			named = line
		}
	}
	return Quotable(cmp.Or(named, last))
}

// Quotable cuts a text to what a result can hold of it.
func Quotable(text string) string {
	const most = 300 // bytes
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}
