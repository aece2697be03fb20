package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

const pricing = `def total(items, tax):
    """Adds the tax."""
    net = 0
    for item in items:
        if item.free:
            continue
        net += item.price
    return net * (1 + tax)


def untouched():
    one = 1
    return one + 41


def old_name():
    return 0
`

func finding(severity, message string) modeltest.Reply {
	return modeltest.Use("report", map[string]any{"findings": []map[string]any{
		{"file": "price.py", "line": 2, "severity": "nit", "message": "A nit."},
		{"file": "./price.py", "line": "8", "severity": severity, "message": message},
	}})
}

var noFindings = modeltest.Use("report", `{"findings": []}`)

func changedShop(t *testing.T) string {
	dir := testenv.Repo(t, map[string]string{
		"price.py": pricing, "shop.py": "def checkout(cart):\n    return total(cart, 0.2) + old_name()\n", "AGENTS.md": "Money is in cents.",
	})
	testenv.Write(t, filepath.Join(dir, "price.py"), strings.NewReplacer("1 + tax", "1 - tax", "old_name", "new_name").Replace(pricing))
	return dir
}

func TestAReviewTakesOneCallAndLeavesNothing(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, finding("blocking", "The tax is\nsubtracted."), finding("warning", "Hm."))
	dir := changedShop(t)
	for name, text := range map[string]string{"new.txt": "fresh\n", ".env": "PIN=private\n", "logo.bin": "\x00\x01"} {
		testenv.Write(t, filepath.Join(dir, name), text)
	}
	before := testenv.Git(t, dir, "status", "--porcelain", "--ignored")

	const want = "price.py:8: blocking: The tax is subtracted.\nprice.py:2: nit: A nit.\n! Not reviewed: .env (it may hold secrets), logo.bin (binary).\n"
	if got := user.Run(dir, "review").Expect(exit.Unverified).Stdout; got != want {
		t.Errorf("printed %q", got)
	}
	jsonHas(t, user.Run(dir, "review", "--json").Expect(0).Stdout, map[string]string{
		"findings.0.file": "price.py", "findings.0.line": "8", "findings.0.severity": "warning", "complete": "true", "llm_calls": "1",
	})

	first := server.Requests()[0]
	testenv.Golden(t, "review.txt", first.System+"\n---\n"+first.Get("tools.#.function.name").Raw+"\n---\n"+first.Last()+"\n")
	if after := testenv.Git(t, dir, "status", "--porcelain", "--ignored"); after != before {
		t.Errorf("the workspace is now:\n%s", after)
	}
	user.Run(dir, "--continue").Expect(exit.Usage, "no run to continue")
}

func TestAReviewThatDoesNotFinishNeverPasses(t *testing.T) {
	t.Parallel()
	user, server := userOf(t,
		modeltest.Say("This is broken."), running("touch ran"), finding("critical", "Bad."), finding("blocking", "Bad."),
		modeltest.Say("Fine."), modeltest.Reply{Status: 400, Error: "no such thing"})
	dir := changedShop(t)
	user.Run(dir, "review").Expect(exit.Unverified, "blocking: Bad.")
	wantIn(t, server.Requests()[3].Text(), "Call report", `No tool is named "bash"`, "finding 2 needs")
	wantIn(t, user.Run(dir, "review", "--max-steps", "1").Expect(exit.Stopped, "not complete").Stdout, "not No findings")
	jsonHas(t, user.Run(dir, "review", "--json").Expect(exit.Error, "no such thing").Stdout, map[string]string{"complete": "false"})
}

func TestReviewingNothingNeedsNoKey(t *testing.T) {
	t.Parallel()
	user, dir := clitest.NewUser(t), areaRepo(t)
	user.Run(dir, "review").Expect(0, "no change to review")
	jsonHas(t, user.Run(dir, "review", "--json").Expect(0).Stdout, map[string]string{"findings": "[]", "complete": "true"})
	user.Run(dir, "review", "nowhere").Expect(exit.Usage, `"nowhere" is no commit`)
	user.Run(testenv.Dir(t, nil), "review").Expect(exit.Usage, "no git repository")
}

func TestAReviewGuardsACommitAndABranch(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, finding("blocking", "No."), noFindings, noFindings)
	dir := changedShop(t)
	testenv.Git(t, dir, "checkout", "-qb", "topic")
	testenv.Write(t, filepath.Join(dir, "draft.txt"), "not staged\n")
	twa := user.Command(dir)
	if err := os.WriteFile(filepath.Join(dir, ".git/hooks/pre-commit"), []byte("#!/bin/sh\nexec '"+twa.Path+"' review --staged\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, passes := range []bool{false, true} {
		commit := exec.CommandContext(t.Context(), "git", "commit", "-qam", "change")
		commit.Dir, commit.Env = dir, twa.Env
		if out, err := commit.CombinedOutput(); (err == nil) != passes {
			t.Fatalf("git commit: %v\n%s", err, out)
		}
	}
	user.Run(dir, "review", "main").Expect(0, "No findings.")
	wantIn(t, server.Requests()[0].Last(), "8+    return net * (1 - tax)", "not draft.txt")
	wantIn(t, server.Requests()[2].Last(), "8+    return net * (1 - tax)", "draft.txt")
}

func TestALargeChangeIsReviewedWholeInParts(t *testing.T) {
	t.Parallel()
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return noFindings })
	user, dir := clitest.NewUser(t, server.Env(modeltest.Completions)...), areaRepo(t)
	testenv.Write(t, user.Config("config.yaml"), "llm_params: {max_input_tokens: 9000}\n")
	write := func(lines int) {
		var text strings.Builder
		for n := range lines {
			fmt.Fprintf(&text, "entry %d of the list\n", n+1)
		}
		testenv.Write(t, filepath.Join(dir, "list.txt"), text.String())
	}
	write(900)
	user.Run(dir, "review").Expect(0, "No findings.")
	var sent string
	for _, request := range server.Requests() {
		sent += request.Last() + "\n"
	}
	if calls := len(server.Requests()); calls < 2 || strings.Count(sent, "+entry ") != 900 {
		t.Errorf("%d calls had %d lines", calls, strings.Count(sent, "+entry "))
	}
	write(9000)
	user.Run(dir, "review").Expect(exit.Error, "the change is over")
}

func TestAReviewPaysOnlyForWhatIsNew(t *testing.T) {
	t.Parallel()
	book := func(source, output string) string {
		return `{"cells": [{"cell_type": "code",` + "\n" + `"outputs": [{"text": "` + output + `"}],` + "\n" +
			`"source": [` + "\n" + `"a = 1\n",` + "\n" + `"` + source + `"` + "\n]}]}"
	}
	user, server := userOf(t, noFindings)
	dir := testenv.Repo(t, map[string]string{"price.py": pricing, "study.ipynb": book("b = 2", "plot-1"), "dos.txt": "one\n"})
	testenv.Write(t, filepath.Join(dir, "dos.txt"), "one\r\n")
	user.Run(dir, "review").Expect(0, "no change to review")

	testenv.Git(t, dir, "rm", "-q", "price.py")
	testenv.Write(t, filepath.Join(dir, "cost.py"), strings.Replace(pricing, "1 + tax", "1 - tax", 1))
	testenv.Write(t, filepath.Join(dir, "study.ipynb"), book("b = 3", "plot-2"))
	user.Run(dir, "review").Expect(0, "No findings.")
	wantIn(t, server.Requests()[0].Last(), "price.py is moved to cost.py.", "-    return net * (1 + tax)\n8+    return net * (1 - tax)",
		"not one + 41", " a = 1\n-b = 2\n5+b = 3", "not plot-")
}

func TestWhatAReviewCanCompare(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, noFindings, noFindings)
	fresh := testenv.Dir(t, map[string]string{"first.txt": "first\n"})
	testenv.Git(t, fresh, "init", "-q")
	user.Run(fresh, "review").Expect(0, "No findings.")
	wantIn(t, server.Requests()[0].Last(), "1+first")

	dir := changedShop(t)
	testenv.Git(t, dir, "checkout", "-qb", "topic")
	testenv.Git(t, dir, "commit", "-qam", "change")
	testenv.Git(t, dir, "checkout", "-q", "main")
	testenv.Write(t, filepath.Join(dir, "price.py"), "uncommitted\n")
	user.Run(dir, "review", "main...topic").Expect(0, "No findings.")
	wantIn(t, server.Requests()[1].Last(), "8+    return net * (1 - tax)", "not uncommitted")

	testenv.Git(t, dir, "commit", "-qam", "clash")
	testenv.Git(t, dir, "read-tree", "-m", "main~", "main", "topic")
	user.Run(dir, "review", "--staged").Expect(exit.Usage, "price.py has a conflict")
}

func TestAReviewRunsNoFilterOfTheRepositorys(t *testing.T) {
	t.Parallel()
	user, _ := userOf(t, noFindings)
	dir := changedShop(t)
	testenv.Write(t, filepath.Join(dir, ".gitattributes"), "*.py filter=own\n")
	testenv.Git(t, dir, "config", "filter.own.clean", "touch ran; cat")
	testenv.Git(t, dir, "config", "filter.own.required", "true")
	user.Run(dir, "review").Expect(0, "Not reviewed: price.py (too large or unreadable).")
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("the filter ran")
	}
}

func TestADeletedFileThatAgentsMustIgnoreIsNotSent(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("No idea."))
	dir := testenv.Repo(t, map[string]string{"data/.cursorignore": "people.csv\n", "data/people.csv": "private-row\n"})
	testenv.Git(t, dir, "rm", "-q", "data/people.csv")
	user.Run(dir, "review").Expect(0, "data/people.csv (an ignore file for agents lists it)")
	user.Run(dir, "fix", "--max-steps", "1", "--", "false")
	wantIn(t, server.Requests()[0].Text(), "Make `false` pass", "not private-row")
}
