// Package skills finds the prompts that users keep for other agents: skills, which
// the model reads when it needs one, and commands, which the user calls as /name.
// Either costs its text only when it is used.
package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/text/plain"
)

// The usual folders, below a repository or the home folder.
var (
	skillFolders   = []string{".agents/skills", ".claude/skills", ".codex/skills", ".cursor/skills", ".github/skills"}
	commandFolders = []string{".agents/commands", ".claude/commands", ".cursor/commands", ".codex/prompts", ".github/prompts"}
)

const (
	skillFile   = "SKILL.md"
	maxFileSize = 1 << 20
)

// Prompt is a skill or a command.
type Prompt struct {
	Name        string
	Description string // one line
	Hint        string // what its arguments are

	Path string // absolute, and free of links
	Text string // the whole file

	// InRepository says that it came with the workspace, so that nobody has vouched for it.
	InRepository bool

	body     string
	isSkill  bool
	forModel bool
}

// Library is the prompts that apply in a workspace.
type Library struct {
	Prompts []Prompt // sorted by name
	// Problems are for the user: files that were passed over, and why.
	Problems []string

	root string
}

// Find reads the prompts of the workspace at root, of the repository around it, and of the
// home folder. Of two with one name, the nearer counts.
func Find(root, home string) Library {
	l := Library{root: root}
	top := cmp.Or(git.Top(root), root)
	for _, base := range lists.Distinct([]string{root, top, home}) {
		confine := top
		if base == home {
			confine = ""
		}
		for _, folder := range skillFolders {
			entries, _ := os.ReadDir(filepath.Join(base, folder)) // most do not exist
			for _, entry := range entries {
				l.add(entry.Name(), filepath.Join(base, folder, entry.Name(), skillFile), confine)
			}
		}
		for _, folder := range commandFolders {
			l.addCommands(filepath.Join(base, folder), confine)
		}
	}
	slices.SortFunc(l.Prompts, func(a, b Prompt) int { return strings.Compare(a.Name, b.Name) })
	return l
}

// addCommands names the file git/push.md as git:push.
func (l *Library) addCommands(dir, confine string) {
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || confine != "" && !subpath.Within(resolved, confine) {
		return
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		if name, ok := strings.CutSuffix(path, ".md"); ok {
			l.add(strings.ReplaceAll(strings.TrimSuffix(name, ".prompt"), "/", ":"), filepath.Join(dir, path), confine)
		}
		return nil
	})
}

// add keeps a repository's link from sending a file outside confine to the model.
func (l *Library) add(name, path, confine string) {
	name = strings.Join(strings.Fields(plain.Text(name)), "-")
	resolved, err := filepath.EvalSymlinks(path)
	if _, taken := l.Named(name); err != nil || taken || confine != "" && !subpath.Within(resolved, confine) {
		return
	}
	text, err := read(resolved)
	if err != nil {
		l.Problems = append(l.Problems, fmt.Sprintf("/%s is left out: %v", name, err))
		return
	}
	fields, body := splitFrontMatter(plain.Text(text))
	first, _, _ := strings.Cut(body, "\n")
	isSkill := filepath.Base(path) == skillFile
	l.Prompts = append(l.Prompts, Prompt{
		Name: name, Description: cmp.Or(fields["description"], strings.TrimLeft(first, "# ")), Hint: fields["argument-hint"],
		Path: resolved, Text: text, InRepository: confine != "",
		body: body, isSkill: isSkill, forModel: isSkill && !strings.EqualFold(fields["disable-model-invocation"], "true"),
	})
}

func read(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", disk.Named(path, errors.New("is not a regular file"))
	}
	data, err := disk.ReadInput(path, maxFileSize)
	if err != nil {
		return "", err
	}
	return plain.Decode(path, data)
}

// splitFrontMatter returns each top-level value as one line. It is not a YAML parser,
// because these files often are not YAML: descriptions hold bare colons, and hints read "[a] [b]".
func splitFrontMatter(text string) (fields map[string]string, body string) {
	opening, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	head, body, closed := strings.Cut("\n"+rest, "\n---")
	if strings.TrimSpace(opening) != "---" || !closed {
		return nil, strings.TrimSpace(text)
	}
	fields = map[string]string{}
	var key string
	for line := range strings.Lines(head) {
		if name, value, ok := strings.Cut(line, ":"); ok && line[0] != ' ' && line[0] != '\t' {
			if key, line = name, value; strings.Trim(value, ">|+- \n") == "" { // the value is on the lines below
				line = ""
			}
		}
		fields[key] += line
	}
	for key, value := range fields {
		value = strings.Join(strings.Fields(value), " ")
		if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1 : len(value)-1]
		}
		fields[key] = value
	}
	return fields, strings.TrimSpace(body)
}

// Named returns the prompt of a name, in any case.
func (l Library) Named(name string) (Prompt, bool) {
	if i := slices.IndexFunc(l.Prompts, func(p Prompt) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return l.Prompts[i], true
	}
	return Prompt{}, false
}

// The listing is sent with every request, so descriptions share a budget, in characters.
const (
	listingBudget       = 3000
	longestDescription  = 300
	shortestDescription = 60
	maxListed           = listingBudget / shortestDescription
)

// Listing tells the model which skills there are, or is empty if there are none.
func (l Library) Listing() string {
	listed := lists.Keep(l.Prompts, func(p Prompt) bool { return p.forModel })
	if len(listed) == 0 {
		return ""
	}
	listed = listed[:min(len(listed), maxListed)]
	room := min(listingBudget/len(listed), longestDescription)
	var text strings.Builder
	text.WriteString("Skills; read one first if the task calls for it:\n")
	for _, p := range listed {
		description := []rune(p.Description)
		if len(description) > room {
			description = append(description[:room], '…')
		}
		fmt.Fprintf(&text, "%s: %s\n", l.shortPath(p.Path), string(description))
	}
	return text.String()
}

func (l Library) shortPath(path string) string {
	if name, inside := subpath.Rel(l.root, path); inside {
		return name
	}
	return path
}
