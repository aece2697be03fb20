package distill

import (
	"hash/maphash"
	"strings"
)

// Bounds on memory, whatever the length of the output.
const (
	maxEntries = 8000
	maxShapes  = 50_000
)

const (
	maxRepeats     = 3  // lines of one shape, after which they count as repeats
	diagnosticSpan = 10 // lines that may belong to a diagnostic
	messageSpan    = 6  // lines that go on from a message
	alarmSpan      = 2  // lines that may explain an alarm
	unlimited      = -1
)

// An entry is a line that may be shown.
type entry struct {
	line
	position int // counts only lines with something to read
	kind     kind
	repeats  int      // earlier lines of the same shape
	loud     bool     // an alarm that isLoud, or a line that explains one
	failure  *failure // the one that it belongs to, if any
	rank     rank
}

// A failure is the report of a failed test, a diagnostic or a stack trace.
type failure struct {
	name             string // of the test, without its module or suite
	heading, message *entry
	guessed          bool // message is merely the first line of the report
	left             int  // lines that may yet join, or unlimited
}

// A collector reads output line by line, and holds the lines that may be shown.
type collector struct {
	root     string
	verbatim bool // some of the output is text that was asked for
	// keepsAsides lets unrecognised lines have all of the budget.
	keepsAsides bool

	pytest    pytestSections
	traceback pythonTraceback
	list      failureList
	goLogs    goLogs

	entries     []*entry
	open        *failure
	previous    *entry
	lastSummary *entry // even one that seemed to belong to a nested run
	title       *entry // the last unrecognised line at the margin
	explain     int    // lines that may yet explain the last alarm
	shapes      map[uint64]int
	seed        maphash.Seed

	positions  int
	noise      int
	logged     int // other lines that a program seems to have written
	failures   int // failed tests and diagnostics
	mentions   int
	summarized bool
}

func newCollector(root string, verbatim bool) *collector {
	return &collector{
		root: root, verbatim: verbatim, previous: &entry{},
		goLogs: goLogs{byTest: map[string][]*entry{}},
		shapes: map[uint64]int{}, seed: maphash.MakeSeed(),
	}
}

func (c *collector) add(l line) {
	text := strings.TrimRight(l.text, " \r")
	if isDecoration(text) && (!c.verbatim || c.open != nil) {
		return
	}
	c.positions++
	if p := c.previous; p.kind == plain && p.repeats >= maxEntries && p.text == l.text {
		// One line may come millions of times. The last stands for those before it.
		p.line, p.position = l, c.positions
		c.logged++
		return
	}
	k, capture := classify(text)
	if mark := strings.TrimSpace(text); mark == "---" && c.previous.kind == pass || mark == "..." && c.previous.kind == noise {
		k = noise // they enclose what TAP says about a test
	}
	e := &entry{line: l, position: c.positions, kind: c.traceback.adjust(c.pytest.adjust(c.list.adjust(k, text), text), text)}
	if k == summary {
		c.lastSummary = e
	}
	if c.goLogs.hold(e, capture) {
		c.noise++
		return
	}
	c.place(e, capture)
	if e.kind != noise && e.kind != pass && (e.failure != nil || e.kind == mention || e.repeats > 0 || startsWithTime(text)) {
		c.logged++
	}
	c.previous = e
	if len(c.entries) >= maxEntries {
		c.prune()
	}
}

func startsWithTime(text string) bool {
	text = strings.TrimPrefix(text, "[")
	return len(text) > 4 && isDigit(text[0]) && isDigit(text[1]) && strings.ContainsAny(text[2:5], "-:/")
}

// isLog reports whether the lines read like the output of a program, and not like a document.
func (c *collector) isLog() bool {
	const closingLines = 20
	endsInSummary := c.lastSummary != nil && c.positions-c.lastSummary.position < closingLines
	return endsInSummary || 2*(c.noise+c.logged) > c.positions && (len(c.shapes) > 1 || c.noise+c.failures > 0)
}

// isDecoration reports whether a line is blank, a rule or a row of dots.
func isDecoration(text string) bool {
	return strings.Trim(text, " \t") == "" || len(text) > 3 && strings.Trim(text, "=-_.") == ""
}

// place files an entry under a failure, alone, or not at all.
func (c *collector) place(e *entry, capture string) {
	switch e.kind {
	case pass:
		c.goLogs.ended(e, capture)
		c.open = nil
		c.noise++
		return
	case noise:
		c.noise++
		return
	case summary:
		c.open, c.summarized = nil, true
	case mention:
		c.open = nil
		c.mentions++
	case heading:
		c.startTest(e, capture)
	case diagnostic, finding:
		c.start(e, diagnosticSpan)
		c.failures++
		if e.kind == finding {
			c.open.message = c.title
		}
	case warning:
		if c.open != nil && c.open.left != unlimited {
			c.open = nil
		}
		c.join(e, capture)
	case trace:
		c.startTrace(e)
	default:
		c.join(e, capture)
	}
	c.entries = append(c.entries, e)
}

func (c *collector) start(e *entry, span int) {
	c.open = &failure{heading: e, left: span}
	e.failure = c.open
}

func (c *collector) startTest(e *entry, name string) {
	c.start(e, unlimited)
	c.open.name = name
	c.failures++
	for _, logged := range c.goLogs.ended(e, name) {
		// A log has no mark for the line that failed the test. The last is likeliest.
		if logged.failure = c.open; logged.kind == message {
			c.open.message = logged
		}
		logged.kind = detail
		c.entries = append(c.entries, logged)
	}
}

// startTrace starts a failure, unless the trace is part of a test's report.
func (c *collector) startTrace(e *entry) {
	if c.open == nil || c.open.heading.kind != heading {
		c.start(e, unlimited)
		return
	}
	e.failure = c.open
	if c.open.message == nil {
		c.open.message, c.open.guessed = e, true
	}
}

// join adds a line to the open failure, if there is one.
func (c *collector) join(e *entry, capture string) {
	f := c.open
	if e.kind == frame && isLibrary(capture, c.root) {
		e.kind = libraryFrame
	}
	if f == nil || f.endsBefore(e) {
		c.open = nil
		c.standAlone(e)
		return
	}
	e.failure = f
	if f.left > 0 {
		f.left--
	}
	ordinary := e.kind == plain || e.kind == alarm || e.kind == warning
	switch {
	case e.kind == cause, e.kind == message && (f.message == nil || f.guessed):
		f.message, f.guessed = e, false
		if f.heading.kind == trace {
			f.left = messageSpan
		}
	case ordinary && f.message == nil && f.heading.kind == heading:
		f.message, f.guessed = e, true
	case ordinary && c.isSourceOfFrame(e):
		e.kind = c.previous.kind
	case ordinary && f.message != nil && e.position-f.message.position <= messageSpan:
		e.kind = detail
	}
}

// endsBefore reports whether e is no longer part of the failure. What goes on from
// a diagnostic is indented, numbered, or a note.
func (f *failure) endsBefore(e *entry) bool {
	if f.heading.kind == diagnostic && e.text != "" && isLetter(e.text[0]) {
		return !strings.Contains(e.text, "note: ") && !strings.HasPrefix(e.text, "help: ") || f.left == 0
	}
	return f.left == 0
}

// isSourceOfFrame reports whether e is the line of Python under a frame.
func (c *collector) isSourceOfFrame(e *entry) bool {
	p := c.previous
	return (p.kind == frame || p.kind == libraryFrame) && strings.HasPrefix(e.text, "    ") &&
		(strings.Contains(p.text, `File "`) || strings.Contains(p.text, ": in "))
}

// standAlone judges a line outside any failure by its words and its rarity.
func (c *collector) standAlone(e *entry) {
	e.repeats = c.countShape(e.text)
	switch {
	case e.kind == alarm || e.kind == cause || e.kind == message && !strings.Contains(e.text, "--> "):
		e.kind, e.loud, c.explain = alarm, isLoud(e.text), 0
		if e.repeats == 0 {
			c.explain = alarmSpan
		}
		return
	case c.explain > 0 && e.repeats == 0:
		e.kind, e.loud = alarm, c.previous.loud
	case e.kind != warning:
		e.kind = plain
	}
	c.explain = max(0, c.explain-1)
	if e.kind == plain && !strings.HasPrefix(e.text, " ") {
		c.title = e
	}
}

// countShape returns how many earlier lines differed from text in their numbers alone.
func (c *collector) countShape(text string) int {
	key := maphash.String(c.seed, shape(text))
	n := c.shapes[key]
	if n == 0 && len(c.shapes) == maxShapes {
		clear(c.shapes)
	}
	c.shapes[key]++
	return n
}

// shape drops from text each word that holds a digit: counters, times, hashes, addresses.
func shape(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		size := max(1, run(text[i:], func(c byte) bool { return isLetter(c) || isDigit(c) }))
		if word := text[i : i+size]; word != " " && !strings.ContainsAny(word, "0123456789") {
			out = append(out, word...)
		}
		i += size
	}
	return string(out)
}

// finish takes in the last summary, whatever it was taken for, and the logs of
// tests that never reached a verdict, as after a timeout.
func (c *collector) finish() {
	if e := c.lastSummary; e != nil && e.kind != summary {
		c.entries, c.summarized = append(c.entries, &entry{line: e.line, position: e.position, kind: summary}), true
	}
	for _, log := range c.goLogs.byTest {
		for _, e := range log {
			e.kind = plain
			c.entries = append(c.entries, e)
		}
	}
}
