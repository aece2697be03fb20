package commit

import (
	"context"
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
	"twa/internal/text/secret"
)

// withoutSecrets sets aside the files into which the change has put a secret. One that
// HEAD holds already, such as the key of a test that was moved, is no secret to the repository.
func (r repository) withoutSecrets(ctx context.Context, deltas []disk.Change, secrets *secret.Masker) (
	kept []disk.Change, omitted []snapshot.Omission,
) {
	for _, d := range deltas {
		added := secrets.Added(d.Before.Data, d.After.Data)
		if len(added) > 0 && !r.holdsAll(ctx, added) {
			omitted = append(omitted, snapshot.Omission{Path: d.Path, Reason: "holds a secret"})
		} else {
			kept = append(kept, d)
		}
	}
	return kept, omitted
}

// holdsAll searches HEAD. The values go through a pipe, since any process can read a command line.
func (r repository) holdsAll(ctx context.Context, values []string) bool {
	found, err := r.run(ctx, strings.Join(values, "\n"), "grep", "-h", "--only-matching", "--fixed-strings", "-f", "-", "HEAD")
	return err == nil && !slices.ContainsFunc(values, func(value string) bool { return !strings.Contains(found, value) })
}
