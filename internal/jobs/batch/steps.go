package batch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"twa/internal/base/lazy"
	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/script"
)

const bashTool, editorTool = "bash", "smart_editor"

var (
	// byLineNumber matches a sed that addresses a line, which in another file is another line.
	byLineNumber = lazy.Regexp(`\bsed\b.*['" ;]\d+(,\S+?)? ?[acdis{]`)
	word         = lazy.Regexp(`[\pL\pN_]+`)
)

// step is one of the agent's calls, with the arguments decoded.
type step struct {
	tool string
	args map[string]any
	// mayFail says that a failure leaves no part of the change undone.
	mayFail bool
}

func (s step) text(name string) string {
	text, _ := s.args[name].(string)
	return text
}

// String is the step for a person.
func (s step) String() string {
	if s.tool == bashTool {
		return cmp.Or(s.text("command"), s.text("cmd"))
	}
	args, _ := rawjson.Marshal(s.args) // they came as JSON
	return s.tool + " " + string(args)
}

// solution is how a model did one job of a for_each.
type solution struct {
	id, item, explanation, patch string
	workspace                    string
	steps                        []step
}

// solutionOf reads the calls that made a validated job's patch. It returns nil unless a command is
// among them. An edit by hand stays among the steps, since without it they would be only part of the change.
func solutionOf(r *record) *solution {
	logs := filesIn(r.path(), runPrefix)
	patch, err := os.ReadFile(r.inOutput(r.Result.Patch))
	if err != nil || len(logs) == 0 || r.job.Item == "." || r.checkPatch() != nil {
		return nil
	}
	s := &solution{id: r.job.ID, item: r.job.Item, explanation: r.Result.Explanation(), patch: string(patch)}
	var call model.Call
	var needed int
	var hasCommand bool
	for event, err := range runlog.ReadFile(logs[len(logs)-1]) {
		switch {
		case err != nil:
			return nil
		case event.Type == runlog.TypeStart:
			s.workspace = event.Start.Workspace
		case event.Type == runlog.TypeCall:
			call = *event.Call
		case event.Type == runlog.TypeResult && !event.Outcome.NotRun:
			next, ok := stepOf(call, event)
			if ok {
				s.steps = append(s.steps, next)
			}
			if event.Outcome.Changed {
				if !ok || byLineNumber().MatchString(next.String()) || next.args["line"] != nil {
					return nil
				}
				needed, hasCommand = len(s.steps), hasCommand || next.tool == bashTool
			}
		}
	}
	if s.steps = s.steps[:needed]; !hasCommand { // what follows the last change only checked it
		return nil
	}
	return s
}

// stepOf keeps a command that changed no file if it did more than read: it may have written a script elsewhere.
func stepOf(call model.Call, result runlog.Event) (s step, ok bool) {
	s.tool = call.Name
	if call.Name != bashTool && call.Name != editorTool || json.Unmarshal(call.Args, &s.args) != nil {
		return s, false
	}
	s.mayFail = result.Message.IsError || !result.Outcome.Changed
	return s, result.Outcome.Changed || !result.Message.IsError && (call.Name == editorTool || !script.Analyze(s.String()).Lookup())
}

// stepsFor returns the steps with another job's item and workspace.
func (s *solution) stepsFor(item, workspace string) []step {
	steps := slices.Clone(s.steps)
	for i := range steps {
		steps[i].args = maps.Clone(steps[i].args)
		for name, value := range steps[i].args {
			if text, ok := value.(string); ok {
				text = strings.ReplaceAll(text, s.workspace, workspace)
				steps[i].args[name] = withItem(text, s.item, item, steps[i].tool == bashTool)
			}
		}
	}
	return steps
}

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

// overwrites reports whether steps that spell out text have put it over another file's own, which weak checks
// would let pass. The signs are a lost word that the model never meant to remove, and a line that it only copied.
func overwrites(patch string, steps []step, sources []*solution) bool {
	var spelled, meant strings.Builder
	for _, s := range steps {
		for _, value := range s.args {
			fmt.Fprintln(&spelled, value)
		}
	}
	for _, s := range sources {
		meant.WriteString(s.patch)
	}
	added, lost := patchContent(patch)
	meantAdded, meantLost := patchContent(meant.String())
	spelledLines, spelledWords := trimmedLines(spelled.String()), word().FindAllString(spelled.String(), -1)
	if !slices.ContainsFunc(added, func(line string) bool { return strings.Contains(spelled.String(), line) }) {
		return false // a program worked out the new text from the old
	}
	return slices.ContainsFunc(lost, func(w string) bool { return !slices.Contains(meantLost, w) && !slices.Contains(spelledWords, w) }) ||
		slices.ContainsFunc(added, func(line string) bool {
			return slices.Contains(spelledLines, line) && !slices.Contains(meantAdded, line)
		})
}

// patchContent returns the lines with words that a patch adds, and the words of which it removes more than it adds.
func patchContent(patch string) (added, lost []string) {
	gain := map[string]int{}
	inHunk := false
	for line := range strings.Lines(patch) {
		inHunk = strings.HasPrefix(line, "@@ ") || inHunk && !strings.HasPrefix(line, "diff --git ")
		sign := map[byte]int{'+': 1, '-': -1}[line[0]]
		if !inHunk || sign == 0 {
			continue
		}
		words := word().FindAllString(line, -1)
		for _, w := range words {
			gain[w] += sign
		}
		if sign > 0 && words != nil {
			added = append(added, strings.TrimSpace(line[1:]))
		}
	}
	for w, n := range gain {
		if n < 0 {
			lost = append(lost, w)
		}
	}
	return added, lost
}

func trimmedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}
