package jobfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/jobs/isolate"
)

// source is a commit, and where it lies.
type source struct{ repo, gitDir, commit string }

// repositories finds each commit once, so that all jobs see the same one.
type repositories struct {
	dir   string // the job file's
	cache string
	found map[[2]string]source
}

// remote matches a URL, and the host:path of scp.
var remote = lazy.Regexp(`^[^/]+:`)

// IsRemote reports whether the job's repository is given by a URL.
func (j Job) IsRemote() bool { return remote().MatchString(j.Repo) }

func (r repositories) resolve(ctx context.Context, job *Job) (err error) {
	key := [2]string{job.Repo, job.revision}
	s, ok := r.found[key]
	if !ok {
		if s, err = r.find(ctx, *job); err != nil {
			return err
		}
		r.found[key] = s
	}
	job.Repo, job.GitDir, job.Commit = s.repo, s.gitDir, s.commit
	return nil
}

func (r repositories) find(ctx context.Context, job Job) (s source, err error) {
	revision := cmp.Or(job.revision, "HEAD")
	if job.IsRemote() {
		s = source{repo: job.Repo, gitDir: filepath.Join(r.cache, "clones", fmt.Sprintf("%.8x.git", sha256.Sum256([]byte(job.Repo))))}
		revision, err = mirror(ctx, s, revision)
	} else {
		s, err = r.findLocal(ctx, job.Repo)
	}
	if err != nil {
		return s, job.Errorf("repo", "%w", err)
	}
	if s.commit, err = revParse(ctx, s.gitDir, "--verify", "--end-of-options", revision+"^{commit}"); err != nil {
		return s, job.Errorf("commit", "%s has no commit %s", s.repo, revision)
	}
	return s, nil
}

// findLocal defaults to the repository around the current folder, or else around the job file.
func (r repositories) findLocal(ctx context.Context, written string) (s source, err error) {
	dir := resolvePath(r.dir, written)
	if here := resolvePath(".", ""); written == "" && git.Top(here) != "" {
		dir = here
	}
	if _, err := os.ReadDir(dir); err != nil {
		return s, err
	}
	if s.gitDir, err = revParse(ctx, dir, "--absolute-git-dir"); err != nil {
		return s, fmt.Errorf("%s: %w", dir, err)
	}
	if s.repo, err = revParse(ctx, dir, "--show-toplevel"); err != nil {
		s.repo = s.gitDir // it is bare
	}
	return s, nil
}

// mirror fetches a revision, and returns a name for it that holds in the clone.
func mirror(ctx context.Context, s source, revision string) (string, error) {
	if address, err := url.Parse(s.repo); err == nil && address.User != nil && strings.HasPrefix(address.Scheme, "http") {
		return "", errors.New("the URL holds a login, which would end up in results: use a git credential helper")
	}
	if isID := len(revision) >= 40 && strings.Trim(revision, "0123456789abcdef") == ""; !isID {
		refs, err := git.Repo{Trusted: true, Env: []string{"GIT_TERMINAL_PROMPT=0"}}.Run(ctx, "ls-remote", "--", s.repo, revision)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(refs) {
			id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
			if name == revision || name == "refs/heads/"+revision || name == "refs/tags/"+revision {
				revision = id
			}
		}
	}
	return revision, isolate.Mirror(ctx, s.repo, s.gitDir, revision)
}

func revParse(ctx context.Context, dir string, args ...string) (string, error) {
	return git.Repo{Dir: dir}.Line(ctx, append([]string{"rev-parse"}, args...)...)
}

// resolvePath makes a path absolute that may start at dir or at ~.
func resolvePath(dir, path string) string {
	if path = disk.ExpandHome(path); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
