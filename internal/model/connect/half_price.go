package connect

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// gatherTime is how long a request waits for those of parallel jobs to join its batch.
const gatherTime = 2 * time.Second

// halfPriceTier returns the tier in which the model costs half, and adds to the options what that tier needs.
func (r route) halfPriceTier(o *Options) (model.Tier, error) {
	tier := r.host().halfPrice
	if tier == "" || (tier == model.Batch) != (r.protocol == viaAnthropic) {
		var names []string
		for _, p := range providers {
			if p.halfPrice != "" {
				names = append(names, p.name+"/")
			}
		}
		return "", setupErrorf("--half-price: %s has no such tier. These providers have one: %s", r.id, strings.Join(names, ", "))
	}
	if tier == model.Batch {
		return tier, nil
	}
	if listed := describe(r, Options{Catalog: o.Catalog}).Price; listed != nil && listed.Tiers[tier].Input == 0 {
		return "", setupErrorf("--half-price: %s has no flex tier. `twa models %s/` marks the models that have one", r.id, r.host().name)
	}
	body := map[string]any{}
	maps.Copy(body, o.Body)
	body["service_tier"], o.Body = tier, body
	if o.Limits.Silence > 0 { // a request may wait its turn after the stream has begun
		o.Limits.Silence = max(o.Limits.Silence, o.Limits.FirstByte)
	}
	return tier, nil
}

// flexOnly asks no more of a server that has served a request at full price. That reply is paid for, so it is used.
type flexOnly struct {
	client    model.Client
	server    *transport.Server
	fullPrice atomic.Bool
}

func (f *flexOnly) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	if f.fullPrice.Load() {
		return model.Reply{}, fmt.Errorf("%s did not serve the last request in the flex tier, so it is billed in full. "+
			"To go on at that price, resume with --half-price=false", f.server.BaseURL.Host)
	}
	if f.server.Waiting != nil {
		f.server.Waiting("Waiting for the half-price flex tier")
	}
	reply, err := f.client.Complete(ctx, req)
	if err == nil && reply.TierKnown && reply.Usage.Tier != model.Flex {
		f.fullPrice.Store(true)
	}
	return reply, err
}
