package folder

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/jobs"
)

var (
	// missingModule matches what Python, Node.js and Go say, up to the first part of the name.
	missingModule = lazy.Regexp(`(?:No module named '|Cannot find (?:module|package) '|no required module provides package |` +
		`go\.mod requires )([\w@-]+).*`)
	unreadableGoldTest = lazy.Regexp(`File "[^"]*/(` + goldTests + `/[^"]*)", line (\d+)\n(?:E .*\n){0,3}E +((?:Syntax|Indentation)Error.*)`)
)

// diagnose blames the environment for a failure of the gold tests that no fix
// could avoid. A patch can cause any output, so the untouched task must fail likewise.
func (t *Task) diagnose(ctx context.Context, output string) error {
	if t.environmentFault(ctx, output) == "" {
		return nil
	}
	var untouched jobs.Tail
	if _, err := t.atStart(ctx, goldTests, &untouched); err != nil {
		return err
	}
	if environmentFault := t.environmentFault(ctx, untouched.String()); environmentFault != "" {
		return fmt.Errorf("the tests cannot run here, even without the patch: %s", environmentFault)
	}
	return nil
}

// environmentFault returns what the gold tests' output shows to be wrong beyond the task's own code.
func (t *Task) environmentFault(ctx context.Context, output string) string {
	if found := unreadableGoldTest().FindStringSubmatch(output); found != nil {
		return fmt.Sprintf("%s:%s: %s", found[1], found[2], found[3])
	}
	missing := missingModule().FindStringSubmatch(output)
	switch {
	case missing == nil || t.provides(missing[1]):
		return ""
	case t.goldTestsName(missing[1]) || !t.hasVisibleTests():
		return missing[0]
	}
	// If the project runs without the module, importing it may be the very bug.
	if visible, err := t.atStart(ctx, visibleTests, io.Discard); err == nil && visible.PassedCount > 0 {
		return ""
	}
	return missing[0]
}

// provides reports whether a module is the task's own: one that it has somewhere, or asks for.
func (t *Task) provides(module string) bool {
	names, _ := fileNames(t.files, ".") // Prepare has reported what cannot be listed
	return strings.Contains(t.statement, module+".py") || slices.ContainsFunc(names, func(name string) bool {
		return strings.TrimSuffix(path.Base(name), path.Ext(name)) == module
	})
}

func (t *Task) goldTestsName(module string) bool {
	names, _ := fileNames(t.files, goldTests) // they were listed when the task was read
	return slices.ContainsFunc(names, func(name string) bool {
		text, _ := fs.ReadFile(t.files, name) // a folder has none
		return strings.Contains(string(text), module)
	})
}
