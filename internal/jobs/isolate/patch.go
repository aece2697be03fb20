package isolate

import (
	"context"
	"os/exec"
	"strings"

	"twa/internal/host/git"
)

// Applied is a patch that fits a checkout.
type Applied struct {
	// Patch fits the commit too, where git converts line endings on the way to the files.
	Patch string
	Files []string
}

// ApplyExactly applies a patch to a checkout that is as Checkout left it. Unlike Apply, it forgives nothing.
func ApplyExactly(ctx context.Context, dir, patch string) (Applied, error) {
	applied := Applied{Patch: patch}
	if patch == "" {
		return applied, nil
	}
	counts, err := repoAt(dir).Pipe(ctx, strings.NewReader(patch), "apply", "--whitespace=nowarn", "--numstat", "-z", "--apply", "-")
	for _, record := range git.Records(counts) {
		applied.Files = append(applied.Files, strings.SplitN(record, "\t", 3)[2])
	}
	if err != nil || !strings.Contains(patch, "\r\n") {
		return applied, err
	}
	if _, err := repoAt(dir).Run(ctx, "add", "--all", "--force"); err != nil {
		return applied, err
	}
	applied.Patch, err = repoAt(dir).Run(ctx, "diff-index", "--cached", "--patch", "--binary", "HEAD")
	return applied, err
}

// Apply applies a patch to the files in dir, which need not be a repository.
// Like SWE-bench's harness, it falls back on patch(1) where the context is off.
func Apply(ctx context.Context, dir, patch string) error {
	if strings.TrimSpace(patch) == "" {
		return nil
	}
	_, err := repoAt(dir).Pipe(ctx, strings.NewReader(patch), "apply", "--whitespace=nowarn", "-")
	if err == nil {
		return nil
	}
	fuzzy := exec.CommandContext(ctx, "patch", "--batch", "--forward", "--fuzz=5", "--no-backup-if-mismatch", "-p1")
	fuzzy.Dir, fuzzy.Stdin = dir, strings.NewReader(patch)
	if fuzzy.Run() == nil {
		return nil
	}
	return err
}
