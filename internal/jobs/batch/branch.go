package batch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/host/git"
)

const branchPrefix = "twa/"

// makeBranch commits a validated patch on a branch of its own. It never moves a branch that exists.
func makeBranch(ctx context.Context, gitDir, output string, result Result) (string, error) {
	g := openCommit(ctx, gitDir, result.Commit)
	defer g.close()
	g.run("apply", "--cached", "--whitespace=nowarn", filepath.Join(output, result.Patch))
	tree := g.run("write-tree")

	branch := branchPrefix + result.ID
	switch existing := g.run("for-each-ref", "--format=%(tree)", "refs/heads/"+branch); {
	case g.err != nil:
		return "", g.err
	case existing == tree:
		return branch, nil
	case existing != "":
		return "", fmt.Errorf("%s exists and holds other work; delete or rename it, and run this again", branch)
	}
	if probe := *g; probe.run("var", "GIT_COMMITTER_IDENT") == "" {
		g.env = append(g.env, "GIT_AUTHOR_NAME=twa", "GIT_AUTHOR_EMAIL=twa@localhost", "GIT_COMMITTER_NAME=twa", "GIT_COMMITTER_EMAIL=twa@localhost")
	}
	commit := g.run("commit-tree", tree, "-p", result.Commit, "-m", result.Title, "-m", result.Attempts[len(result.Attempts)-1].Explanation)
	if g.run("update-ref", "refs/heads/"+branch, commit, ""); g.err != nil {
		return "", g.err
	}
	return branch, nil
}

// plumbing runs git commands until one fails.
type plumbing struct {
	ctx context.Context
	dir string
	env []string
	err error
}

// openCommit reads a commit into a scratch index, so that neither the repository's own nor its files are used.
func openCommit(ctx context.Context, gitDir, commit string) *plumbing {
	g := &plumbing{ctx: ctx}
	g.dir, g.err = os.MkdirTemp("", "twa-index-")
	g.env = []string{"GIT_DIR=" + gitDir, "GIT_INDEX_FILE=" + filepath.Join(g.dir, "index")}
	g.run("read-tree", commit)
	return g
}

func (g *plumbing) close() { _ = os.RemoveAll(g.dir) } // it is only scratch

func (g *plumbing) run(args ...string) (output string) {
	if g.err == nil {
		cmd := git.Command(g.ctx, g.dir, append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}, args...)...)
		cmd.Env = append(cmd.Env, g.env...)
		output, g.err = git.Output(cmd)
	}
	return strings.TrimSpace(output)
}
