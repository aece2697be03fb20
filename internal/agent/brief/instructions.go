package brief

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/text/distill"
	"twa/internal/text/plain"
	"twa/internal/text/secret"
)

const (
	// allInstructionTokens bounds all that a conversation gets. It is far more than rules come to.
	allInstructionTokens = 20_000
	maxInstructionSize   = 1 << 20
)

// instructionFiles are the names tried in a folder. The first that has text is used.
var instructionFiles = []string{"AGENTS.md", "CLAUDE.md"}

// Instructions hands one conversation the AGENTS.md files that apply to it,
// each once. It is safe for concurrent use.
type Instructions struct {
	configDir string
	// root is the workspace, and top the repository around it, or else root.
	root, top string
	notice    func(string)

	mu sync.Mutex
	given
	// opened is what the system prompt holds, which no compaction removes.
	opened *given
}

// given is what a conversation has had.
type given struct {
	visited map[string]bool
	texts   []string
	left    int
}

func (g given) clone() given { return given{maps.Clone(g.visited), slices.Clone(g.texts), g.left} }

// NewInstructions returns the instructions of the user's config folder and of the workspace at root.
// notice is told, in words for the user, of a file that is refused.
func NewInstructions(configDir, root string, notice func(string)) *Instructions {
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	return &Instructions{
		configDir: configDir, root: root, top: repositoryOf(root), notice: notice,
		given: given{visited: map[string]bool{}, left: allInstructionTokens},
	}
}

// Within lowers the budget, before any is spent, to an eighth of a model's window, if that is known.
func (in *Instructions) Within(window int) *Instructions {
	if window > 0 {
		in.left = min(in.left, window/8)
	}
	return in
}

// repositoryOf passes over a repository at /, which would hold every file of the machine.
func repositoryOf(root string) string {
	if top := git.Top(root); top != "" && top != "/" {
		return top
	}
	return root
}

// Opening returns the user's instructions, then those from the top of the repository down to the workspace.
func (in *Instructions) Opening() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	var user string
	if in.configDir != "" {
		user = in.ofFolder(in.configDir, true)
	}
	text := user + in.downTo(in.root)
	in.opened = new(in.clone())
	return text
}

// Forget has all that came after the Opening given again.
func (in *Instructions) Forget() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.opened != nil {
		in.given = in.opened.clone()
	}
}

// Entering returns the instructions, not yet given, of the folders that lead to
// a file or folder. path is absolute or relative to the workspace, and need not exist.
func (in *Instructions) Entering(path string) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !filepath.IsAbs(path) {
		path = filepath.Join(in.root, path)
	}
	if path = filepath.Clean(path); !subpath.Within(path, in.root) {
		return ""
	}
	return in.downTo(path)
}

func (in *Instructions) downTo(path string) string {
	if in.visited[path] {
		return ""
	}
	in.visited[path] = true
	var above string
	if path != in.top && path != filepath.Dir(path) {
		above = in.downTo(filepath.Dir(path))
	}
	return above + in.ofFolder(path, false)
}

func (in *Instructions) ofFolder(dir string, isUsers bool) string {
	for _, name := range instructionFiles {
		file := instructionFile{path: filepath.Join(dir, name), isUsers: isUsers}
		if text := in.read(file); text != "" {
			return in.give(file, text)
		}
	}
	return ""
}

// instructionFile is a file of the repository's, or one of the user's own, which may be anywhere.
type instructionFile struct {
	path    string
	isUsers bool
	depth   int // of the imports that led to it
}

func (in *Instructions) nameOf(file instructionFile) string {
	if file.isUsers {
		return "the user's " + filepath.Base(file.path)
	}
	name, _ := filepath.Rel(in.root, file.path) // both are absolute
	return filepath.ToSlash(name)
}

// give words a file's text and then the files that it imports, unless the conversation has had that text.
func (in *Instructions) give(file instructionFile, text string) string {
	if text == "" || slices.Contains(in.texts, text) {
		return ""
	}
	in.texts = append(in.texts, text)
	worded := fmt.Sprintf("<instructions from=%q>\n%s</instructions>\n", in.nameOf(file), in.withinBudget(file, text))
	for _, imported := range in.importsOf(file, text) {
		worded += in.give(imported, in.read(imported))
	}
	return worded
}

// read returns "" for anything but a text that may be sent, and tells the user of a file that is refused.
func (in *Instructions) read(file instructionFile) string {
	path, err := filepath.EvalSymlinks(file.path)
	if err != nil || !isFile(path) {
		return ""
	}
	var text string
	// A link or an import in a cloned repository must not send a file from outside it to the model.
	switch name := in.nameOf(file); {
	case !file.isUsers && !subpath.Within(path, in.top):
		err = fmt.Errorf("%s: it is outside the repository", name)
	case !file.isUsers && (secret.IsFile(path) || subpath.Within(path, filepath.Join(in.top, ".git"))):
		err = fmt.Errorf("%s: it may hold secrets", name)
	default:
		text, err = readInstructions(name, path)
	}
	if err != nil {
		in.notice("The model does not get the instructions in " + err.Error())
	}
	return text
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func readInstructions(name, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", disk.Named(name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxInstructionSize))
	if err != nil {
		return "", disk.Named(name, err)
	}
	text, err := plain.Decode(name, data)
	return strings.TrimRight(plain.Text(text), " \t\n"), err
}

// withinBudget returns the whole lines of text that fit, and tells the model and the user if some do not.
func (in *Instructions) withinBudget(file instructionFile, text string) string {
	if !file.isUsers { // the model cannot open those
		text = foldDescription(text)
	}
	lines := strings.Split(text, "\n")
	var kept strings.Builder
	for i, line := range lines {
		cost := distill.Tokens(line + "\n")
		if cost > in.left {
			kept.WriteString("[... the rest does not fit, and may hold rules: read it]\n")
			in.notice(fmt.Sprintf("The instructions are too long: the model does not get the last %d lines of %s.", len(lines)-i, in.nameOf(file)))
			break
		}
		in.left -= cost
		kept.WriteString(line + "\n")
	}
	return kept.String()
}
