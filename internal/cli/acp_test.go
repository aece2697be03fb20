package cli

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

func TestAnIndependentEditorClient(t *testing.T) {
	t.Parallel()
	python := testenv.Program(t, "python3")
	if exec.Command(python, "-c", "import acp.schema").Run() != nil {
		testenv.Skip(t, "needs PyPI's agent-client-protocol")
	}
	edit := modeltest.Use("smart_editor", map[string]string{"path": "area.py", "old": "w + h", "new": "w * h"})
	edit.Text = "Mending it."
	user, server := userOf(t,
		edit.And("bash", map[string]string{"command": "touch refused"}), running("touch allowed"), running("touch allowed"), modeltest.Say("Done."),
		modeltest.Reply{Text: "Thinking it over. ", Stall: true},
		modeltest.Reply{Status: 400, Error: "no such thing"},
		running("touch planned"), modeltest.Say("Only a plan."))
	dir := testenv.Repo(t, map[string]string{"area.py": "w + h\n", "notes.txt": "a note\n", ".claude/commands/ship.md": "Ship it"})

	testenv.Git(t, dir, "config", "user.name", "t")
	testenv.Git(t, dir, "config", "user.email", "t@example.invalid")

	twa := user.Command(dir)
	client := exec.CommandContext(t.Context(), python, "testdata/acp_client.py", dir, base64.StdEncoding.EncodeToString([]byte(pngOf(t, 9, 9))), twa.Path)
	client.Env = twa.Env
	out, err := client.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}

	live, loaded, _ := strings.Cut(string(out), "restarted")
	wantIn(t, live, `"currentModeId":"confirm"`, `"name":"ship"`, `"text":"Mendi"`, `"oldText":"w + h\n","newText":"w * h\n"`,
		`"title":"Run touch refused"`, `"status":"failed"`, `"currency":"USD"`,
		`ended {"stopReason":"end_turn"}`, `ended {"stopReason":"cancelled"}`, "no such thing", `"nowhere" is no commit`, "Committed ", "not Traceback")
	wantIn(t, loaded, `"title":"make area multiply; see @notes.txt draft.txt:1-2"`, "user_message_chunk", `-w + h\n+w * h`, `"text":"Done."`,
		`"currentModeId":"plan"`, "plan mode allows only lookups", `ended {"stopReason":"end_turn"}`, "not permission", "not Traceback")
	first := server.Requests()[0]
	wantIn(t, first.Text(), "a note", "<attached from=\"draft.txt:1-2\">\nnot yet saved")
	if len(widthsSent(t, first)) != 1 || strings.Count(live, "permission {") != 3 {
		t.Errorf("sent %d images, and asked:\n%s", len(widthsSent(t, first)), live)
	}
	for name, want := range map[string]bool{"allowed": true, "refused": false, "planned": false} {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
