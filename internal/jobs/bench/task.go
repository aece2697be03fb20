// Package bench runs agents on graded tasks and keeps the results. It knows no
// kind of task: the packages below it supply those.
package bench

import (
	"context"
	"fmt"
	"io"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
)

// Task is a problem that a patch can solve. Its methods may run concurrently.
// An error from any of them is the environment's fault, never the agent's.
type Task interface {
	// ID names the task. It is safe as the name of a file.
	ID() string
	// Statement is the text that the agent is given.
	Statement() string
	// Check finds out, before anything is paid for, whether the tests can run here.
	Check(ctx context.Context) error
	// Prepare makes a workspace with no hidden test and no trace of the fix. The caller removes it.
	Prepare(ctx context.Context) (isolate.Place, error)
	// Reference returns the known fix as a patch, or "" if there is none.
	Reference(ctx context.Context) (string, error)
	// Grade runs the hidden tests on a clean copy with the patch applied.
	Grade(ctx context.Context, patch string, output io.Writer) (Grade, error)
}

// Grade is the hidden tests' judgement of a patch.
type Grade struct {
	Passed      bool     `json:"tests_passed"`
	PassedCount int      `json:"tests_passed_count"`
	Total       int      `json:"tests_total"`
	Failures    []string `json:"failed_tests,omitempty"`
	// Problem says why tests did not run to their end, if the patch may be to blame.
	Problem string `json:"grading_problem,omitempty"`
}

// RequirePass grades a patch that is known to be right. An error begins with subject.
func RequirePass(ctx context.Context, task Task, patch, subject string) error {
	var output jobs.Tail
	grade, err := task.Grade(ctx, patch, &output)
	switch {
	case err != nil || grade.Passed:
		return err
	case grade.Problem != "":
		return fmt.Errorf("%s, %s", subject, grade.Problem)
	}
	return fmt.Errorf("%s, %d of %d tests do not pass, such as %s: %s", subject, len(grade.Failures), grade.Total, grade.Failures[0], output.Cause())
}

// EndPatch gives a patch back the last newline, which editors and exports strip and git demands.
func EndPatch(patch string) string {
	if patch == "" || strings.HasSuffix(patch, "\n") {
		return patch
	}
	return patch + "\n"
}

// Matches reports whether id contains one of the filters. No filter keeps all.
func Matches(id string, filters []string) bool {
	return len(filters) == 0 || lists.AnyIn(id, filters)
}

// CheckName refuses a name that cannot be a folder of the results.
func CheckName(name string) error {
	if name == "" || len(name) > 200 || name[0] == '.' || strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r < ' ' }) {
		return fmt.Errorf("%q cannot name a folder", name)
	}
	return nil
}
