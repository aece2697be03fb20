package brief

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"twa/internal/code/index"
)

const (
	// wholeTokens is the size up to which a repository is shown whole.
	wholeTokens = 2000
	// maxTokenSize is more bytes than a token of code has. It spares reading a repository that cannot fit.
	maxTokenSize = 8

	// sureEnough is the chance that the code shown is the right one, from which a map of the rest goes unused.
	sureEnough                       = 0.6
	maxMappedFiles, maxMappedSymbols = 5, 3
	minMappedFile, minMappedSymbol   = 0.03, 0.003

	maxFolders, maxFileNames = 8, 20
)

// showWhole shows all of a small repository's code, and then as many of its
// other files as fit, likeliest first. It reports whether the code did fit.
func (c *composer) showWhole() bool {
	var code, others []*index.File
	size := int64(0)
	for _, ranked := range c.ranking.Files {
		switch file := c.snapshot.File(ranked.Path); {
		case file.Size == 0 || file.Role >= index.Vendored || isIncidental(file.Path):
		case file.Code():
			code, size = append(code, file), size+file.Size
		default:
			others = append(others, file)
		}
	}
	if size > wholeTokens*maxTokenSize || len(c.snapshot.Limits) > 0 || len(others) > maxFileNames {
		return false
	}
	for _, file := range append(code, others...) {
		if !c.showIfRoom(file) && file.Code() {
			c.showNothing()
			return false
		}
	}
	return len(c.order) > 0
}

func (c *composer) showIfRoom(listed *index.File) bool {
	if listed.Size > wholeTokens*maxTokenSize {
		return false
	}
	file := c.open(listed.Path)
	if file == nil || c.tokens()+file.costOfShowing(file.all()) > c.room(wholeTokens) {
		return false
	}
	c.show(file, file.all())
	return true
}

// isIncidental recognises files that say nothing about a task, or reach the model by other means.
func isIncidental(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(file, ".") || strings.HasPrefix(name, ".") || slices.Contains(instructionFiles, name) ||
		strings.HasPrefix(name, "LICEN") || strings.HasPrefix(name, "COPYING")
}

// otherFiles names the files that are not shown.
func (c *composer) otherFiles() string {
	var names []string
	for _, file := range c.snapshot.Files {
		if !slices.Contains(c.order, c.sources[file.Path]) {
			names = append(names, file.Path)
		}
	}
	if len(names) == 0 {
		return "There are no other files.\n"
	}
	return "Other files: " + listed(names, maxFileNames) + "\n"
}

// candidateMap names the best definitions that are not shown, a line to a file, unless the code shown is probably the right one.
func (c *composer) candidateMap() string {
	shownChance := 0.0
	unshown := map[string][]string{}
	for _, symbol := range c.ranking.Symbols {
		if file := c.sources[symbol.Path]; file != nil && symbol.Line < len(file.shown) && file.shown[symbol.Line] {
			shownChance += symbol.Score
		} else if symbol.Score >= minMappedSymbol && len(unshown[symbol.Path]) < maxMappedSymbols {
			unshown[symbol.Path] = append(unshown[symbol.Path], shortName(symbol.Name))
		}
	}
	var rows []string
	for _, file := range c.ranking.Files {
		if shownChance >= sureEnough || len(rows) == maxMappedFiles || file.Score < minMappedFile {
			break
		}
		if names := unshown[file.Path]; len(names) > 0 {
			rows = append(rows, file.Path+"::"+strings.Join(names, ", ")+"\n")
		} else if other := c.open(file.Path); other != nil && !slices.Contains(c.order, other) {
			rows = append(rows, c.summarised(file.Path)+"\n")
		}
	}
	if len(rows) == 0 {
		return ""
	}
	return "The place is unsure. Likeliest of what is not shown:\n" + strings.Join(rows, "")
}

// overview names the largest top folders and the files beside them.
func (c *composer) overview() string {
	counts := map[string]int{}
	var files []string
	for _, file := range c.snapshot.Files {
		switch top, _, inFolder := strings.Cut(file.Path, "/"); {
		case strings.HasPrefix(top, "."):
		case inFolder:
			counts[top+"/"]++
		default:
			files = append(files, top)
		}
	}
	folders := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var text string
	if len(folders) > 0 {
		text = "Folders: " + listed(folders, maxFolders) + "\n"
	}
	text += c.summaries(folders[:min(len(folders), maxFolders)])
	if len(files) > 0 {
		text += "Files: " + listed(files, maxFileNames) + "\n"
	}
	if len(c.snapshot.Files) == 0 {
		text = "The workspace has no files.\n"
	}
	return text
}
