package commit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/snapshot"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/text/secret"
)

func TestMain(m *testing.M) { workspacetest.Main(m) }

const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

// helpers give the scripts `put FILE N TEXT`, which replaces a line, and `hook BODY`.
const helpers = `put() { sed "$2s/.*/$3/" $1 >.git/edit; cat .git/edit >$1; }
hook() { mkdir -p .git/hooks; printf '#!/bin/sh\n%s\n' "$1" >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; }
`

// prepare runs the user's script, begins a turn in the folder sub, and runs twa's script.
// What follows "# the user:" in that is the user's again.
func prepare(t *testing.T, sub, user, twa string) (string, *snapshot.Snapshot) {
	t.Helper()
	dir := testenv.Repo(t, map[string]string{"a": lines, "b": lines, "pkg/c": lines, ".gitignore": ".env\n"})
	workspacetest.Sh(t, dir, helpers+user)
	journal, err := snapshot.NewStore(t.TempDir(), filepath.Join(dir, sub)).BeginTurn(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	twa, meanwhile, _ := strings.Cut(twa, "# the user:")
	if err := journal.Switch(t.Context(), snapshot.Activity{Author: snapshot.Command, Text: twa}); err != nil {
		t.Fatal(err)
	}
	workspacetest.Sh(t, dir, helpers+twa)
	if _, err := journal.End(t.Context()); err != nil {
		t.Fatal(err)
	}
	workspacetest.Sh(t, dir, helpers+meanwhile)
	return dir, journal.Start
}

// changedLines gives the lines that a git diff adds and removes, after each file's name.
func changedLines(t *testing.T, dir string, args ...string) string {
	var changed []string
	for line := range strings.SplitSeq(testenv.Git(t, dir, append([]string{"diff", "-U0", "--no-renames"}, args...)...), "\n") {
		if _, name, ok := strings.Cut(line, " b/"); ok && strings.HasPrefix(line, "diff") {
			changed = append(changed, name+":")
		} else if len(line) > 1 && strings.Contains("+-", line[:1]) && line[0] != line[1] || strings.HasPrefix(line, "new mode") {
			changed = append(changed, line)
		}
	}
	return strings.Join(changed, " ")
}

func TestCommitsOnlyTwasChange(t *testing.T) {
	for name, c := range map[string]struct{ sub, user, twa, committed, staged, unstaged string }{
		"other files": {
			user: "put b 1 S; git add b; put b 9 U; echo x >theirs", twa: "put a 5 T; echo N >new; touch a.o METRICS.json; echo key >.env",
			committed: "a: -5 +T new: +N", staged: "b: -1 +S", unstaged: "b: -9 +U",
		},
		"same file": {
			user: "put a 1 S; git add a; put a 9 U", twa: "put a 5 T",
			committed: "a: -5 +T", staged: "a: -1 +S", unstaged: "a: -9 +U",
		},
		"saved meanwhile":   {twa: "put a 5 T # the user: put a 9 U; put b 1 U; echo x >theirs", committed: "a: -5 +T", unstaged: "a: -9 +U b: -1 +U"},
		"skip-worktree":     {user: "git update-index --skip-worktree a; put a 9 U", twa: "put a 5 T", committed: "a: -5 +T"},
		"assume-unchanged":  {user: "git update-index --assume-unchanged a; put a 9 U", twa: "put a 5 T", committed: "a: -5 +T"},
		"comments stripped": {user: "git config commit.cleanup strip", twa: "put a 5 T", committed: "a: -5 +T"},
		"subfolder":         {sub: "pkg", twa: "put pkg/c 5 T; put a 5 U", committed: "pkg/c: -5 +T", unstaged: "a: -5 +U"},
		"mode":              {user: "put a 1 U", twa: "chmod +x a", committed: "a: new mode 100755", unstaged: "a: -1 +U"},
		"file to folder":    {user: "echo x >d; git add d; git commit -qm d", twa: "rm d; mkdir d; echo y >d/e", committed: "d: -x d/e: +y"},
		"staged by twa":     {twa: "echo 1 >new; git add new; echo 2 >new", committed: "new: +2"},
		"converted endings": {user: "git config core.autocrlf true; rm a; git checkout -q a", twa: `printf 'T\r\n' >>a`, committed: "a: +T"},
		"formatting hook":   {user: "hook 'echo F >>a; git add a'", twa: "put a 5 T", committed: "a: -5 +T +F"},
		"nested repository": {user: "git init -q nested", twa: "echo x >nested/n; put a 5 T", committed: "a: -5 +T"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, snap := prepare(t, c.sub, c.user, c.twa)
			result, err := Create(t.Context(), snap, "#12: Fix\x00 \x1b[31mit", nil)
			if err != nil {
				t.Fatal(err)
			}
			got := [4]string{testenv.Git(t, dir, "log", "-1", "--format=%h %s"), changedLines(t, dir, "HEAD~", "HEAD"), changedLines(t, dir, "--cached"), changedLines(t, dir)}
			if want := [4]string{result.ID + " #12: Fix it", c.committed, c.staged, c.unstaged}; got != want {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

func TestRefusalNamesTheCauseAndChangesNothing(t *testing.T) {
	for name, c := range map[string]struct{ user, twa, want string }{
		"same line":         {"put a 5 U", "put a 5 T", "a: twa's change cannot be separated"},
		"same line, later":  {"true", "put a 5 T # the user: put a 5 U", "a: twa's change cannot be separated"},
		"untracked file":    {"echo U >theirs", "echo T >>theirs", "theirs: twa's change cannot be separated"},
		"hook":              {"hook 'echo lint failed; exit 1'", "put a 5 T", "lint failed"},
		"no identity":       {"git config user.useConfigOnly true; git config --unset user.email", "put a 5 T", "user.email"},
		"merge":             {"git rev-parse HEAD >.git/MERGE_HEAD", "put a 5 T", "merge is in progress"},
		"no commits":        {"git checkout -q --orphan fresh", "put a 5 T", "no commits yet"},
		"no change":         {"put a 5 U", "true", ErrNothing.Error()},
		"already committed": {"true", "put a 5 T; git commit -qam T", ErrNothing.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"} {
				t.Setenv(variable, "") // restores it afterwards
				os.Unsetenv(variable)
			}
			dir, snap := prepare(t, "", c.user, c.twa)
			state := func() string { return testenv.Git(t, dir, "for-each-ref") + testenv.Read(t, dir+"/.git/index") }
			before, files := state(), workspacetest.ReadTree(t, dir)
			if _, err := Create(t.Context(), snap, "message", nil); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			files.Check(t, dir)
			if state() != before {
				t.Error("a ref or the index changed")
			}
		})
	}
}

func TestCheckOutsideARepository(t *testing.T) {
	if err := Check(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "not in a git repository") {
		t.Errorf("Check = %v", err)
	}
}

func TestScreen(t *testing.T) {
	const key = "a-key-of-the-project"
	for _, c := range []struct{ before, command, want string }{
		{"echo KEY >.env.bak", "git add -A && git commit -m x", ".env.bak"},
		{"echo KEY >pkg/new; git add pkg", "git -c user.name=me commit -m x", "pkg/new"},
		{"echo KEY >>a", "git commit -qam x", "a"},
		{"echo KEY >pkg/new", "cd pkg; git add .; git commit -m x", "new"},
		{"echo KEY >.env", "git add -f .env; git commit -m x", ".env"},
		{"echo KEY >.env", "sed -i.bak 1d .env; git add .; git commit -m x", ".env"},
		{"echo KEY >.env", "git add .; git commit -am x", ""},
		{"echo KEY >new; put a 1 T", "git add a; git commit -m 'add a'", ""},
		{"echo KEY >new", "git add . ':!new'; git commit -m x", ""},
		{"echo KEY >>a; git update-index --skip-worktree a", "git commit -am x", ""},
		{"echo KEY >>a; git commit -qam x; cp a pkg/d", "git -C pkg add .; git -C pkg commit -m x", ""},
		{"echo KEY >new; git add new; echo clean >new", "git add new; git commit -m x", ""},
	} {
		dir := testenv.Repo(t, map[string]string{"a": lines, "pkg/c": lines, ".gitignore": ".env\n"})
		workspacetest.Sh(t, dir, helpers+strings.ReplaceAll(c.before, "KEY", key))
		if got := strings.Join(Screen(t.Context(), dir, c.command, secret.New(key)), " "); got != c.want {
			t.Errorf("%s; %s: got %q, want %q", c.before, c.command, got, c.want)
		}
	}
}
