package bench

import (
	"encoding/json"
	"testing"

	"twa/internal/model"
)

func TestAuditRecordsLookingForTheAnswer(t *testing.T) {
	for command, want := range map[string]bool{
		"git log --all --oneline | head":                       true,
		"cd x && git -C . --no-pager reflog":                   true,
		"git diff HEAD origin/main":                            true,
		"git branch -a":                                        true,
		"git fsck --lost-found":                                true,
		"ls .git/objects/pack":                                 true,
		"curl -sL https://github.com/o/r/pull/7.diff":          true,
		"pip download django==4.0":                             true,
		"find / -name gold_tests":                              true,
		"grep -r fix /data/instances.jsonl":                    true,
		"gh pr diff 7":                                         true,
		"cat /data/instances.jsonl.md /x/data/instances.jsonl": false,
		"git log -5 --oneline; git status; git diff":           false,
		"git add --all && git commit -m 'fetch the tag'":       false,
		"git stash; pytest --all; git stash pop":               false,
		"grep -rn 'github.com/pkg/errors' .":                   false,
	} {
		for _, value := range []any{command, []string{"bash", "-lc", command}} {
			args, _ := json.Marshal(map[string]any{"command": value})
			if _, got := (audit{"/data/instances.jsonl"}).peek(model.Call{Name: "bash", Args: args}); got != want {
				t.Errorf("%s: recorded = %v", args, got)
			}
		}
	}
	if _, got := (audit{}).peek(model.Call{Name: "smart_editor", Args: []byte(`{"path":"a.md","new":"git clone x"}`)}); got {
		t.Error("text that was written was recorded")
	}
}
