package review

import (
	"cmp"
	"context"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/text/notebook"
	"twa/internal/text/plain"
	"twa/internal/verify"
)

// Changes returns the uncommitted change, all that differs from where the branch left a revision, or the commits of a range.
func Changes(ctx context.Context, root, revision string) (verify.Changes, error) {
	if first, last, isRange := strings.Cut(revision, ".."); isRange {
		return verify.Between(ctx, root, cmp.Or(first, "HEAD"), cmp.Or(strings.TrimPrefix(last, "."), "HEAD"))
	}
	return verify.SinceRevision(ctx, root, cmp.Or(revision, "HEAD"))
}

// Readable returns a change without what is no news to a reader: line endings, and a notebook's outputs and JSON.
// For a notebook, it also returns where each line of the new text is in the file.
func Readable(change disk.Change) (_ disk.Change, fileLines []int) {
	for _, state := range []*disk.State{&change.Before, &change.After} {
		state.Data, fileLines = strings.ReplaceAll(plain.TrimBOM(state.Data), "\r\n", "\n"), nil
		if !notebook.Is(change.Path) {
			continue
		}
		if book, err := notebook.Parse(state.Data); err == nil {
			state.Data, fileLines = book.Script()
		}
	}
	return change, fileLines
}

// findMoves pairs a new file with a deleted one that had most of its lines, so that only their difference is paid for.
func findMoves(changes []disk.Change) (movedTo map[string]string, origins map[string]disk.State) {
	movedTo, origins = map[string]string{}, map[string]disk.State{}
	const commonest = 8 // a line that more files have tells none of them apart
	holders, sizes := map[string][]int{}, map[int]int{}
	for i, change := range changes {
		if change.After.Exists {
			continue
		}
		for line := range distinctLines(change.Before.Data) {
			if sizes[i]++; len(holders[line]) < commonest {
				holders[line] = append(holders[line], i)
			}
		}
	}
	for _, change := range changes {
		if change.Before.Exists || len(holders) == 0 {
			continue
		}
		lines := distinctLines(change.After.Data)
		if i, shared := mostShared(lines, holders); 2*shared > max(len(lines), sizes[i]) && movedTo[changes[i].Path] == "" {
			movedTo[changes[i].Path], origins[change.Path] = change.Path, changes[i].Before
		}
	}
	return movedTo, origins
}

func distinctLines(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	delete(lines, "")
	return lines
}

// mostShared returns the first of the holders that have the most of the lines, and how many.
func mostShared(lines map[string]bool, holders map[string][]int) (best, most int) {
	shared := map[int]int{}
	for line := range lines {
		for _, i := range holders[line] {
			if shared[i]++; shared[i] > most || shared[i] == most && i < best {
				best, most = i, shared[i]
			}
		}
	}
	return best, most
}
