package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
	"twa/internal/runlog"
)

// Trace is one row of a ReAct data set.
type Trace struct {
	Question string
	Answer   string // the correct one if the row has it, else the one that the trace finishes with
	Steps    []Step // empty if the row holds no trace
}

// StepKind is the word that heads a step.
type StepKind string

// The kinds of step.
const (
	Thought     StepKind = "Thought"
	Action      StepKind = "Action"
	Observation StepKind = "Observation"
)

// Step is one paragraph of a trace.
type Step struct {
	Kind   StepKind
	Number int // of its round, from 1; counted if the text does not say
	Text   string
}

// Call splits an action such as Search[entity]. One of another shape has no name.
func (s Step) Call() (name, argument string) {
	open, end := strings.IndexByte(s.Text, '['), strings.LastIndexByte(s.Text, ']')
	if name = strings.TrimSpace(s.Text[:max(open, 0)]); name == "" || end < open || strings.ContainsAny(name, " \n") {
		return "", s.Text
	}
	return name, s.Text[open+1 : end]
}

func (s Step) finishes() bool {
	name, _ := s.Call()
	return s.Kind == Action && strings.EqualFold(name, "finish")
}

var stepHeader = lazy.Regexp(`\b(Thought|Action|Observation)[ \t]*(\d{0,6})[ \t]*:`)

// ParseSteps splits a trace at its headers, numbered or not. Each but the first
// starts a line. A step may be empty, and may hold blank lines.
func ParseSteps(text string) []Step {
	var steps []Step
	var from int
	closeStep := func(to int) {
		if len(steps) > 0 {
			steps[len(steps)-1].Text = strings.TrimSpace(strings.ReplaceAll(text[from:to], "\r\n", "\n"))
		}
	}
	for _, at := range stepHeader().FindAllStringSubmatchIndex(text, -1) {
		if len(steps) > 0 && !strings.HasSuffix(strings.TrimRight(text[:at[0]], " \t"), "\n") {
			continue
		}
		closeStep(at[0])
		step := Step{Kind: StepKind(text[at[2]:at[3]])}
		number, _ := strconv.Atoi(text[at[4]:at[5]])
		step.Number = cmp.Or(number, nextNumber(steps, step.Kind))
		steps, from = append(steps, step), at[1]
	}
	closeStep(len(text))
	return steps
}

func nextNumber(steps []Step, kind StepKind) int {
	if len(steps) == 0 {
		return 1
	}
	last := steps[len(steps)-1]
	if kind == Observation || kind == Action && last.Kind == Thought {
		return last.Number
	}
	return last.Number + 1
}

// ReadTraces yields every row of a ReAct data set, in order: Parquet, a JSON
// array or JSON Lines. An error comes last; it may be runlog.ErrCutOff.
func ReadTraces(path string) iter.Seq2[Trace, error] { return fromFile(path, DecodeTraces) }

// DecodeTraces is ReadTraces for the content of a file.
func DecodeTraces(name string, r io.Reader) iter.Seq2[Trace, error] {
	return func(yield func(Trace, error) bool) {
		if err := eachTrace(r, func(trace Trace) bool { return yield(trace, nil) }); err != nil {
			yield(Trace{}, fmt.Errorf("%s: %w", name, err))
		}
	}
}

// ErrNotTraces marks a file that holds runs of an agent, and no ReAct data set.
var ErrNotTraces = errors.New("not a set of ReAct traces")

func eachTrace(r io.Reader, visit func(Trace) bool) error {
	in, err := openInput(r)
	if err != nil {
		return err
	}
	defer in.close()
	if in.format != ReAct {
		return fmt.Errorf("%w, but a run of %s", ErrNotTraces, in.format)
	}
	for more := true; more && err == nil; more = more && in.more() {
		err = in.row(func(row gjson.Result) { more = visit(traceOf(row)) })
	}
	return err
}

func traceText(row gjson.Result) gjson.Result {
	return first(row, "trajectory", "traj", "trace", "output")
}

func isReAct(head gjson.Result) bool {
	if head.IsArray() {
		head = head.Get("0")
	}
	text := traceText(head)
	return text.Type == gjson.String && has(head, "question") || stepHeader().MatchString(text.Str)
}

func traceOf(row gjson.Result) Trace {
	trace := Trace{
		Question: strings.TrimSpace(cmp.Or(row.Get("question").Str, row.Get("instruction").Str, row.Get("input").Str)),
		Answer:   first(row, "correct_answer", "gt_answer", "answer").String(),
		Steps:    ParseSteps(traceText(row).Str),
	}
	for _, step := range trace.Steps {
		if trace.Answer == "" && step.finishes() {
			_, trace.Answer = step.Call()
		}
	}
	return trace
}

// readReAct makes a run of one row. Each round is a reply, with no usage.
func readReAct(in *input, out *builder) error {
	return in.row(func(row gjson.Result) {
		trace, t := traceOf(row), out.main()
		if len(trace.Steps) == 0 {
			out.warn("the row has no Thought, Action or Observation")
		}
		t.user(trace.Question)
		for i, step := range trace.Steps {
			if step.Kind == Thought || step.Kind == Action && (i == 0 || trace.Steps[i-1].Kind != Thought) {
				t.replying("")
			}
			switch name, argument := step.Call(); step.Kind {
			case Thought:
				t.reply.say(step.Text)
			case Action:
				t.call("", cmp.Or(name, "action"), object("input", argument))
				if step.finishes() {
					out.end = runlog.End{Stop: runlog.Submitted, Answer: argument}
				}
			case Observation:
				t.answer(result{text: step.Text})
			}
		}
	})
}
