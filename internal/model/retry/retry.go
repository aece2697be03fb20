// Package retry is the one layer that sends a request again: after a wait if the
// failure may pass, and changed if the failure says how to mend it.
package retry

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"twa/internal/model"
)

const (
	defaultRetries = 5
	defaultMinWait = time.Second
	defaultMaxWait = time.Minute

	// A server that asks for a longer wait is out of quota rather than busy.
	longestAskedWait = 2 * time.Minute

	emptyRetries = 2
)

// Options tune the retries. Zero values choose the defaults.
type Options struct {
	Retries          *int // of a failure that may pass
	MinWait, MaxWait time.Duration
	Pause            Pause

	Notice func(text string) // told of each retry, and of changes to requests
}

// Wrap returns a client that fails only when trying again cannot help. An
// Overflow that a lower output limit does not mend is left to the caller.
func Wrap(client model.Client, options Options) model.Client {
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	options.Retries = cmp.Or(options.Retries, new(defaultRetries))
	options.MinWait = cmp.Or(options.MinWait, defaultMinWait)
	options.MaxWait = cmp.Or(options.MaxWait, max(defaultMaxWait, options.MinWait))

	client = backOff(client, options)
	client = &mender{client: client, notice: options.Notice}
	client = refuseEmpty(client, options.Notice)
	return watchTruncation(client, options.Notice)
}

func backOff(client model.Client, options Options) model.Client {
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		step := min(options.MinWait, options.MaxWait)
		for attempt := 1; ; attempt++ {
			if err := options.Pause.await(ctx, options.Notice); err != nil {
				return model.Reply{}, err
			}
			reply, err := client.Complete(ctx, req)
			failure, transient := model.ErrorOfKind(err, model.Transient)
			switch {
			case !transient, *options.Retries <= 0:
				return reply, err
			case failure.RetryAfter > max(longestAskedWait, options.MaxWait):
				return reply, fmt.Errorf("%w (the server asks for a wait of %v)", err, failure.RetryAfter.Round(time.Second))
			case attempt > *options.Retries:
				return reply, fmt.Errorf("%w (gave up after %d attempts)", err, attempt)
			}
			wait := cmp.Or(failure.RetryAfter, step)
			if isRateLimit(failure) {
				options.Pause.extend(wait)
			}
			wait = staggered(wait)
			options.Notice(fmt.Sprintf("Retry %d of %d in %v: %v", attempt, *options.Retries, wait.Round(100*time.Millisecond), err))
			if err := sleep(ctx, wait); err != nil {
				return model.Reply{}, err
			}
			step = min(2*step, options.MaxWait)
		}
	})
}

// staggered lengthens a wait a little, so that parallel runs do not come back together.
func staggered(wait time.Duration) time.Duration { return wait + rand.N(wait/4+1) }

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refuseEmpty asks again when a reply says nothing. One that was cut off is
// passed on: its reasoning used up the limit, and would do so again.
func refuseEmpty(client model.Client, notice func(string)) model.Client {
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		dropped := false
		for attempt := 0; ; attempt++ {
			reply, err := client.Complete(ctx, req)
			if reply.DroppedReasoning {
				dropped, req.Messages = true, withoutReasoning(req.Messages)
			}
			if err != nil || !reply.Message.Empty() || reply.Finish != model.Finished {
				reply.DroppedReasoning = dropped && err == nil
				return reply, err
			}
			if attempt == emptyRetries {
				return model.Reply{Usage: reply.Usage}, model.ErrSilent
			}
			notice("The reply was empty; asking again.")
		}
	})
}
