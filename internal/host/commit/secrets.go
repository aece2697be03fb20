package commit

import (
	"context"
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/snapshot"
	"twa/internal/text/secret"
)

// withoutSecrets sets aside the files into which the change has put a secret. One that
// HEAD holds already, such as the key of a test that was moved, is no secret to the repository.
func (r repository) withoutSecrets(ctx context.Context, deltas []disk.Change, secrets *secret.Masker) (
	kept []disk.Change, omitted []snapshot.Omission,
) {
	for _, d := range deltas {
		added := secretsAdded(secrets, d.Before.Data, d.After.Data)
		if len(added) > 0 && !holdsAll(ctx, git.Repo{Dir: r.top}, added) {
			omitted = append(omitted, snapshot.Omission{Path: d.Path, Reason: "holds a secret"})
		} else {
			kept = append(kept, d)
		}
	}
	return kept, omitted
}

// holdsAll searches HEAD. The values go through a pipe, since any process can read a command line.
func holdsAll(ctx context.Context, repo git.Repo, values []string) bool {
	patterns := strings.NewReader(strings.Join(values, "\n"))
	found, err := repo.Pipe(ctx, patterns, "grep", "-ha", "--only-matching", "--fixed-strings", "-f", "-", "HEAD", "--", ":/")
	return err == nil && !slices.ContainsFunc(values, func(value string) bool { return !strings.Contains(found, value) })
}
