package scratch

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
)

// Redirect makes each path into the workspace, in a command or a variable, lead into the copy.
func (t *Tree) Redirect(text string) string {
	if !strings.Contains(text, t.plan.root) {
		return text
	}
	return t.redirect(text, t.plan.root)
}

func (t *Tree) redirect(text string, folders ...string) string {
	var out strings.Builder
	done := 0
	for _, at := range mentionsOf(folders...).FindAllStringSubmatchIndex(text, -1) {
		if start, isLongerName := at[2], at[4] < at[5]; !isLongerName {
			out.WriteString(text[done:start] + t.prefix)
			done = start
		}
	}
	return out.String() + text[done:]
}

// mentionsOf captures a path within one of the folders, and any letter after it, which makes it another name.
func mentionsOf(folders ...string) *regexp.Regexp {
	var quoted []string
	for _, folder := range folders {
		quoted = append(quoted, regexp.QuoteMeta(folder))
	}
	return regexp.MustCompile(`(?:^|[^\w.}/-]|:/+|\s-[A-Za-z])((?:` + strings.Join(quoted, "|") + `)(?:/[\w./+-]*)?)([\w.-]?)`)
}

// Adopt is Redirect for a command that may use temporary files too. The copy
// gets its own of those that the command names, such as a script written earlier.
func (t *Tree) Adopt(ctx context.Context, command string) (string, error) {
	temporary := []string{"/tmp", disk.WithoutLinks(os.TempDir())}
	for _, dir := range temporary {
		if err := os.MkdirAll(t.prefix+dir, 0o700); err != nil {
			return "", err
		}
	}
	for _, m := range mentionsOf(temporary...).FindAllStringSubmatch(command, -1) {
		if name := filepath.Clean(m[1]); subpath.WithinAny(name, temporary) && !exists(t.prefix+name) && !subpath.Within(name, t.plan.root) {
			if err := t.adopt(ctx, name, append(temporary, t.plan.root)); err != nil {
				return "", err
			}
		}
	}
	return t.redirect(command, append(temporary, t.plan.root)...), nil
}

func (t *Tree) adopt(ctx context.Context, name string, redirected []string) error {
	const maxScript = 1 << 20
	to := t.prefix + name
	if parent := disk.ExistingParent(to); disk.WithoutLinks(parent) != parent || !exists(filepath.Dir(name)) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if state, err := disk.Load(name, maxScript); err == nil && state.Exists && !state.IsLink() && !state.IsBinary() {
		state.Data = t.redirect(state.Data, redirected...)
		return disk.WriteNew(to, state)
	} else if !isFolder(name) && exists(name) {
		return os.Symlink(name, to) // an interpreter must start from where it is installed
	} else if !isFolder(name) {
		return nil
	}
	folder := &Plan{root: name, Options: Options{Protected: true, Settings: t.plan.Settings}}
	if err := folder.addTree(ctx, entry{path: name, from: name}); err != nil {
		return err
	}
	for _, e := range folder.entries {
		if err := t.place(e); err != nil {
			return err
		}
	}
	return nil
}

// Relative returns a command's output with the copy's paths as the user knows them.
func (t *Tree) Relative(output string) string {
	return strings.NewReplacer(t.Root+"/", "", t.prefix, "").Replace(output)
}
