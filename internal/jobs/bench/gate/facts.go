package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/verify/testlog"
)

// This file finds out, by the grader's means alone, what the gate's verdicts are scored against.

// checkRuns requires that the tests which the reference fix mends pass with it here.
func (c *checkout) checkRuns(ctx context.Context) error {
	in := c.task.Instance()
	if in.Patch == "" {
		return nil
	}
	if err := c.load(ctx, in.Patch, in.TestPatch); err != nil {
		return err
	}
	log, _, err := c.tests(ctx, c.task.TestFiles())
	if failing := c.task.Unmended(log); err == nil && len(failing) > 0 {
		return fmt.Errorf("the instance does not run here: %s does not pass with the reference fix", failing[0])
	}
	return err
}

// broken returns those of the instance's old tests that pass in base, and not with the patch.
func (c *checkout) broken(ctx context.Context, patch string, base func() (testlog.Log, error)) (names []string, err error) {
	after, ok, err := c.oldTests(ctx, patch, c.task.TestFiles())
	if err != nil || ok {
		return nil, err
	}
	before, err := base()
	for _, id := range before.With(testlog.Passed) {
		if status := after.Status(id); status == testlog.Failed || status == testlog.Absent {
			names = append(names, id.String())
		}
	}
	return names, err
}

// unexplained returns the gate's failures but for the old tests that the reference fix fails, edits or removes too.
func (c *checkout) unexplained(ctx context.Context, failures []string) ([]string, error) {
	in := c.task.Instance()
	var files []string
	for _, failure := range failures {
		if file, _, _ := strings.Cut(failure, "::"); filepath.IsLocal(file) {
			files = append(files, file)
		}
	}
	log, _, err := c.oldTests(ctx, in.Patch, files)
	if err != nil {
		return nil, err
	}
	failing, before := log.With(testlog.Failed), map[string]string{}
	for _, failure := range failures {
		before[failure] = c.source(failure)
	}
	err = c.load(ctx, in.Patch, in.TestPatch)
	return lists.Keep(failures, func(failure string) bool {
		edited := before[failure] != "" && before[failure] != c.source(failure)
		return !edited && !slices.ContainsFunc(failing, func(id testlog.ID) bool { return names(failure, id) })
	}), err
}

// names reports whether the gate's file::Class::test is a test of the grader's log, which may say "test (module.Class)".
func names(failure string, id testlog.ID) bool {
	file, test, _ := strings.Cut(failure, "::")
	class, method, _ := strings.Cut(test, "::")
	return id.Name == failure || id == testlog.ID{Suite: file, Name: test} ||
		strings.HasPrefix(id.Name, method+" (") && strings.HasSuffix(id.Suite, "."+class)
}

// source returns the text of the Python test file::Class::test[case], or "" if there is none.
func (c *checkout) source(test string) string {
	test, _, _ = strings.Cut(test, "[")
	parts := strings.Split(test, "::")
	data, _ := os.ReadFile(filepath.Join(c.Dir, parts[0]))
	text := string(data)
	for _, name := range parts[1:] {
		text = definition(text, name)
	}
	return text
}

// definition returns a Python class or function, from its first line to the last that is indented under it.
func definition(text, name string) string {
	var found strings.Builder
	depth := -1
	for line := range strings.Lines(text) {
		code := strings.TrimLeft(line, " \t")
		indent, start := len(line)-len(code), strings.TrimPrefix(code, "async ")
		if depth < 0 && slices.ContainsFunc([]string{"def " + name + "(", "class " + name + "(", "class " + name + ":"},
			func(head string) bool { return strings.HasPrefix(start, head) }) {
			depth = indent
		} else if depth < 0 || strings.TrimSpace(code) == "" {
			continue
		} else if indent <= depth && code[0] != ')' {
			break
		}
		found.WriteString(line)
	}
	return found.String()
}
