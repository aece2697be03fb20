package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/host/snapshot"
	"twa/internal/host/workspace"
	"twa/internal/text/secret"
)

// The diff of a command goes into the log, and a formatter may rewrite a whole tree.
const (
	effectFiles = 20
	effectBytes = 32 << 10
)

// changesSoFar is empty if they cannot be told, since they serve only to show the user a diff.
func (t *Turn) changesSoFar(ctx context.Context) []snapshot.Change {
	changes, _ := t.Start.Changes(ctx)
	return changes
}

// diffSince returns, for the user, how the source files differ from when the turn's changes were those given.
func (t *Turn) diffSince(ctx context.Context, earlier []snapshot.Change) string {
	steps := map[string]snapshot.Change{}
	for _, c := range earlier { // as if taken back, unless it is still among the changes
		c.Before, c.After = c.After, c.Before
		steps[c.Path] = c
	}
	for _, c := range t.changesSoFar(ctx) {
		if was, ok := steps[c.Path]; ok {
			c.Before = was.Before
		}
		steps[c.Path] = c
	}
	var changed []snapshot.Change
	for _, c := range steps {
		if c.Before != c.After && !c.Product && !c.Ignored && !secret.IsFile(c.Path) {
			changed = append(changed, c)
		}
	}
	if len(changed) == 0 {
		return ""
	}
	slices.SortFunc(changed, func(a, b snapshot.Change) int { return strings.Compare(a.Path, b.Path) })
	files, _, _ := t.Start.SourceAmong(ctx, changed[:min(len(changed), effectFiles)])
	var diff strings.Builder
	shown := 0
	for _, file := range files {
		if one := workspace.Diff(file); diff.Len()+len(one) <= effectBytes {
			diff.WriteString(one)
			shown++
		}
	}
	if shown < len(changed) {
		fmt.Fprintf(&diff, "Changed files that are not shown: %d\n", len(changed)-shown)
	}
	return diff.String()
}
