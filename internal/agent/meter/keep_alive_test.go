package meter

import (
	"testing"
	"testing/synctest"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

func TestACacheIsKeptAliveWhileThatIsCheaper(t *testing.T) {
	claude := Tariff{Cost: func(u model.Usage) (float64, bool) {
		return (2.5*float64(u.CacheWrite) + 0.2*float64(u.CacheRead) + 10*float64(u.Output)) / 1e6, true
	}}
	large := model.Usage{CacheRead: 100_000}
	for name, c := range map[string]struct {
		usage    model.Usage
		working  bool
		budget   Budget
		pause    time.Duration
		renewals int
	}{
		"a short pause":        {usage: large, working: true, pause: 4 * time.Minute},
		"a long check":         {usage: large, working: true, pause: 10 * time.Minute, renewals: 2},
		"an endless check":     {usage: large, working: true, pause: 9 * time.Hour, renewals: 11},
		"the user has left":    {usage: large, pause: 9 * time.Hour, renewals: 2},
		"a small conversation": {usage: model.Usage{CacheRead: 5000}, working: true, pause: time.Hour},
		"no cache":             {usage: model.Usage{Fresh: 100_000}, working: true, pause: time.Hour},
		"a renewal misses":     {usage: model.Usage{CacheWrite: 100_000}, working: true, pause: time.Hour, renewals: 1},
		"a cost limit":         {usage: large, working: true, budget: Budget{CostUSD: 0.07}, pause: time.Hour, renewals: 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(c.budget, claude, c.usage, nil)
			var keep KeepAlive
			keep.SetWorking(c.working)
			if _, err := keep.Wrap(r.client, claude).Complete(t.Context(), model.Request{Purpose: runlog.PurposeStep}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(c.pause)
			keep.Stop()
			time.Sleep(time.Hour)
			if len(r.sent) != 1+c.renewals || r.summary.Calls != len(r.sent) || r.meter.steps != 1 {
				t.Errorf("%s: %d calls, %d billed, %d steps", name, len(r.sent), r.summary.Calls, r.meter.steps)
			}
			for _, renewal := range r.sent[1:] {
				if renewal.Params.MaxOutputTokens != 1 {
					t.Errorf("%s: a renewal may write %d tokens", name, renewal.Params.MaxOutputTokens)
				}
			}
		})
	}
}
