package batch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"twa/internal/base/lazy"
	"twa/internal/jobs"
)

const (
	// maxAlike is how many of a batch's first jobs may fail in one way.
	maxAlike = 3
	// alikeFile, among the logs, has the digest of the failure that last stopped the batch.
	alikeFile = ".stopped-for"
)

// figures matches what differs between two runs of one failure: times, counts, addresses and scratch folders.
var figures = lazy.Regexp(`0x[0-9a-f]+|\d+`)

// firstFailures counts the jobs that have failed in one way, until one ends otherwise.
type firstFailures struct {
	mu      sync.Mutex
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

// noteEnd halts a batch whose first jobs all fail alike, since the fault is then in what they share.
// It does so once for each such failure, so that the user can overrule it by running the batch again.
func (b *batch) noteEnd(r *record) {
	status, first := r.Result.Status, &b.first
	if status == Unchanged || status == Unfinished {
		return
	}
	digest := digestOf([]byte(r.failure()))

	first.mu.Lock()
	defer first.mu.Unlock()
	first.differs = first.differs || status == Validated || first.count > 0 && digest != first.digest
	first.digest, first.count = digest, first.count+1
	path := filepath.Join(b.Dir, logsFolder, alikeFile)
	if first.differs || first.count != maxAlike {
		return
	}
	if overruled, _ := os.ReadFile(path); string(overruled) != digest { // with no file, nothing is overruled
		b.pool.Halt(errors.Join(
			fmt.Errorf("the first %d jobs failed in the same way: %s\nMend what they share, or run this again to go on", maxAlike, r.Result.Reason),
			jobs.WriteFile(path, []byte(digest)),
		))
	}
}
