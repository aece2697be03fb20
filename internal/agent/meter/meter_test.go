package meter

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

// perToken charges a thousandth of a dollar for any token.
var perToken = Tariff{Model: "m", Cost: func(u model.Usage) (float64, bool) { return float64(u.Input()+u.Output) / 1000, true }}

type rig struct {
	meter   *Meter
	client  model.Client
	summary runlog.Summary
	notices []string
	sent    []model.Request
}

func newRig(budget Budget, tariff Tariff, usage model.Usage, err error) *rig {
	r, log := &rig{}, &runlog.Log{}
	log.Listen(r.summary.Apply)
	log.Listen(func(event runlog.Event) {
		if event.Type == runlog.TypeNotice {
			r.notices = append(r.notices, event.Text)
		}
	})
	r.meter = New(log, budget)
	r.client = r.meter.Wrap(model.ClientFunc(func(_ context.Context, req model.Request) (model.Reply, error) {
		r.sent = append(r.sent, req)
		return model.Reply{Usage: usage}, err
	}), tariff)
	return r
}

// exhaust calls the model until a limit stops it, or ten times.
func (r *rig) exhaust(t *testing.T) runlog.Stop {
	for range 10 {
		_, err := r.client.Complete(t.Context(), model.Request{})
		if limit, ok := errors.AsType[*LimitError](err); ok {
			return limit.Stop
		}
	}
	return ""
}

func TestStepLimitHoldsUntilRenewed(t *testing.T) {
	r := newRig(Budget{Steps: 3}, perToken, model.Usage{Output: 1}, nil)
	if stop := r.exhaust(t); stop != runlog.StepLimit || len(r.sent) != 3 {
		t.Fatalf("stop = %q after %d calls", stop, len(r.sent))
	}
	r.meter.Renew(Budget{Steps: 2})
	if r.exhaust(t); len(r.sent) != 5 {
		t.Errorf("%d calls in all", len(r.sent))
	}
}

func TestCostLimitStopsBeforeItIsPassed(t *testing.T) {
	r := newRig(Budget{CostUSD: 2}, perToken, model.Usage{Fresh: 500, Output: 100}, nil)
	if stop := r.exhaust(t); stop != runlog.CostLimit || len(r.sent) != 3 {
		t.Fatalf("stop = %q after %d calls and $%g", stop, len(r.sent), r.summary.CostUSD)
	}
	// $1.20 was spent and the prompt takes $0.50.
	if limit := r.sent[2].Params.MaxOutputTokens; limit < 299 || limit > 300 {
		t.Errorf("the last reply was capped at %d tokens, want 300", limit)
	}
}

func TestParallelCallsShareTheCostLimit(t *testing.T) {
	for limit, want := range map[float64]struct {
		spent float64
		took  time.Duration
	}{
		2.5: {2.5, 2 * time.Second}, // two whole replies side by side, then half of one
		100: {4, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			log, summary := &runlog.Log{}, runlog.Summary{}
			log.Listen(summary.Apply)
			client := New(log, Budget{CostUSD: limit}).Wrap(model.ClientFunc(func(_ context.Context, req model.Request) (model.Reply, error) {
				time.Sleep(time.Second)
				return model.Reply{Usage: model.Usage{Output: req.Params.MaxOutputTokens}}, nil
			}), perToken)
			began := time.Now()
			var calls sync.WaitGroup
			for range 4 {
				calls.Go(func() {
					_, _ = client.Complete(t.Context(), model.Request{Params: model.Params{MaxOutputTokens: 1000}})
				})
			}
			calls.Wait()
			if summary.CostUSD != want.spent || time.Since(began) != want.took {
				t.Errorf("under a limit of $%g: $%g in %v", limit, summary.CostUSD, time.Since(began))
			}
		})
	}
}

func TestUnknownPriceIsNotZero(t *testing.T) {
	unknown := Tariff{Model: "m", Cost: func(model.Usage) (float64, bool) { return 0, false }}
	r := newRig(Budget{}, unknown, model.Usage{Output: 1}, nil)
	if stop := r.exhaust(t); stop != "" || r.summary.Cost() != nil {
		t.Errorf("stop = %q, cost = %v", stop, r.summary.Cost())
	}
	limited := newRig(Budget{CostUSD: 1}, unknown, model.Usage{Output: 1}, nil)
	_, err := limited.client.Complete(t.Context(), model.Request{})
	if err == nil || !strings.Contains(err.Error(), "cannot be enforced") || len(limited.sent) > 0 {
		t.Errorf("under a limit: %v after %d calls", err, len(limited.sent))
	}
}

func TestZeroIsAPrice(t *testing.T) {
	free := Tariff{Model: "m", Cost: func(model.Usage) (float64, bool) { return 0, true }}
	r := newRig(Budget{CostUSD: 1}, free, model.Usage{Fresh: 100, Output: 100}, nil)
	stop := r.exhaust(t)
	if cost := r.summary.Cost(); stop != "" || cost == nil || *cost != 0 || len(r.notices) > 0 {
		t.Errorf("stop = %q, cost = %v, notices = %q", stop, cost, r.notices)
	}
}

func TestFailedAttemptsAreBilledButAreNotSteps(t *testing.T) {
	r := newRig(Budget{Steps: 1}, perToken, model.Usage{Fresh: 100}, errors.New("cut"))
	if stop := r.exhaust(t); stop != "" || r.summary.Usage.Fresh != 1000 {
		t.Errorf("stop = %q, usage = %+v", stop, r.summary.Usage)
	}
}

func TestWarnsOnceWhenTheCacheStaysCold(t *testing.T) {
	r := newRig(Budget{}, perToken, model.Usage{Fresh: 5000}, nil)
	if r.exhaust(t); len(r.notices) != 1 || !strings.Contains(r.notices[0], "no call has read") {
		t.Errorf("notices = %q", r.notices)
	}
	warm := newRig(Budget{}, perToken, model.Usage{Fresh: 100, CacheRead: 4900}, nil)
	if warm.exhaust(t); len(warm.notices) != 0 {
		t.Errorf("with a warm cache: notices = %q", warm.notices)
	}
}

func TestCausesOfACacheMiss(t *testing.T) {
	spend := func(minute int, name string, usage model.Usage) runlog.Event {
		return runlog.Event{Type: runlog.TypeSpend, Time: time.Unix(int64(minute)*60, 0), Spend: &runlog.Spend{Model: name, Usage: usage}}
	}
	cold := model.Usage{Fresh: 6000}
	for cause, events := range map[string][]runlog.Event{
		"expired":       {spend(9, "a", cold)},
		"model changed": {spend(1, "b", cold)},
		"compacted":     {{Type: runlog.TypeCompaction}, spend(1, "a", cold)},
		"dropped it":    {spend(1, "a", cold)},
	} {
		var watch CacheWatch
		miss, _ := watch.Observe(spend(0, "a", model.Usage{CacheRead: 5000}))
		for _, event := range events {
			miss, _ = watch.Observe(event)
		}
		if !strings.Contains(miss.Cause, cause) || miss.Tokens != 5000 {
			t.Errorf("want %q, got %+v", cause, miss)
		}
	}
}
