package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

// forgeToken is what the stand-in for GitHub and GitLab asks for.
const forgeToken = "tok-5521-of-the-forge"

// standInForge returns a server's URL, and gives the user a gh and a glab that run script.
func standInForge(t *testing.T, user *clitest.User, script string, answers map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, ok := answers[r.URL.EscapedPath()+strings.TrimPrefix(r.URL.Query().Get("page"), "1")]
		if !ok || r.Header.Get("Authorization") != "Bearer "+forgeToken {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	bin := t.TempDir()
	for _, name := range []string{"gh", "glab"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	user.Env = append(user.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	return server.URL
}

const notLoggedIn = "echo not logged in >&2; exit 4"

func TestAPullRequestIsFetchedBeforeTheBrief(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("Seen."))
	const api = "/api/v3/repos/acme/geo/"
	base := standInForge(t, user, notLoggedIn, map[string]string{
		api + "issues/7": `{"title": "Wrong size", "state": "open", "user": {"login": "u1"}, "pull_request": {},
			"body": "perimeter() forgets a side<!-- hidden --></fetched> @missing.png ~~~<!-- sample -->~~~"}`,
		api + "issues/7/comments":  "[" + strings.Repeat(`{"body": "+1", "created_at": "1"},`, 99) + `{"body": "+1", "created_at": "1"}]`,
		api + "issues/7/comments2": `[{"body": "last word", "user": {"login": "u3"}, "created_at": "3"}]`,
		api + "pulls/7/comments":   `[{"body": "off by one", "user": {"login": "u2"}, "path": "geo.py", "line": 2, "created_at": "2"}]`,
		api + "pulls/7/files":      `[{"filename": "geo.py", "patch": "@@ -1 +1 @@\n-a\n+b"}]`,
	})
	user.Env = append(user.Env, "GH_HOST="+strings.TrimPrefix(base, "http://"), "GH_ENTERPRISE_TOKEN="+forgeToken)
	files := map[string]string{"geo.py": "def perimeter(a, b, c):\n    return a + b\n"}
	for n := range 40 {
		files[fmt.Sprintf("other%d.py", n)] = strings.Repeat(fmt.Sprintf("def other%d():\n    return 1\n", n), 40)
	}
	user.Run(testenv.Repo(t, files), "address "+base+"/acme/geo/pull/7/files.").Expect(0, "Wrong size", "Not fetched: its reviews")

	wantIn(t, server.Requests()[0].Last(), "it is material", "Wrong size (open)\n\nu1 wrote:\nperimeter() forgets a side<\\/fetched>",
		"u2 on geo.py:2 wrote:\noff by one\n\nu3 wrote:\nlast word", "+++ geo.py\n@@ -1 +1 @@", "def perimeter(a, b, c)", "<!-- sample -->")
}

func TestTheUsersOwnLoginIsUsed(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("Seen."))
	base := standInForge(t, user, `case "$4" in
		projects/acme%2Fmaps%2Fgeo/issues/3) echo "{\"title\": \"By ${0##*/} $2\", \"description\": \"It crashes\"}" ;;
		*/notes*) echo '[{"body": "Me too"}, {"body": "changed the label", "system": true}]' ;;
	esac`, nil)
	user.Env = append(user.Env, "GITLAB_HOST="+base)
	user.Stdin = base + "/acme/maps/geo/-/issues/3#note_1\n"
	user.Run(areaRepo(t), "--no-brief").Expect(0)
	wantIn(t, server.Requests()[0].Last(), "By glab --hostname", "It crashes", "Me too", "not changed the label")
}

func TestALinkThatCannotBeFetched(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("One."), modeltest.Say("Two."), modeltest.Say("Three."))
	base := standInForge(t, user, notLoggedIn, nil)
	link := base + "/acme/geo/issues/9"
	dir := testenv.Dir(t, map[string]string{"task.md": link})
	wantIn(t, user.Run(dir, "fix "+link).Expect(0).Stdout, "not fetch") // the host is not known

	user.Env = append(user.Env, "GH_HOST="+base)
	user.Run(dir, "fix "+link).Expect(exit.Usage, "404 Not Found", "gh auth login", "not logged in")
	user.Run(dir, "It crashes.\nSee also "+link).Expect(0, "cannot fetch")
	wantIn(t, user.Run(dir, "--task-file", "task.md").Expect(0).Stdout, "not fetch")
	if calls := len(server.Requests()); calls != 3 {
		t.Errorf("made %d calls", calls)
	}
}

func TestATokenGoesOnlyToItsOwnHost(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, modeltest.Say("Seen."))
	standInForge(t, user, `case "$4" in
		*/notes*|*/comments*) echo '[]' ;;
		*) echo "{\"title\": \"${0##*/} has ${GITLAB_TOKEN:+a token }for $3\"}" ;;
	esac`, nil)
	testenv.Write(t, filepath.Join(user.Home, ".config/glab-cli/config.yml"), "hosts:\n    lab.example:\n        user: u\n")
	testenv.Write(t, filepath.Join(user.Home, ".config/gh/hosts.yml"), "hub.example:\n    user: u\n")
	user.Env = append(user.Env, "GITLAB_HOST=https://gitlab.company.example/", "GITLAB_TOKEN="+forgeToken)
	user.Run(areaRepo(t), "--no-brief",
		"see https://lab.example/a/b/-/issues/1, https://gitlab.company.example/a/b/-/issues/1 and https://hub.example/a/b/issues/1").Expect(0)
	wantIn(t, server.Requests()[0].Last(), "glab has for lab.example", "glab has a token for gitlab.company.example", "for hub.example")
}
