package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

func TestTheLoopHearsFromALanguageServer(t *testing.T) {
	testenv.Program(t, "pyright-langserver")
	edit := func(old, with string) map[string]string {
		return map[string]string{"path": "b.py", "old": old, "new": with}
	}
	user, server := userOf(t,
		modeltest.Use("smart_editor", edit("size()", "size(UNIT, 2)")).And("smart_editor", edit("import size", "import size\nUNIT = 1")),
		modeltest.Use("smart_reader", map[string]string{"path": "b.py::size"}),
		modeltest.Say("Done."))
	testenv.Write(t, user.Config("config.yaml"), "language_server_wait: 3m\nsavings: {brief: false, gate: false}")
	user.Run(testenv.Repo(t, map[string]string{
		"a.py": "def size(unit=1):\n    return unit\n", "b.py": "from a import size\nsize()\n", "c.py": "def size():\n    return 0\n",
	}), "measure").Expect(0)

	// UNIT was undefined only between the two edits.
	if got := server.Requests()[1].Text(); !strings.Contains(got, "b.py:3: Expected 1 positional argument") || strings.Contains(got, "UNIT") {
		t.Errorf("after the edits: %s", got)
	}
	if got := server.Requests()[2].Last(); !strings.Contains(got, "return unit") || strings.Contains(got, "return 0") || strings.Contains(got, "New errors") {
		t.Errorf("after the read: %s", got)
	}
}

func TestALanguageServerStartsOnlyIfTheRunGoesOn(t *testing.T) {
	for wantStart, replies := range map[bool][]modeltest.Reply{
		false: {submitting(replacing("+", "*"))},
		true:  {replacing("+", "*"), modeltest.Say("Done.")},
	} {
		user, _ := userOf(t, replies...)
		testenv.Write(t, user.Config("config.yaml"), "language_server_wait: 3m\nlanguage_servers: {mine: {command: touch started, extensions: sh}}")
		dir := areaRepo(t)
		out := user.Run(dir, areaTask).Expect(0)
		_, err := os.Stat(filepath.Join(dir, "started"))
		if told := strings.Contains(out.Stdout+out.Stderr, "without the language server mine"); (err == nil) != wantStart || told != wantStart {
			t.Errorf("started: %v, told of its end: %v, want %v", err == nil, told, wantStart)
		}
	}
}
