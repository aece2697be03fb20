package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/workspace/workspacetest"
)

func TestARunThatWasUndoneIsNotExportedAsVerified(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, submitting(replacing("+", "*")))
	dir := areaRepo(t)
	user.Run(dir, areaTask, "--verify", "grep -qF '*' shapes.sh").Expect(0)
	if user.Run(dir, "export", "--verified").Stdout == "" {
		t.Fatal("the run was not exported")
	}
	user.Run(dir, "undo").Expect(0)
	if got := user.Run(dir, "export", "--verified").Stdout; got != "" {
		t.Errorf("exported %q", got)
	}
}

func TestUndoAfterACommitHookHasReformatted(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, submitting(replacing("+", "*")))
	dir := areaRepo(t)
	start := testenv.Read(t, filepath.Join(dir, "shapes.sh"))
	workspacetest.Sh(t, dir, `mkdir -p .git/hooks; cd .git/hooks; printf '#!/bin/sh\necho "# tidy" >>shapes.sh; git add shapes.sh' >pre-commit; chmod +x pre-commit`)
	user.Run(dir, areaTask, "--commit").Expect(0, "Commit")
	user.Run(dir, "undo").Expect(0, "shapes.sh restored")
	if got := testenv.Read(t, filepath.Join(dir, "shapes.sh")); got != start {
		t.Errorf("undo left %q", got)
	}
}

func TestAConflictLeadsToTheEarlierVersion(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, submitting(replacing("+", "*")))
	dir := areaRepo(t)
	start := testenv.Read(t, filepath.Join(dir, "shapes.sh"))
	user.Run(dir, areaTask).Expect(0)
	workspacetest.Sh(t, dir, "echo '# mine' >>shapes.sh")
	user.Run(dir, "undo").Expect(1, "--versions")
	list := user.Run(dir, "undo", "--versions", "./shapes.sh").Expect(0, "twa's editor").Stdout
	if first := regexp.MustCompile(`you +(/.*)`).FindStringSubmatch(list); first == nil || testenv.Read(t, strings.TrimSpace(first[1])) != start {
		t.Errorf("the versions are:\n%s", list)
	}
	user.Run(dir, "undo", "--versions", "notes.txt").Expect(1, "has not changed")
}

func TestTheResultsAreWrittenBeforeASlowCommit(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, submitting(replacing("+", "*")))
	dir := areaRepo(t)
	// The hook sees what a kill after the log's end would leave.
	workspacetest.Sh(t, dir, `mkdir -p .git/hooks; cd .git/hooks
		printf '#!/bin/sh\ncp METRICS.json .git/seen' >pre-commit; chmod +x pre-commit`)
	user.Run(dir, areaTask, "--commit").Expect(0)
	if got := testenv.Read(t, filepath.Join(dir, ".git", "seen")); !strings.Contains(got, "submitted") {
		t.Errorf("the metrics are %s", got)
	}
}
