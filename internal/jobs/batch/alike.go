package batch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/jobs"
)

const (
	// maxAlike is how many of a batch's first jobs may fail in one way.
	maxAlike = 3
	// alikeFile, among the logs, has the digests of the failures that have stopped the batch.
	alikeFile = ".stopped-for"
)

// figures matches what differs between two runs of one failure: times, counts, addresses and scratch folders.
var figures = lazy.Regexp(`0x[0-9a-f]+|\d+`)

// firstFailures counts the jobs that have failed in one way, until one ends otherwise.
type firstFailures struct {
	digest  string
	count   int
	differs bool
}

// failure is how a job failed, less what is its own: the item, figures, and the command of a check that printed something.
func (r *record) failure() string {
	text := r.Result.Reason + "\n" + r.Feedback
	for _, command := range r.job.Verify {
		if _, output, found := strings.Cut(r.Feedback, "\n$ "+command+"\n"); found && strings.Contains(output, "\n") {
			text = output
		}
	}
	return figures().ReplaceAllString(replaceWords(text, r.job.Item, func(int, int) string { return "{item}" }), "0")
}

// note reports whether a job is the last of the first few, which have all failed alike.
func (f *firstFailures) note(status Status, digest string) bool {
	f.differs = f.differs || status == Validated || f.count > 0 && digest != f.digest
	f.digest, f.count = digest, f.count+1
	return !f.differs && f.count == maxAlike
}

// firstOf returns the count for a for_each, or for the whole batch if series is empty.
func (b *batch) firstOf(series string) *firstFailures {
	if b.first[series] == nil {
		b.first[series] = &firstFailures{}
	}
	return b.first[series]
}

// noteEnd halts a batch if its first jobs all fail alike, or the first that a for_each pays for: the fault is then in
// what they share. It does so once for each such failure, so that the user can overrule it by running the batch again.
func (b *batch) noteEnd(r *record) {
	status := r.Result.Status
	if status == Unchanged || status == Unfinished {
		return
	}
	digest := digestOf([]byte(r.failure()))

	b.firstMu.Lock()
	defer b.firstMu.Unlock()
	alike, whose := b.firstOf("").note(status, digest), ""
	if r.job.Series != "" && (r.Result.Calls > 0 || status == Validated) && b.firstOf(r.job.Series).note(status, digest) && !alike {
		alike, whose = true, " of a for_each"
	}
	if !alike {
		return
	}
	path := filepath.Join(b.Dir, logsFolder, alikeFile)
	if overruled, _ := os.ReadFile(path); !strings.Contains(string(overruled), digest) { // with no file, nothing is overruled
		const text = "the first %d jobs%s failed in the same way: %s\nMend what they share, or run this again to go on"
		b.pool.Halt(errors.Join(
			fmt.Errorf(text, maxAlike, whose, r.Result.Reason),
			jobs.WriteFile(path, append(overruled, digest+"\n"...)),
		))
	}
}
