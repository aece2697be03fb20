package isolate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// withFuture returns a repository, and a commit that is followed by a fix under a branch and a tag.
func withFuture(t *testing.T) (repo, base string) {
	repo = testenv.Repo(t, map[string]string{"a.txt": "bug\n", "dir/naïve name.txt": "x\r\n"})
	base = testenv.Git(t, repo, "rev-parse", "HEAD")
	testenv.Write(t, filepath.Join(repo, "a.txt"), "the fix\n")
	testenv.Git(t, repo, "commit", "-am", "Fix it")
	testenv.Git(t, repo, "tag", "v2")
	return repo, base
}

func expectOnly(t *testing.T, dir, commit string) {
	t.Helper()
	if objects := testenv.Git(t, dir, "cat-file", "--batch-all-objects", "--batch"); strings.Contains(objects, "the fix") || strings.Contains(objects, "Fix it") {
		t.Error("the repository holds later history")
	}
	if got := testenv.Git(t, dir, "rev-list", "--all", "--reflog"); got != commit {
		t.Errorf("commits = %q, want only %s", got, commit)
	}
	testenv.Git(t, dir, "fsck", "--full")
}

func TestCheckoutHoldsNoLaterHistory(t *testing.T) {
	repo, base := withFuture(t)
	dir := filepath.Join(t.TempDir(), "work")
	if err := Checkout(t.Context(), filepath.Join(repo, ".git"), base[:10], dir); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, dir, base)
	if got := testenv.Read(t, filepath.Join(dir, "dir/naïve name.txt")); got != "x\r\n" {
		t.Errorf("file = %q", got)
	}
	if status := testenv.Git(t, dir, "status", "--porcelain"); status != "" {
		t.Errorf("status = %q", status)
	}
	if strings.Contains(testenv.Read(t, filepath.Join(dir, ".git/config")), repo) {
		t.Error("the checkout names its source")
	}
}

func TestCheckoutOfAPartialClone(t *testing.T) {
	repo, base := withFuture(t)
	blob := testenv.Git(t, repo, "rev-parse", base+":a.txt")
	if err := os.Remove(filepath.Join(repo, ".git/objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "work")
	if err := Checkout(t.Context(), filepath.Join(repo, ".git"), base, dir); err != nil {
		t.Fatal(err)
	}
	testenv.Read(t, filepath.Join(dir, "dir/naïve name.txt"))
}

func TestCheckoutNamesAMissingCommit(t *testing.T) {
	repo, _ := withFuture(t)
	for _, commit := range []string{strings.Repeat("1", 40), "--all"} {
		if err := Checkout(t.Context(), filepath.Join(repo, ".git"), commit, t.TempDir()); err == nil || !strings.Contains(err.Error(), "has no commit "+commit) {
			t.Errorf("%s: %v", commit, err)
		}
	}
}

func TestForgetKeepsFilesAndDropsHistory(t *testing.T) {
	repo, base := withFuture(t)
	testenv.Git(t, repo, "checkout", "--detach", base)
	testenv.Write(t, filepath.Join(repo, "built.so"), "binary")
	if err := Forget(t.Context(), repo); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, repo, base)
	if status := testenv.Git(t, repo, "status", "--porcelain"); status != "?? built.so" {
		t.Errorf("status = %q", status)
	}
}

func TestForgetKeepsSubmodulesWorkingAndDropsTheirHistory(t *testing.T) {
	inner, base := withFuture(t)
	repo := testenv.Repo(t, map[string]string{"a.txt": ""})
	testenv.Git(t, repo, "-c", "protocol.file.allow=always", "submodule", "add", inner, "lib")
	testenv.Git(t, filepath.Join(repo, "lib"), "checkout", "--detach", base)
	testenv.Git(t, repo, "commit", "-am", "Add lib")
	if err := Forget(t.Context(), repo); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, filepath.Join(repo, "lib"), base)
	if status := testenv.Git(t, repo, "status", "--porcelain"); status != "" {
		t.Errorf("status = %q", status)
	}
}

func TestMirrorFetchesOnlyWhatItLacks(t *testing.T) {
	repo, base := withFuture(t)
	mirror := filepath.Join(t.TempDir(), "owner__name")
	if err := Mirror(t.Context(), filepath.Join(repo, "absent"), mirror, base); err == nil {
		t.Fatal("a source that does not exist was fetched")
	}
	if err := Mirror(t.Context(), repo, mirror, base); err != nil {
		t.Fatal(err)
	}
	if err := Mirror(t.Context(), filepath.Join(repo, "absent"), mirror, base); err != nil {
		t.Errorf("a commit that is there was fetched again: %v", err)
	}
	if found, err := FindRepo(filepath.Dir(mirror), "Owner/Name"); found != mirror {
		t.Errorf("FindRepo = %q, %v", found, err)
	}
}

func TestApplyIgnoresARepositoryAbove(t *testing.T) {
	dir := filepath.Join(testenv.Repo(t, map[string]string{"sub/a.txt": "one\n"}), "sub")
	const patch = "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n"
	if err := Apply(t.Context(), dir, patch); err != nil {
		t.Fatal(err)
	}
	if got := testenv.Read(t, filepath.Join(dir, "a.txt")); got != "two\n" {
		t.Errorf("file = %q", got)
	}
	for _, bad := range []string{patch, "not a patch"} {
		if Apply(t.Context(), dir, bad) == nil {
			t.Errorf("%q applied", bad)
		}
	}
}
