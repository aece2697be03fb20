package batch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"twa/internal/host/git"
)

const branchPrefix = "twa/"

// makeBranch commits a validated patch on a branch of its own. It never moves a branch that exists.
func makeBranch(ctx context.Context, gitDir, output string, result Result) (string, error) {
	// A scratch index keeps the repository's own, and its files, out of this.
	scratch, err := os.MkdirTemp("", "twa-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	repo := git.Repo{Dir: scratch, GitDir: gitDir, Trusted: true, Env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}}
	tree, err := patchedTree(ctx, repo, result.Commit, filepath.Join(output, result.Patch))
	if err != nil {
		return "", err
	}

	branch := branchPrefix + result.ID
	treeOf := func() (string, error) {
		return repo.Line(ctx, "for-each-ref", "--format=%(tree)", "refs/heads/"+branch)
	}
	existing, err := treeOf()
	if result.ID == CombinedID && existing != "" && existing != tree { // each rerun of a batch may add jobs
		branch += "-" + tree[:7]
		existing, err = treeOf()
	}
	switch {
	case err != nil:
		return "", err
	case existing == tree:
		return branch, nil
	case existing != "":
		return "", fmt.Errorf("%s exists and holds other work; delete or rename it, and run this again", branch)
	}
	if _, err := repo.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		repo.Env = append(repo.Env,
			"GIT_AUTHOR_NAME=twa", "GIT_AUTHOR_EMAIL=twa@localhost", "GIT_COMMITTER_NAME=twa", "GIT_COMMITTER_EMAIL=twa@localhost")
	}
	commit, err := repo.Line(ctx, "commit-tree", tree, "-p", result.Commit, "-m", result.Title, "-m", result.Explanation())
	if err != nil {
		return "", err
	}
	if _, err := repo.Run(ctx, "update-ref", "refs/heads/"+branch, commit, ""); err != nil {
		return "", err
	}
	return branch, nil
}

// patchedTree applies a patch file to a commit in repo's index, and returns the id of the tree.
func patchedTree(ctx context.Context, repo git.Repo, commit, patch string) (tree string, err error) {
	wholeIndex := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"}
	for _, args := range [][]string{{"read-tree", commit}, {"apply", "--cached", "--whitespace=nowarn", patch}, {"write-tree"}} {
		if tree, err = repo.Line(ctx, slices.Concat(wholeIndex, args)...); err != nil {
			return "", err
		}
	}
	return tree, nil
}
