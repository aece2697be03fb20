package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/host/listing"
	"twa/internal/run/turn"
	"twa/internal/text/distill"
	"twa/internal/text/plain"
	"twa/internal/text/secret"
	"twa/internal/verify"
)

const (
	partTokens = 30_000 // of one conversation's first message
	maxParts   = 10

	namesTraced = 30 // of one file
	usesShown   = 6  // of one name
)

// gather words the change as the first message of one conversation, or of several if it is large.
func gather(ctx context.Context, o turn.Options, changes verify.Changes) (parts, skipped []string, err error) {
	code, err := o.Tools.Index.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	sent, skipped := Sendable(o.Tools.Workspace.Root(), code, o.Tools.Secrets, changes)
	budget := min(partTokens, cmp.Or(o.Model.Window/3, partTokens))
	movedTo, origins := findMoves(sent)
	var diffs []*fileDiff
	total := 0
	for _, change := range sent {
		origin, moved := origins[change.Path]
		if moved {
			change.Before = origin
		}
		diff := newFileDiff(change)
		diff.movedTo, diff.moved, diffs = movedTo[change.Path], moved, append(diffs, diff)
		if total += distill.Tokens(strings.Join(diff.sections(budget), "")); total > maxParts*budget {
			return nil, skipped, fmt.Errorf("the change is over %d tokens: review it against a nearer revision", maxParts*budget)
		}
	}
	var sections []string
	for _, diff := range diffs {
		sections = append(append(sections, diff.sections(budget)...), usesOf(ctx, code.Shared(), diff, diffs))
	}
	return pack(sections, budget), skipped, ctx.Err()
}

// Sendable returns the changed files that a model may get unasked, and names the others, each with the reason.
func Sendable(root string, code *index.Snapshot, secrets *secret.Masker, changes verify.Changes) (sent []disk.Change, skipped []string) {
	for _, name := range changes.Unread {
		skipped = append(skipped, name+" (too large or unreadable)")
	}
	var ignoreFiles []string
	for _, file := range code.Files {
		if listing.IsAgentIgnoreFile(file.Path) {
			ignoreFiles = append(ignoreFiles, file.Path)
		}
	}
	ignored := listing.AgentIgnored(root, ignoreFiles) // the index knows nothing of a file that is gone
	for _, change := range changes.Files {
		switch {
		case change.Before.IsBinary() || change.After.IsBinary():
			skipped = append(skipped, change.Path+" (binary)")
		case secret.IsFile(change.Path):
			skipped = append(skipped, change.Path+" (it may hold secrets)")
		case ignored != nil && ignored(change.Path):
			skipped = append(skipped, change.Path+" (an ignore file for agents lists it)")
		case index.RoleOf(change.Path) == index.Generated:
			skipped = append(skipped, change.Path+" (generated)")
		default:
			secrets.LearnFile(change.Path, change.Before.Data+change.After.Data) // only some lines of a key may be quoted
			sent = append(sent, change)
		}
	}
	return sent, skipped
}

// pack keeps the sections in order, in as few texts as fit the budget.
func pack(sections []string, budget int) (parts []string) {
	room := 0
	for _, section := range sections {
		cost := distill.Tokens(section)
		if room -= cost; room < 0 {
			parts, room = append(parts, ""), budget-cost
		}
		if section != "" {
			parts[len(parts)-1] = brief.Paragraphs(parts[len(parts)-1], plain.Text(section))
		}
	}
	return parts
}

// usesOf lists, beyond what the diffs show, the lines that use a definition which one file's change alters or removes.
func usesOf(ctx context.Context, code *index.Snapshot, changed *fileDiff, all []*fileDiff) string {
	var text strings.Builder
	names := changed.alteredNames()
	for _, name := range names[:min(len(names), namesTraced)] {
		uses, _ := code.References(ctx, name)
		uses = lists.Keep(uses, func(use index.Use) bool {
			return !secret.IsFile(use.Path) && !slices.ContainsFunc(all, func(d *fileDiff) bool { return d.shows(use.Path, use.Line) })
		})
		uses = slices.CompactFunc(uses, func(a, b index.Use) bool { return a.Path == b.Path && a.Line == b.Line })
		if len(uses) == 0 {
			continue
		}
		fmt.Fprintf(&text, "Other uses of %s, matched by name (%d):\n", name, len(uses))
		for _, use := range uses[:min(len(uses), usesShown)] {
			source, _ := code.Text(use.Path) // a file that has gone has no line to show
			if lines := strings.Split(string(source), "\n"); use.Line <= len(lines) {
				place := strings.TrimSpace(fmt.Sprintf("%s:%d %s", use.Path, use.Line, use.Within))
				fmt.Fprintf(&text, "%s: %s\n", place, clip(strings.TrimSpace(lines[use.Line-1])))
			}
		}
	}
	return text.String()
}
