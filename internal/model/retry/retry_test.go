package retry

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"twa/internal/model"
)

// failing returns a client that always fails, and the waits between its attempts.
func failing(retryAfter time.Duration) (model.Client, *[]time.Duration) {
	var waits []time.Duration
	var last time.Time
	return model.ClientFunc(func(context.Context, model.Request) (model.Reply, error) {
		if !last.IsZero() {
			waits = append(waits, time.Since(last))
		}
		last = time.Now()
		return model.Reply{}, &model.Error{Kind: model.Transient, RetryAfter: retryAfter}
	}), &waits
}

func TestWaitsDoubleUnlessTheServerNamesOne(t *testing.T) {
	for asked, want := range map[time.Duration][]time.Duration{0: {1, 2, 4, 5, 5}, 7 * time.Second: {7, 7, 7, 7, 7}} {
		synctest.Test(t, func(t *testing.T) {
			client, waits := failing(asked)
			_, err := Wrap(client, Options{MaxWait: 5 * time.Second}).Complete(t.Context(), model.Request{})
			if err == nil || len(*waits) != len(want) {
				t.Fatalf("got %v after %v", err, *waits)
			}
			if !slices.ContainsFunc(*waits, func(wait time.Duration) bool { return wait%time.Second != 0 }) {
				t.Errorf("the waits %v have no jitter", *waits)
			}
			for i, wait := range *waits {
				if least := want[i] * time.Second; wait < least || wait > least*5/4 {
					t.Errorf("wait %d is %v, want %v plus up to a quarter", i, wait, least)
				}
			}
		})
	}
}

func TestAWaitCanBeInterrupted(t *testing.T) {
	client, waits := failing(time.Minute)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Wrap(client, Options{Notice: func(string) { cancel() }}).Complete(ctx, model.Request{})
	if !errors.Is(err, context.Canceled) || len(*waits) > 0 {
		t.Errorf("got %v after %v", err, *waits)
	}
}
