package batch

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/agent/tools"
	"twa/internal/base/lazy"
	"twa/internal/base/subpath"
	"twa/internal/code/syntax"
	"twa/internal/host/disk"
)

var word = lazy.Regexp(`[\pL\pN_]+`)

// halfRenamed reports whether code in a changed file still has a name that the steps renamed.
// A rename leaves the places that it is unsure of for a model to decide on, and weak checks would miss them.
func halfRenamed(changes []disk.Change, steps []step) bool {
	isCode := func(at syntax.Occurrence) bool { return at.Usage != syntax.Prose }
	for _, s := range steps {
		name, _ := tools.Wide(s.call())
		if name != "" && slices.ContainsFunc(changes, func(c disk.Change) bool {
			return slices.ContainsFunc(syntax.Occurrences(c.Path, c.After.Data, name), isCode)
		}) {
			return true
		}
	}
	return false
}

// missesItem reports whether steps that changed their own job's item have left this job's as it was.
// What else they do may pass a check of the whole project, and the item would count as done.
func missesItem(files []string, item string, sources []*solution) bool {
	return !touches(files, item) && slices.ContainsFunc(sources, (*solution).changesItem)
}

func touches(files []string, item string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return subpath.Within(file, path.Clean(item)) })
}

// overwrites reports whether steps that spell out text have put it over another file's own, which weak checks
// would let pass. The signs are a lost word that the model never meant to remove, and a line that it only copied.
func overwrites(patch string, steps []step, sources []*solution) bool {
	var spelled, meant strings.Builder
	for _, s := range steps {
		if s.IsGeneral && s.Tool == editorTool {
			continue // it removes only what it names
		}
		for _, value := range s.Args {
			fmt.Fprintln(&spelled, value)
		}
	}
	for _, s := range sources {
		meant.WriteString(s.Patch)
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
