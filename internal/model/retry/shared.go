package retry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"twa/internal/host/disk"
	"twa/internal/model"
)

// FolderVariable names a folder through which parallel runs share their waits.
const FolderVariable = "TWA_BACKOFF_DIR"

// statusOverloaded is Anthropic's status for a service that is too busy.
const statusOverloaded = 529

// Pause is a file that says until when a model is to be left alone, so that a
// rate limit which one process meets holds back the others too. The empty Pause
// shares nothing. Nor does one that cannot be written: each run then finds the
// limit for itself.
type Pause string

// SharedPause returns the Pause for a model in dir, which may be empty.
func SharedPause(dir, modelID string) Pause {
	if dir == "" {
		return ""
	}
	return Pause(filepath.Join(dir, url.PathEscape(modelID)))
}

func isRateLimit(failure *model.Error) bool {
	return failure.Status == http.StatusTooManyRequests || failure.Status == statusOverloaded || failure.RetryAfter > 0
}

func (p Pause) left() time.Duration {
	text, _ := os.ReadFile(string(p))
	until, err := time.Parse(time.RFC3339Nano, string(text))
	if err != nil {
		return 0
	}
	return time.Until(until)
}

func (p Pause) extend(wait time.Duration) {
	if p == "" || p.left() >= wait {
		return
	}
	until := time.Now().Add(wait).Format(time.RFC3339Nano)
	_ = disk.Replace(string(p), []byte(until), 0o644) // the other runs then meet the limit themselves
}

// await returns once the pause is over, however often it is extended meanwhile.
func (p Pause) await(ctx context.Context, waiting func(string)) error {
	for left := p.left(); left > 0; left = p.left() {
		waiting(fmt.Sprintf("Waiting %v for a rate limit that another run met", left.Round(100*time.Millisecond)))
		if err := sleep(ctx, staggered(left)); err != nil {
			return err
		}
	}
	return nil
}
