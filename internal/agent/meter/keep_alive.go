package meter

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

const (
	// renewAfter leaves a margin for the request to arrive.
	renewAfter = cacheLifetime - 30*time.Second

	// A cache that costs less than this to write again is not worth a call.
	leastLossUSD = 0.02

	// idleShare is how much of the cost of a rewrite may be spent while nothing says that another call will come.
	idleShare = 0.25
)

// KeepAlive renews a cache that lives five minutes, by repeating the last request
// for one token of output. It stops before that has cost as much as a rewrite.
// A nil one can be stopped, and told of work.
type KeepAlive struct {
	working atomic.Bool

	mu   sync.Mutex
	stop func()
}

// Wrap returns a client whose latest step is kept in the cache. It takes a metered one, so that renewals are billed.
func (k *KeepAlive) Wrap(client model.Client, tariff Tariff) model.Client {
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		k.Stop()
		sent := time.Now()
		reply, err := client.Complete(ctx, req)
		if err == nil && req.Purpose == runlog.PurposeStep {
			k.start(func(ctx context.Context) { k.renew(ctx, client, tariff, req, reply.Usage, sent) })
		}
		return reply, err
	})
}

func (k *KeepAlive) start(renew func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() { renew(ctx) })
	k.replace(func() { cancel(); renewing.Wait() })
}

// Stop lets the cache expire. No renewal is under way once it returns.
func (k *KeepAlive) Stop() {
	if k != nil {
		k.replace(nil)
	}
}

// SetWorking says whether a turn is under way, so that another call is likely.
func (k *KeepAlive) SetWorking(working bool) {
	if k != nil {
		k.working.Store(working)
	}
}

func (k *KeepAlive) replace(stop func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stop != nil {
		k.stop()
	}
	k.stop = stop
}

func (k *KeepAlive) renew(ctx context.Context, client model.Client, tariff Tariff, req model.Request, usage model.Usage, sent time.Time) {
	cached := usage.CacheRead + usage.CacheWrite
	rewriteUSD, _ := tariff.Cost(model.Usage{CacheWrite: cached})
	renewalUSD, _ := tariff.Cost(model.Usage{CacheRead: cached, Fresh: usage.Fresh, Output: 1})
	lossUSD := rewriteUSD - renewalUSD
	req.Purpose, req.OnText, req.Params.MaxOutputTokens = runlog.PurposeKeepAlive, nil, 1

	for spentUSD := renewalUSD; lossUSD >= leastLossUSD && spentUSD <= lossUSD; spentUSD += renewalUSD {
		select {
		case <-time.After(time.Until(sent.Add(renewAfter))):
		case <-ctx.Done():
			return
		}
		expired := time.Since(sent.Round(0)) >= cacheLifetime // by the wall clock, which runs on while a laptop sleeps
		if expired || !k.working.Load() && spentUSD > idleShare*lossUSD {
			return
		}
		sent = time.Now()
		if reply, err := client.Complete(ctx, req); err != nil || reply.Usage.CacheRead < cached/2 {
			return
		}
	}
}
