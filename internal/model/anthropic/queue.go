package anthropic

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"twa/internal/host/disk"
)

// resultLifetime is how long Anthropic keeps the results of a batch.
const resultLifetime = 29 * 24 * time.Hour

// The files of a ticket, by their endings.
const (
	heldFile    = ".lock"    // locked while a process wants the reply
	requestFile = ".request" // the request, until it is sent
	batchFile   = ".batch"   // its batch, from just before that is created until the reply is taken
)

// queue is a folder in which the user's processes pool their requests to one
// account. It outlives them, so a run that was killed finds its batch again.
// Tickets are taken, sent and given up only under the folder's lock.
type queue string

// batch is what a queue knows of one. It is on record before it is created, since a kill can lose the server's answer.
type batch struct {
	Sent time.Time `json:"sent"`
	Size int       `json:"size"`
	ID   string    `json:"id,omitempty"` // empty if the server's answer never came
}

// customID tells a ticket's request from an equal one in another batch.
func (b batch) customID(name string) string { return fmt.Sprintf("%s-%x", name, b.Sent.UnixNano()) }

// ticket is one request's place in a queue.
type ticket struct {
	queue queue
	name  string
	held  *flock.Flock
}

func (q queue) path(name, ending string) string { return filepath.Join(string(q), name+ending) }

func (q queue) locked(ctx context.Context, do func() error) error {
	if err := os.MkdirAll(string(q), 0o700); err != nil {
		return err
	}
	lock := flock.New(q.path("lock", ""))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// take returns the first ticket for a request that nobody holds. So equal
// requests get replies of their own, and one that was abandoned is taken over.
func (q queue) take(ctx context.Context, digest string, request []byte) (t ticket, err error) {
	err = q.locked(ctx, func() error {
		for n := 0; ; n++ {
			name := fmt.Sprintf("%s-%d", digest, n)
			t = ticket{q, name, flock.New(q.path(name, heldFile))}
			switch free, err := t.held.TryLock(); {
			case err != nil:
				return err
			case free && q.batchOf(name) != nil:
				return nil
			case free:
				return disk.Replace(q.path(name, requestFile), request, 0o600)
			}
		}
	})
	return t, err
}

// batchOf is nil until the request is sent.
func (q queue) batchOf(name string) (b *batch) {
	data, _ := os.ReadFile(q.path(name, batchFile))
	if json.Unmarshal(data, &b) != nil {
		return nil
	}
	return b
}

func (q queue) record(names []string, b *batch) error {
	data, err := json.Marshal(b)
	for _, name := range names {
		if err == nil {
			err = disk.Replace(q.path(name, batchFile), data, 0o600)
		}
	}
	return err
}

func (q queue) remove(names []string, ending string) {
	for _, name := range names {
		_ = os.Remove(q.path(name, ending))
	}
}

// wanted lists the tickets that have a certain file, and that a process holds.
// It clears away what nobody can use any more.
func (q queue) wanted(ending string) (names []string) {
	entries, _ := os.ReadDir(string(q))
	for _, entry := range entries {
		name, has := strings.CutSuffix(entry.Name(), ending)
		if !has {
			continue
		}
		probe := flock.New(q.path(name, heldFile))
		if free, _ := probe.TryLock(); !free {
			names = append(names, name)
			continue
		}
		if info, err := entry.Info(); ending == requestFile || err == nil && time.Since(info.ModTime()) > resultLifetime {
			_ = os.Remove(q.path(name, ending))
		}
		_ = os.Remove(probe.Path())
		_ = probe.Close()
	}
	return names
}

// send has create make one batch of all the waiting requests, unless the ticket's has gone with another's.
// Create gets them by custom id.
func (t ticket) send(ctx context.Context, create func(requests map[string][]byte) (string, error)) (b *batch, err error) {
	q := t.queue
	err = q.locked(ctx, func() (err error) {
		if b = q.batchOf(t.name); b != nil {
			return nil
		}
		q.wanted(batchFile)
		names := slices.DeleteFunc(q.wanted(requestFile), func(name string) bool { return q.batchOf(name) != nil })
		b = &batch{Sent: time.Now(), Size: len(names)}
		requests := map[string][]byte{}
		for _, name := range names {
			if requests[b.customID(name)], err = os.ReadFile(q.path(name, requestFile)); err != nil {
				return err
			}
		}
		if err = q.record(names, b); err != nil {
			return err
		}
		if b.ID, err = create(requests); err != nil {
			if !mayHaveWorked(err) {
				q.remove(names, batchFile)
			}
			return err
		}
		q.remove(names, requestFile)
		return q.record(names, b)
	})
	return b, err
}

// release gives the ticket up. Unless it is done with, its batch stays on record,
// and its id is returned if no other process is waiting for it.
func (t ticket) release(done bool) (unwanted string) {
	q := t.queue
	defer t.held.Close()
	_ = q.locked(context.Background(), func() error { // after a failure, the next sender clears up
		_ = os.Remove(q.path(t.name, requestFile))
		if done {
			_ = os.Remove(q.path(t.name, batchFile))
		}
		_ = os.Remove(t.held.Path())
		others := q.wanted(batchFile)
		if b := q.batchOf(t.name); b != nil && !slices.ContainsFunc(others, func(name string) bool {
			other := q.batchOf(name)
			return other != nil && other.Sent.Equal(b.Sent)
		}) {
			unwanted = b.ID
		}
		return nil
	})
	return unwanted
}
