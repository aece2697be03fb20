package batch

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"twa/internal/agent/tools"
	"twa/internal/base/lazy"
	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/script"
)

const bashTool, editorTool = "bash", "smart_editor"

var (
	// numberedSed matches a sed that changes a line by its number.
	numberedSed = lazy.Regexp(`\bsed\b.*['" ;]\d+(,\S+?)? ?[acdis{]`)
	// fromTheTop matches the numbers that mean the same in every file: before its first line, up to a first match, and all lines.
	fromTheTop = lazy.Regexp(`\b(1 ?i|1s/\^/|0,/|1,\\?\$)`)
)

// step is one of the agent's calls, with the arguments decoded.
type step struct {
	Tool string         `json:"tool"`
	Args map[string]any `json:"args"`
	// IsGeneral says that the step finds its own places in a file: a command, or a wide edit.
	IsGeneral bool `json:"general,omitempty"`
	// MayFail says that a failure leaves no part of the change undone.
	MayFail bool `json:"may_fail,omitempty"`
}

func (s step) text(name string) string {
	text, _ := s.Args[name].(string)
	return text
}

func (s step) call() model.Call {
	args, _ := rawjson.Marshal(s.Args) // they came as JSON
	return model.Call{Name: s.Tool, Args: args}
}

// byLineNumber reports whether the step addresses a line, which in another file is another line.
func (s step) byLineNumber() bool {
	isNumber := func(value any) bool { return value != nil && value != 0.0 } // some models fill in every parameter
	return isNumber(s.Args["line"]) || isNumber(s.Args["insert_line"]) ||
		s.Tool == bashTool && numberedSed().MatchString(fromTheTop().ReplaceAllString(s.String(), ""))
}

// String is the step for a person.
func (s step) String() string {
	if s.Tool == bashTool {
		return cmp.Or(s.text("command"), s.text("cmd"))
	}
	return s.Tool + " " + string(s.call().Args)
}

// solution is how a model did one job of a for_each.
type solution struct {
	ID          string   `json:"id"`
	Item        string   `json:"item"`
	Explanation string   `json:"explanation"`
	Patch       string   `json:"patch"`
	Files       []string `json:"files"`
	Workspace   string   `json:"workspace"`
	Steps       []step   `json:"steps"`
}

// solutionOf reads the calls that made a validated job's patch. It returns nil unless a general step is
// among them: the model was told that one would be reused, so plain edits alone say that the change is not mechanical.
// Beside a general step, a plain edit stays, since without it the steps would be only part of the change.
func solutionOf(r *record) *solution {
	logs := filesIn(r.path(), runPrefix)
	patch, err := os.ReadFile(r.inOutput(r.Result.Patch))
	if err != nil || len(logs) == 0 || r.job.Item == "." || r.checkPatch() != nil {
		return nil
	}
	s := &solution{ID: r.job.ID, Item: r.job.Item, Explanation: r.Result.Explanation(), Patch: string(patch), Files: r.Result.Files}
	var call model.Call
	var needed int
	var isGeneral bool
	for event, err := range runlog.ReadFile(logs[len(logs)-1]) {
		switch {
		case err != nil:
			return nil
		case event.Type == runlog.TypeStart:
			s.Workspace = event.Start.Workspace
		case event.Type == runlog.TypeCall:
			call = *event.Call
		case event.Type == runlog.TypeResult && !event.Outcome.NotRun:
			next, ok := stepOf(call, event)
			if ok {
				s.Steps = append(s.Steps, next)
			}
			if event.Outcome.Changed {
				if !ok || next.byLineNumber() {
					return nil
				}
				needed, isGeneral = len(s.Steps), isGeneral || next.IsGeneral
			}
		}
	}
	if s.Steps = s.Steps[:needed]; !isGeneral { // what follows the last change only checked it
		return nil
	}
	return s
}

// stepOf keeps a command that changed no file if it did more than read: it may have written a script elsewhere.
func stepOf(call model.Call, result runlog.Event) (s step, ok bool) {
	s.Tool = call.Name
	if call.Name != bashTool && call.Name != editorTool || json.Unmarshal(call.Args, &s.Args) != nil {
		return s, false
	}
	_, isWide := tools.Wide(call) // like a sed, it has nothing to do in a file that lacks its text
	s.IsGeneral, s.MayFail = isWide || call.Name == bashTool, isWide || result.Message.IsError || !result.Outcome.Changed
	return s, result.Outcome.Changed || !result.Message.IsError && (call.Name == editorTool || !script.Analyze(s.String()).Lookup())
}

// stepsFor returns the steps with another job's item and workspace.
func (s *solution) stepsFor(item, workspace string) []step {
	old, item := bare(s.Item), bare(item)
	if strings.HasPrefix(item, "-") && s.changesItem() { // a file's name must not act as an option
		item = "./" + item
	}
	steps := slices.Clone(s.Steps)
	for i := range steps {
		steps[i].Args = maps.Clone(steps[i].Args)
		for name, value := range steps[i].Args {
			if text, ok := value.(string); ok {
				text = strings.ReplaceAll(text, s.Workspace, workspace)
				steps[i].Args[name] = withItem(text, old, item, steps[i].Tool == bashTool)
			}
		}
	}
	return steps
}

// bare returns an item without what a model may leave out of a path, such as the "./" that find prints.
func bare(item string) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(item, "./"), "/"), item)
}

func (s *solution) changesItem() bool { return touches(s.Files, s.Item) }

// withItem puts one item in the place of another. In a command it is quoted, so that a file's name cannot act as code.
func withItem(text, old, item string, isCommand bool) string {
	return replaceWords(text, old, func(start, end int) string {
		if !isCommand {
			return item
		}
		quoted, err := script.Data(text, start, end, item)
		if err != nil {
			return old // the step then does nothing for this item
		}
		return quoted
	})
}

// replaceWords replaces old wherever it is not part of a longer word.
func replaceWords(text, old string, by func(start, end int) string) string {
	isWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	var out strings.Builder
	for done := 0; ; {
		i := strings.Index(text[done:], old)
		if i < 0 || old == "" {
			return out.String() + text[done:]
		}
		start, end := done+i, done+i+len(old)
		last, _ := utf8.DecodeLastRuneInString(text[:start])
		next, _ := utf8.DecodeRuneInString(text[end:])
		if out.WriteString(text[done:start]); isWord(last) || isWord(next) {
			out.WriteString(old)
		} else {
			out.WriteString(by(start, end))
		}
		done = end
	}
}
